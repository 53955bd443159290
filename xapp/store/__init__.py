"""What outlives the process: incidents, baselines and documents, in SQLite and mirrored to the RIC's Redis."""

from xapp.store.records import IncidentQuery, IncidentRecord, Page
from xapp.store.store import Store

__all__ = ["IncidentQuery", "IncidentRecord", "Page", "Store"]
