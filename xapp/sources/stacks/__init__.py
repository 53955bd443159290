"""What each RAN stack calls its measurements. Live feeds and files share these definitions."""
