"""Files and feeds of each RAN stack, and KPM measurements, turned into reports."""
