"""Follows the way of the data, link by link, and names the first that is broken."""
