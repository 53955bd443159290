"""A two-way mirror of the documents in the RIC's Redis, in the layout of its shared data layer (SDL).

A document is the msgpack value of the key `{namespace},collection/key`, so any SDL client can read it. Beside the
documents, under `{namespace},_`, lie each one's stamp, a list of changes that other shards follow, and the ages and
sizes by which the oldest are evicted. `_epoch` is a random word: when it changes, Redis has lost its memory, and
everything is compared again.
"""

import itertools
import logging
import math
import threading
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import redis

from xapp.errors import InputError
from xapp.store.document import BULKY, FORMAT_VERSION, Document, size_limits
from xapp.store.local import LocalDocuments
from xapp.store.sdl_address import SdlAddress
from xapp.store.settings import RedisSettings

BATCH = 100  # documents per call: Redis serves the whole platform from one thread
UNSENT_LIMIT = 50_000  # beyond this, comparing everything is cheaper than remembering what changed

T = TypeVar("T")
Name = tuple[str, str]

log = logging.getLogger(__name__)

_WRITE = """
local stamps, changes, totals = KEYS[1], KEYS[2], KEYS[3]
local prefix, cutoff = ARGV[1], ARGV[2]

local function forget(name, entry)
    local class, size = string.match(entry, '^%d+ (%d) (%d+)')
    redis.call('DEL', prefix .. name)
    redis.call('HDEL', stamps, name)
    redis.call('ZREM', changes, name)
    redis.call('ZREM', KEYS[4 + class], name)
    return redis.call('HINCRBY', totals, class, '-' .. size)
end

for i = 5, #ARGV, 7 do
    local name, stamp, class, size, at, age, value = unpack(ARGV, i, i + 6)
    local held = redis.call('HGET', stamps, name)
    if not held or tonumber(string.match(held, '^%d+')) < tonumber(stamp) then
        if held then forget(name, held) end
        if value ~= '' then redis.call('SET', prefix .. name, value) end
        if age ~= '' then redis.call('ZADD', KEYS[4 + class], age, name) end
        redis.call('HSET', stamps, name, table.concat({stamp, class, size, at}, ' '))
        redis.call('HINCRBY', totals, class, size)
        redis.call('ZADD', changes, redis.call('HINCRBY', totals, 'changes', 1), name)
    end
end

for class = 0, 1 do
    local total = redis.call('HINCRBY', totals, class, 0)
    for _ = 1, 1000 do
        local upto = total > tonumber(ARGV[3 + class]) and '+inf' or cutoff
        local name = redis.call('ZRANGEBYSCORE', KEYS[4 + class], '-inf', upto, 'LIMIT', 0, 1)[1]
        if not name then break end
        total = forget(name, redis.call('HGET', stamps, name))
    end
end
"""


class SdlMirror:
    """`sync` is called about once a second. Between copies of a document, the higher stamp wins."""

    def __init__(self, local: LocalDocuments, address: SdlAddress, settings: RedisSettings) -> None:
        self.problem: str | None = None
        self.cutoff = -math.inf  # history older than this is evicted
        self._local = local
        self._address = address
        self._max_bytes = settings.max_mb * 1e6
        self._prefix = f"{{{settings.namespace}}},"
        self._redis: Any = address.connect(settings.password.get_secret_value() if settings.password else None)
        self._write = self._redis.register_script(_WRITE)
        self._epoch: bytes | None = None  # None until everything has been compared
        self._followed = 0.0
        self._unsent: dict[Name, None] = {}
        self._unsent_lock = threading.Lock()
        self._talking = threading.Lock()

    def changed(self, documents: Iterable[Document]) -> None:
        self._owe((document.collection, document.key) for document in documents)

    def sync(self) -> None:
        with self._talking:
            try:
                epoch = self._greet()
                if epoch != self._epoch:
                    self._followed = 0.0
                    self._owe(self._missing_there())
                self._pull()
                self._epoch = epoch
                self._push()
            except (redis.RedisError, OSError, InputError) as error:
                self._fail(error)
            else:
                if self.problem:
                    log.info("Redis at %s is back and up to date", self._address)
                self.problem = None

    def push_if_up(self) -> None:
        if self._epoch is None:
            return
        with self._talking:
            try:
                if self._epoch is not None:
                    self._push()
            except (redis.RedisError, OSError) as error:
                self._fail(error)

    def close(self) -> None:
        self.push_if_up()
        self._redis.connection_pool.disconnect()

    def _key(self, name: str) -> str:
        return self._prefix + name

    def _fail(self, error: Exception) -> None:
        self._epoch = None  # a new master may lack our latest writes
        problem = f"cannot use Redis at {self._address}: {error}. It is brought up to date when it returns"
        if not self.problem:
            log.warning(problem)
        self.problem = problem

    def _owe(self, names: Iterable[Name]) -> None:
        with self._unsent_lock:
            if self.problem and len(self._unsent) > UNSENT_LIMIT:
                self._unsent.clear()
            self._unsent.update(dict.fromkeys(names))

    def _greet(self) -> bytes:
        keys = [self._key("_format"), self._key("_epoch")]
        version, epoch = self._redis.mget(keys)
        if version is None or epoch is None:
            # Both are valid msgpack, like every value that an SDL client may come across.
            self._redis.set(keys[0], bytes([FORMAT_VERSION]), nx=True)
            self._redis.set(keys[1], b"\xb0" + uuid.uuid4().hex[:16].encode(), nx=True)
            version, epoch = self._redis.mget(keys)
        if version != bytes([FORMAT_VERSION]):
            raise InputError("another version of jamwatch wrote this namespace; set store.redis.namespace")
        return bytes(epoch or b"")

    def _missing_there(self) -> list[Name]:
        held = self._redis.hscan_iter(self._key("_stamps"), count=10 * BATCH)
        there = {_split(name): int(entry.split()[0]) for name, entry in held}
        return [name for name, stamp in self._local.disk.newest(self._max_bytes).items() if stamp > there.get(name, 0)]

    def _pull(self) -> None:
        while changes := self._redis.zrangebyscore(
            self._key("_changes"), f"({self._followed:.0f}", "+inf", start=0, num=BATCH, withscores=True
        ):
            names = [name for name, _ in changes]
            entries = self._redis.hmget(self._key("_stamps"), names)
            newer = [
                name
                for name, entry in zip(names, entries, strict=True)
                if entry and int(entry.split()[0]) > self._local.stamp(*_split(name))
            ]
            if newer:
                self._local.write(list(self._fetch(newer)))
            self._followed = float(changes[-1][1])

    def _fetch(self, names: list[bytes]) -> Iterator[Document]:
        together = self._redis.pipeline()
        together.hmget(self._key("_stamps"), names).mget([self._key(name.decode()) for name in names])
        for name, entry, value in zip(names, *together.execute(), strict=True):
            if entry:
                stamp, _, _, at = entry.split(b" ")
                yield Document(*_split(name), value, float(at) if at else None, int(stamp))

    def _push(self) -> None:
        with self._unsent_lock:
            names, self._unsent = self._unsent, {}
        keys = [self._key(name) for name in ("_stamps", "_changes", "_totals", "_ages", "_evidence_ages")]
        limits = size_limits(self._max_bytes)
        try:
            for batch in _batches(names):
                documents = filter(None, (self._local.document(*name) for name in batch))
                arguments = [part for document in documents for part in _arguments(document)]
                self._write(keys, [self._prefix, repr(self.cutoff), limits[False], limits[True], *arguments])
        except BaseException:
            self._owe(names)
            raise


def _arguments(document: Document) -> tuple[str | int | bytes, ...]:
    at = "" if document.at is None else repr(document.at)
    age = at if document.value else repr(document.stamp / 1e6)
    name = f"{document.collection}/{document.key}"
    return name, document.stamp, int(document.collection in BULKY), document.size, at, age, document.value or b""


def _split(name: bytes) -> Name:
    collection, key = name.decode().split("/", 1)
    return collection, key


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, BATCH)):
        yield batch
