"""jamwatch: jamming detection for the O-RAN near-RT RIC."""
