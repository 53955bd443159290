"""`jamwatch demo`: the real service on loopback, with a stand-in RIC, simulated cells and a simulated watchdog."""
