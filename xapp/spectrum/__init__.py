"""Spectrograms, their detectors, the watchdog and the sidecar."""
