"""A simulated cell, jammers, waveforms and RIC, for the demo and the tests."""
