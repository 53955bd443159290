"""Incidents, cells and policy reports as HTML and SVG. Nothing here knows HTTP."""
