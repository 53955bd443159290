"""An alarm, and the notification that tells the alarm manager and the webhook of it."""

from typing import Any, Literal, Self

from pydantic import BaseModel

from xapp.detect.incident import Kind
from xapp.ric.a1.policy import Severity
from xapp.store import IncidentRecord

AlarmKind = Literal["jamming", "outage", "no_data", "degradation", "platform"]
NoticeType = Literal["raised", "updated", "cleared"]
MAX_DETAILED = 10  # incidents in a notification, which names every cell all the same
MAX_NAMED = 5  # cells in its sentence
MAX_ENDED = 1000  # members that a long-lived alarm remembers

HEADLINES: dict[AlarmKind, str] = {
    "jamming": "Jamming",
    "outage": "Outage",
    "no_data": "No data",
    "degradation": "Degradation",
    "platform": "No data from any cell",
}


class Member(BaseModel):
    """An incident, as far as a notification tells of it."""

    id: str
    cell: str
    kind: Kind
    onset_at: float
    opened_at: float
    closed_at: float | None
    strength: float
    cause: str | None
    summary: str
    next_check: str

    @classmethod
    def of(cls, record: IncidentRecord) -> Self:
        shared = {name: getattr(record, name) for name in cls.model_fields if name != "cause"}
        return cls(**shared, cause=record.causes[0].name if record.causes else None)


class Alarm(BaseModel):
    id: str  # the kind and the group
    kind: AlarmKind
    group: str
    severity: Severity
    raised_at: float
    notified_at: float
    members: dict[str, Member]  # ended ones too
    active: set[str]
    has_news: bool = False  # the destinations have not heard of the latest members
    urgent: bool = False  # and the news deserves a person's attention

    def ranked(self) -> list[Member]:
        """The worst first, and those that have ended last."""
        return sorted(
            self.members.values(), key=lambda it: (it.id not in self.active, -it.strength, it.onset_at, it.cell)
        )

    def forget_oldest(self) -> None:
        for member_id in [member_id for member_id in self.members if member_id not in self.active][:-MAX_ENDED]:
            del self.members[member_id]

    def notice(self, type_: NoticeType, now: float, reason: str | None = None) -> dict[str, Any]:
        members = [it for it in self.ranked() if it.id in self.active or type_ == "cleared" or not self.active]
        cells = list(dict.fromkeys(member.cell for member in members))
        if self.kind == "platform":
            sentence = f"{HEADLINES[self.kind]} ({len(cells)} cells)."
        else:
            more = f" and {len(cells) - MAX_NAMED} more" if len(cells) > MAX_NAMED else ""
            sentence = f"{HEADLINES[self.kind]} on {', '.join(cells[:MAX_NAMED])}{more}."
        if type_ == "cleared":
            sentence = f"Cleared, {reason}: {sentence}"
        elif self.kind != "platform":
            sentence = f"{sentence} {members[0].summary}"
        return {
            "format": 1,
            "id": f"{self.id}/{type_}/{now:.3f}",
            "type": type_,
            "at": now,
            "alarm": self.id,
            "kind": self.kind,
            "group": self.group,
            "severity": self.severity,
            "announce_again": type_ == "updated" and self.urgent,
            "summary": sentence,
            "cells": cells,
            "incidents": [member.model_dump() for member in members[:MAX_DETAILED]],
        }
