"""Reports in, incidents out: baselines, features, detectors and the engine. No I/O and no clock."""
