"""The saved state of each cell: its baselines, its UEs and its open incident."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from xapp.store.store import Store

SNAPSHOTS = "cells"
FASTEST = 1  # already a third of the size


class Snapshot(NamedTuple):
    cell: str
    source: str
    origin: str
    shard: str
    at: float
    state: bytes  # Engine.export_cell; empty for a cell that is forgotten


def save_snapshot(store: Store, snapshot: Snapshot) -> None:
    if snapshot.state:
        fields = snapshot._asdict() | {"state": zlib.compress(snapshot.state, FASTEST)}
        store.put(SNAPSHOTS, snapshot.cell, fields, snapshot.at)
    else:
        store.delete(SNAPSHOTS, snapshot.cell)


def load_snapshot(store: Store, cell: str) -> Snapshot | None:
    fields = store.get(SNAPSHOTS, cell)
    return _snapshot(fields) if fields else None


def each_snapshot(store: Store) -> Iterator[Snapshot]:
    """One at a time, because all of them together would raise the process's peak of memory."""
    return filter(None, (load_snapshot(store, cell) for cell in store.keys(SNAPSHOTS)))


def _snapshot(fields: dict[str, Any]) -> Snapshot:
    try:
        state = zlib.decompress(fields["state"])
    except zlib.error:
        state = b""  # which the engine refuses, like any other damaged state
    return Snapshot(**fields)._replace(state=state)
