"""Incidents of one kind that overlap in time, on any cells, form a group: one jammer, or one lost platform."""

import math
from dataclasses import dataclass, field

from xapp.detect.incident import Incident
from xapp.store import IncidentRecord


@dataclass
class _Group:
    id: str
    open_members: set[str] = field(default_factory=set)
    last_closed_at: float = -math.inf


class Groups:
    def __init__(self) -> None:
        self._latest: dict[str, _Group] = {}  # by kind
        self._membership: dict[str, tuple[str, _Group]] = {}  # the kind and group of each open incident

    def __contains__(self, incident_id: str) -> bool:
        return incident_id in self._membership

    def resume(self, record: IncidentRecord) -> None:
        """Take up an open incident of an earlier process, in the group that it had."""
        same = (group for _, group in self._membership.values() if group.id == record.group)
        self._join(record.id, record.kind, next(same, _Group(record.group)))

    def assign(self, incident: Incident) -> str:
        """The incident's group, which changes only with its kind."""
        kind, group = self._membership.pop(incident.id, (None, None))
        if group:
            group.open_members.discard(incident.id)
        if group is None or kind != incident.kind:
            group = self._latest.get(incident.kind)
            if group is None or not (group.open_members or group.last_closed_at > incident.onset_at):
                group = _Group(f"{incident.kind}-{incident.id}")
        self._join(incident.id, incident.kind, group)
        if incident.closed_at is not None:
            del self._membership[incident.id]
            group.open_members.discard(incident.id)
            group.last_closed_at = max(group.last_closed_at, incident.closed_at)
        return group.id

    def _join(self, incident_id: str, kind: str, group: _Group) -> None:
        group.open_members.add(incident_id)
        self._membership[incident_id] = (kind, group)
        self._latest[kind] = group
