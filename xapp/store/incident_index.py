"""The SQLite table that makes a filtered page of incidents cheap. It is derived from the documents."""

import math
import sqlite3
from typing import Any

import msgpack

from xapp.store.document import INCIDENTS, RECORD_PARTS
from xapp.store.records import RECORD, IncidentQuery, Position

# Each index is in page order and holds the other filters' columns, so that skipping a row reads no record.
_FILTERS = "opened_at, id, kind, verdict, acknowledged, is_open, onset_at, ends_at"
SCHEMA = f"""
CREATE TABLE incidents (
    id TEXT PRIMARY KEY, cell TEXT, kind TEXT, grp TEXT, verdict TEXT, acknowledged INTEGER, is_open INTEGER,
    onset_at REAL, opened_at REAL, ends_at REAL, record BLOB);
CREATE INDEX by_time ON incidents ({_FILTERS});
CREATE INDEX by_cell ON incidents (cell, {_FILTERS});
CREATE INDEX by_grp ON incidents (grp, {_FILTERS});
CREATE INDEX by_kind ON incidents (kind, {_FILTERS});
CREATE INDEX by_verdict ON incidents (verdict, {_FILTERS});
CREATE INDEX by_acknowledged ON incidents (acknowledged, {_FILTERS});
CREATE INDEX by_is_open ON incidents (is_open, {_FILTERS});
CREATE INDEX by_duration ON incidents (ends_at - opened_at) WHERE is_open = 0;
CREATE INDEX by_delay ON incidents (opened_at - onset_at);
"""

# An overlap is turned into a range of `opened_at`, by the longest that any incident lasted or took to open.
_SINCE = """ends_at >= :since AND opened_at >= min(
    :since - ifnull((SELECT max(ends_at - opened_at) FROM incidents INDEXED BY by_duration WHERE is_open = 0), 0) - 1,
    ifnull((SELECT min(opened_at) FROM incidents WHERE is_open = 1), :since))"""
_UNTIL = """onset_at < :until AND opened_at <= :until + 1 + (SELECT max(opened_at - onset_at) FROM incidents)"""


def refresh(connection: sqlite3.Connection, incident_id: str) -> None:
    parts = dict(
        connection.execute(
            "SELECT collection, value FROM documents WHERE collection IN (?, ?, ?) AND key = ? AND value NOT NULL",
            (*RECORD_PARTS, incident_id),
        )
    )
    if INCIDENTS not in parts:
        connection.execute("DELETE FROM incidents WHERE id = ?", (incident_id,))
        return
    record = RECORD.validate_python({name: v for part in parts.values() for name, v in msgpack.unpackb(part).items()})
    connection.execute(
        "REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            record.id,
            record.cell,
            record.kind,
            record.group,
            record.verdict or "unmarked",
            record.acknowledged_at is not None,
            record.closed_at is None,
            record.onset_at,
            record.opened_at,
            math.inf if record.closed_at is None else record.closed_at,
            RECORD.dump_json(record),
        ),
    )


def select(connection: sqlite3.Connection, query: IncidentQuery, count: int) -> list[tuple[Position, bytes]]:
    equal = {
        "grp": query.group,
        "cell": query.cell,
        "is_open": query.open,
        "verdict": query.verdict,
        "acknowledged": query.acknowledged,
        "kind": query.kind,
    }
    values: dict[str, Any] = {column: value for column, value in equal.items() if value is not None}
    conditions = [f"{column} = :{column}" for column in values]
    index = _narrowest(values)
    if query.since is not None:
        conditions.append(_SINCE)
    if query.until is not None:
        conditions.append(_UNTIL)
    if query.cursor:
        conditions.insert(0, "(opened_at, id) < (:opened_at, :id)")
        values |= Position.of(query.cursor)._asdict()
    rows = connection.execute(
        f"SELECT opened_at, id, record FROM incidents INDEXED BY by_{index} WHERE {' AND '.join(conditions) or 1} "
        "ORDER BY opened_at DESC, id DESC LIMIT :count",
        values | {"since": query.since, "until": query.until, "count": count},
    )
    return [(Position(opened_at, incident_id), record) for opened_at, incident_id, record in rows]


def _narrowest(equal: dict[str, Any]) -> str:
    """The planner cannot know that most incidents are closed, unmarked and unacknowledged."""
    rare = [column for column, value in equal.items() if value not in (False, "unmarked")]
    return next(iter(rare or equal), "time")
