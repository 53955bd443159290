"""Incidents as the store lists them."""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter

from xapp.detect.incident import HistoryEntry, Kind
from xapp.errors import InputError
from xapp.explain.explanation import Cause

Verdict = Literal["true", "false"]


@dataclass(frozen=True, slots=True, kw_only=True)
class IncidentRecord:
    """An incident with the gist of its explanation, its group and the operator's marks."""

    id: str
    revision: int
    run: str
    cell: str
    kind: Kind
    onset_at: float
    opened_at: float
    closed_at: float | None
    strength: float
    causes: list[Cause]
    history: list[HistoryEntry]
    model: str
    summary: str
    direction: str | None
    next_check: str
    group: str
    last_bad_at: float | None = None
    suppressed_by: str | None = None
    acknowledged_at: float | None = None
    verdict: Verdict | None = None
    note: str = ""


RECORD = TypeAdapter(IncidentRecord)


@dataclass(frozen=True, slots=True, kw_only=True)
class IncidentQuery:
    cell: str | None = None
    kind: str | None = None
    open: bool | None = None
    verdict: Verdict | Literal["unmarked"] | None = None
    acknowledged: bool | None = None
    group: str | None = None
    since: float | None = None  # with `until`: incidents that overlap this span, from onset to close
    until: float | None = None
    limit: int = 50
    cursor: str | None = None


class Position(NamedTuple):
    """A place in the list, which is sorted by these two, newest first."""

    opened_at: float
    id: str

    @classmethod
    def of(cls, cursor: str) -> Self:
        try:
            opened_at, incident_id = bytes.fromhex(cursor).decode().split(" ", 1)
            if math.isfinite(float(opened_at)):
                return cls(float(opened_at), incident_id)
        except ValueError:
            pass
        raise InputError("cursor: not the next_cursor of an earlier page")

    def cursor(self) -> str:
        return f"{self.opened_at!r} {self.id}".encode().hex()


@dataclass(frozen=True)
class Page:
    """Records stay as stored until someone looks inside, so that serving a page parses nothing."""

    rows: list[bytes] = field(repr=False)
    next_cursor: str | None

    @cached_property
    def items(self) -> list[IncidentRecord]:
        return [RECORD.validate_json(row) for row in self.rows]

    @property
    def json(self) -> bytes:
        return b'{"items":[%b],"next_cursor":%b}' % (b",".join(self.rows), json.dumps(self.next_cursor).encode())
