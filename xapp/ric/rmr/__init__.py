"""RMR, the RIC's message router: frames, route tables, and two transports behind one interface."""
