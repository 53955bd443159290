"""The E2AP and E2SM-KPM codec: bytes in, values out, no I/O."""
