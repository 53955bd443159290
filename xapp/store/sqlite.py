"""Documents in one SQLite database."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xapp.errors import InputError
from xapp.store import incident_index
from xapp.store.document import BULKY, FORMAT_VERSION, RECORD_PARTS, Document, size_limits
from xapp.store.records import IncidentQuery, Position

APPLICATION_ID = 0x4A414D57  # "JAMW"
JOURNAL_LIMIT_BYTES = 16 << 20
PRUNE_BATCH = 200  # other writers get their turn between batches
DELETIONS_KEPT_S = 86_400

_SCHEMA = f"""
BEGIN;
CREATE TABLE documents (
    collection TEXT, key TEXT, at REAL, stamp INTEGER, bulky INTEGER, size INTEGER, value BLOB,
    PRIMARY KEY (collection, key));
CREATE INDEX by_collection_age ON documents (collection, at);
CREATE INDEX by_age ON documents (bulky, at, size);
CREATE INDEX deletions ON documents (stamp) WHERE value IS NULL;
{incident_index.SCHEMA}
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_SELECT = "SELECT collection, key, value, at, stamp FROM documents"


class Database:
    """Any thread may call. A file has a connection for readers, so they never wait for a commit."""

    def __init__(self, path: Path | None) -> None:
        self._write_lock = self._read_lock = threading.Lock()
        try:
            self._writer = self._reader = _connect(path)
            try:
                self._prepare(path)
            except sqlite3.OperationalError:
                # On a full disk there is no room for the file through which connections share. One alone needs none.
                self._writer.close()
                self._writer = self._reader = _connect(path)
                self._writer.execute("PRAGMA locking_mode = EXCLUSIVE")
                self._prepare(path)
            else:
                if path:
                    self._reader, self._read_lock = _connect(path), threading.Lock()
        except sqlite3.Error as error:
            raise InputError(f"cannot open the store {path}: {error}. Move it away or set store.folder") from error

    def _prepare(self, path: Path | None) -> None:
        application, version, tables = self._writer.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise InputError(f"{path} is another program's database. Set store.folder")
        if tables and version != FORMAT_VERSION:
            raise InputError(f"{path} has store format {version}; this jamwatch reads {FORMAT_VERSION}. Upgrade it")
        self._writer.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = {JOURNAL_LIMIT_BYTES};"
        )
        if not tables:
            self._writer.executescript(_SCHEMA)

    def close(self) -> None:
        with self._read_lock:
            self._reader.close()
        with self._write_lock:
            self._writer.close()

    def write(self, documents: Sequence[Document]) -> None:
        """All or none. One with a stamp is a copy from elsewhere, and is taken only if it is the newer."""
        with self._writing() as connection:
            for document in documents:
                name = (document.collection, document.key)
                held = connection.execute("SELECT stamp FROM documents WHERE collection = ? AND key = ?", name)
                (held_stamp,) = held.fetchone() or (0,)
                stamp = document.stamp or max(time.time_ns() // 1000, held_stamp + 1)
                if stamp > held_stamp:
                    connection.execute(
                        "REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?, ?)",
                        (*name, document.at, stamp, document.collection in BULKY, document.size, document.value),
                    )
            for incident_id in {document.key for document in documents if document.collection in RECORD_PARTS}:
                incident_index.refresh(connection, incident_id)

    def document(self, collection: str, key: str) -> Document | None:
        return next(iter(self._documents("collection = ? AND key = ?", collection, key)), None)

    def with_prefix(self, collection: str, prefix: str) -> list[Document]:
        return self._documents("collection = ? AND key >= ? AND key < ?", collection, prefix, prefix + "\U0010ffff")

    def names(self, collection: str) -> list[Document]:
        """With an empty value in place of the real one."""
        query = "SELECT collection, key, CASE WHEN value NOT NULL THEN x'' END FROM documents WHERE collection = ?"
        return [Document(*row) for row in self._rows(query, collection)]

    def between(self, collection: str, since: float, until: float) -> list[Document]:
        return self._documents("collection = ? AND at >= ? AND at < ?", collection, since, until)

    def everything(self) -> list[Document]:
        return self._documents("1")

    def newest(self, max_bytes: float) -> dict[tuple[str, str], int]:
        """The stamps of all lasting documents, and of the newest history that fits."""
        query = """SELECT collection, key, stamp FROM documents WHERE bulky = ?1 AND at IS NULL UNION ALL
                   SELECT collection, key, stamp FROM documents WHERE bulky = ?1 AND at > ?2"""
        return {
            (collection, key): stamp
            for bulky, limit in size_limits(max_bytes).items()
            for collection, key, stamp in self._rows(query, bulky, self._overflows_at(bulky, limit))
        }

    def incidents(self, query: IncidentQuery, count: int) -> list[tuple[Position, bytes]]:
        with self._read_lock:
            return incident_index.select(self._reader, query, count)

    def record(self, incident_id: str) -> bytes | None:
        rows = self._rows("SELECT record FROM incidents WHERE id = ?", incident_id)
        return rows[0][0] if rows else None

    def prune(self, cutoff: float, max_bytes: float) -> float:
        """Remove history older than `cutoff` or beyond the size. Returns the time from which all but evidence stays."""
        cutoffs = {
            bulky: max(cutoff, self._overflows_at(bulky, size)) for bulky, size in size_limits(max_bytes).items()
        }
        for bulky, oldest in cutoffs.items():
            while self._remove("bulky = ? AND at <= ?", bulky, oldest):
                pass
        while self._remove("value IS NULL AND stamp < ?", (time.time() - DELETIONS_KEPT_S) * 1e6):
            pass
        return cutoffs[False]

    def _overflows_at(self, bulky: bool, max_bytes: int) -> float:
        """The time of the newest document that no longer fits."""
        query = """SELECT at FROM (SELECT at, sum(size) OVER (ORDER BY at DESC) AS total FROM documents
                   WHERE bulky = ? AND at NOT NULL) WHERE total > ? LIMIT 1"""
        with self._write_lock:  # a long scan, kept off the connection that serves the API
            (at,) = self._writer.execute(query, (bulky, max_bytes)).fetchone() or (float("-inf"),)
        return float(at)

    def _remove(self, condition: str, *values: Any) -> bool:
        with self._writing() as connection:
            names = connection.execute(
                f"SELECT collection, key FROM documents WHERE {condition} LIMIT {PRUNE_BATCH}", values
            ).fetchall()
            connection.executemany("DELETE FROM documents WHERE collection = ? AND key = ?", names)
            for incident_id in {key for collection, key in names if collection in RECORD_PARTS}:
                incident_index.refresh(connection, incident_id)
        return bool(names)

    def _documents(self, condition: str, *values: Any) -> list[Document]:
        return [Document(*row) for row in self._rows(f"{_SELECT} WHERE {condition}", *values)]

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._read_lock:
            return self._reader.execute(query, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock, self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer


def _connect(path: Path | None) -> sqlite3.Connection:
    return sqlite3.connect(path or ":memory:", isolation_level=None, check_same_thread=False)
