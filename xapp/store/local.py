"""This process's documents: on disk, or in memory for as long as the disk refuses them."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from xapp.store.document import RECORD_PARTS, Document
from xapp.store.records import IncidentQuery, Page, Position
from xapp.store.sqlite import Database

SPILL_LIMIT_BYTES = 64 << 20

log = logging.getLogger(__name__)


class LocalDocuments:
    def __init__(self, path: Path | None) -> None:
        self.disk = Database(path)
        self.problem: str | None = None
        self._path = path
        self._spill: Database | None = None
        self._lock = threading.Lock()

    def write(self, documents: Sequence[Document]) -> None:
        with self._lock:
            if self._spill is None:
                try:
                    self.disk.write(documents)
                    return
                except sqlite3.DatabaseError as error:
                    self.problem = f"cannot write {self._path}: {error}. Changes wait in memory; free some space"
                    log.error(self.problem)
                    self._spill = Database(None)
            touched = {document.key for document in documents if document.collection in RECORD_PARTS}
            other_parts = [self.disk.document(part, key) for key in touched for part in RECORD_PARTS]
            self._spill.write([*filter(None, other_parts), *documents])

    def recover(self) -> None:
        """Move what waits in memory to the disk, if that works again."""
        with self._lock:
            if self._spill is None:
                return
            self._spill.prune(float("-inf"), SPILL_LIMIT_BYTES)
            try:
                self.disk.write([document._replace(stamp=0) for document in self._spill.everything()])
            except sqlite3.DatabaseError:
                return
            self._spill = self.problem = None
            log.info("the store is writable again")

    def document(self, collection: str, key: str) -> Document | None:
        spill = self._spill
        return (spill and spill.document(collection, key)) or self.disk.document(collection, key)

    def stamp(self, collection: str, key: str) -> int:
        document = self.document(collection, key)
        return document.stamp if document else 0

    def find(self, search: Callable[[Database], list[Document]]) -> list[Document]:
        """The documents of one collection that `search` finds, without the deleted ones."""
        spill = self._spill
        found = {document.key: document for document in search(self.disk) + (search(spill) if spill else [])}
        return [document for document in found.values() if document.value is not None]

    def record(self, incident_id: str) -> bytes | None:
        spill = self._spill
        return (spill and spill.record(incident_id)) or self.disk.record(incident_id)

    def page(self, query: IncidentQuery) -> Page:
        rows = self._matches(query, query.limit + 1)
        shown = rows[: query.limit]
        return Page([record for _, record in shown], shown[-1][0].cursor() if len(rows) > len(shown) else None)

    def _matches(self, query: IncidentQuery, count: int) -> list[tuple[Position, bytes]]:
        spill = self._spill
        if spill is None:
            return self.disk.incidents(query, count)
        replaced = {position.id for position, _ in spill.incidents(IncidentQuery(), -1)}
        on_disk = [row for row in self.disk.incidents(query, count + len(replaced)) if row[0].id not in replaced]
        return sorted(on_disk + spill.incidents(query, count), reverse=True)[:count]
