"""Which incidents deserve a notification, and how one reaches the RIC's alarm manager."""
