"""`jamwatch evaluate`: how well each detector does on runs that it never saw."""
