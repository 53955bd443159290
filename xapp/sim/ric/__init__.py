"""A stand-in for the OSC near-RT RIC and its E2 nodes: real sockets, and as strict as the real parts."""
