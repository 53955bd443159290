"""The store as the rest of the program sees it."""

import contextlib
import dataclasses
import sqlite3
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any, TypeVar

import msgpack
from pydantic import TypeAdapter

from xapp.detect.incident import Incident
from xapp.explain.explanation import Explanation
from xapp.store.document import ATTACHMENTS, EXPLANATIONS, INCIDENTS, MARKS, SUPPRESSIONS, Document
from xapp.store.local import LocalDocuments
from xapp.store.records import RECORD, IncidentQuery, IncidentRecord, Page, Verdict
from xapp.store.settings import StoreSettings

if TYPE_CHECKING:
    from xapp.store.sdl import SdlMirror

T = TypeVar("T")

DAY_S = 86_400
WALK_PAGE = 200
_INCIDENT = TypeAdapter(Incident)
_FIELDS = TypeAdapter(dict[str, Any])
_EXPLANATION = TypeAdapter(Explanation)


class Store:
    """Documents by collection and key, and incidents on top of them. Any thread may call.

    Every read is answered by SQLite. A write never fails: what the disk or Redis refuses waits in memory,
    stays readable, and shows in `problems`.
    """

    def __init__(self, path: Path | None, settings: StoreSettings | None = None) -> None:
        self._settings = settings or StoreSettings()
        self.retention_days = self._settings.retention_days
        self.local = LocalDocuments(path)
        self.mirror: SdlMirror | None = None
        self._thread = threading.local()
        self._mark_lock = threading.Lock()

    def put(self, collection: str, key: str, value: Any, at: float | None = None) -> None:
        """With `at` it is history: `between` finds it, and retention removes it."""
        self._write([Document(collection, key, msgpack.packb(value), at)])

    def delete(self, collection: str, key: str) -> None:
        self._write([Document(collection, key, None)])

    def get(self, collection: str, key: str) -> Any:
        document = self.local.document(collection, key)
        return _unpack(document) if document and document.value else None

    def items(self, collection: str, prefix: str = "") -> dict[str, Any]:
        found = self.local.find(lambda database: database.with_prefix(collection, prefix))
        return {document.key: _unpack(document) for document in sorted(found, key=lambda document: document.key)}

    def keys(self, collection: str) -> list[str]:
        return sorted(document.key for document in self.local.find(lambda database: database.names(collection)))

    def between(self, collection: str, since: float, until: float) -> list[Any]:
        found = self.local.find(lambda database: database.between(collection, since, until))
        return [_unpack(document) for document in sorted(found, key=lambda document: (document.at, document.key))]

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """This thread's writes commit together at the end, and are not readable before."""
        if hasattr(self._thread, "pending"):
            yield
            return
        self._thread.pending = pending = list[Document]()
        self._thread.actions = actions = list[Callable[[], None]]()
        try:
            yield
        finally:
            del self._thread.pending
        self._write(pending)
        for action in actions:
            action()

    def after_commit(self, action: Callable[[], None]) -> None:
        """Call it once this thread's open transaction has committed."""
        self._thread.actions.append(action)

    def save_incident(self, incident: Incident, group: str | None = None) -> None:
        fields, explanation = plain(_FIELDS, incident.listed()), plain(_EXPLANATION, incident.explanation)
        fields["group"] = group or (self.get(INCIDENTS, incident.id) or {}).get("group", incident.id)
        with self.transaction():
            self.put(INCIDENTS, incident.id, fields, fields["closed_at"])
            self.put(EXPLANATIONS, incident.id, explanation, fields["closed_at"])

    def incidents(self, query: IncidentQuery) -> Page:
        return self.local.page(query)

    def each_incident(self, query: IncidentQuery) -> Iterator[IncidentRecord]:
        page = self.incidents(dataclasses.replace(query, limit=WALK_PAGE))
        yield from page.items
        while page.next_cursor:
            page = self.incidents(dataclasses.replace(query, limit=WALK_PAGE, cursor=page.next_cursor))
            yield from page.items

    def incident(self, incident_id: str) -> IncidentRecord | None:
        record = self.local.record(incident_id)
        return RECORD.validate_json(record) if record else None

    def explanation(self, incident_id: str) -> Explanation | None:
        fields = self.get(EXPLANATIONS, incident_id)
        return _EXPLANATION.validate_python(fields) if fields else None

    def full_incident(self, incident_id: str) -> Incident | None:
        fields, explanation = self.get(INCIDENTS, incident_id), self.get(EXPLANATIONS, incident_id)
        return _INCIDENT.validate_python(fields | {"explanation": explanation}) if fields and explanation else None

    def suppress(self, incident_id: str, policy: str | None) -> None:
        self.put(SUPPRESSIONS, incident_id, {"suppressed_by": policy}, self._last_change(incident_id))

    def mark(
        self,
        incident_id: str,
        now: float,
        *,
        acknowledged: bool | EllipsisType = ...,
        verdict: Verdict | EllipsisType | None = ...,
        note: str | EllipsisType = ...,
    ) -> IncidentRecord:
        """Change the marks that are given. Raises KeyError for an unknown incident."""
        with self._mark_lock:
            record = self.incident(incident_id)
            if record is None:
                raise KeyError(incident_id)
            if acknowledged is ...:
                acknowledged = record.acknowledged_at is not None
            marks: dict[str, Any] = {
                "acknowledged_at": (record.acknowledged_at or now) if acknowledged else None,
                "verdict": record.verdict if verdict is ... else verdict,
                "note": record.note if note is ... else note,
            }
            self.put(MARKS, incident_id, marks, now)
        return dataclasses.replace(record, **marks)

    def put_attachment(self, incident_id: str, name: str, blob: bytes) -> None:
        self.put(ATTACHMENTS, f"{incident_id}/{name}", blob, self._last_change(incident_id))

    def attachments(self, incident_id: str) -> dict[str, bytes]:
        prefix = f"{incident_id}/"
        return {key.removeprefix(prefix): blob for key, blob in self.items(ATTACHMENTS, prefix).items()}

    def settle(self) -> None:
        """Bring Redis up to date, unless it is down. With no volume, only then does a write outlive the pod."""
        if self.mirror:
            self.mirror.push_if_up()

    def prune(self, now: float) -> None:
        cutoff = now - self.retention_days * DAY_S
        if self.mirror:
            self.mirror.cutoff = cutoff
        with contextlib.suppress(sqlite3.OperationalError):  # a full disk, which the next write reports
            self.local.disk.prune(cutoff, self._settings.max_mb * 1e6)

    def problems(self) -> list[str]:
        return [problem for problem in (self.local.problem, self.mirror and self.mirror.problem) if problem]

    def close(self) -> None:
        self.local.recover()
        if self.mirror:
            self.mirror.close()
        self.local.disk.close()

    def _last_change(self, incident_id: str) -> float:
        record = self.incident(incident_id)
        return (record.closed_at or record.opened_at) if record else 0.0

    def _write(self, documents: list[Document]) -> None:
        if hasattr(self._thread, "pending"):
            self._thread.pending += documents
        elif documents:
            self.local.write(documents)
            if self.mirror:
                self.mirror.changed(documents)


def plain(adapter: TypeAdapter[T], value: T) -> dict[str, Any]:
    """A dataclass as the dicts, lists and Python numbers that `put` takes."""
    return dict(adapter.dump_python(value, mode="json", warnings=False, fallback=lambda number: number.item()))


def _unpack(document: Document) -> Any:
    return msgpack.unpackb(document.value, strict_map_key=False)
