"""Wiring: sources, the engine, the store and the outputs joined into one process."""
