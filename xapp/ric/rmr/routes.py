"""Route tables, as a seed file holds them and as the route manager pushes them. No sockets.

Records between a `start` and an `end` build a draft, which replaces the live table only when it is whole. As in
librmr, a record that cannot be read is skipped, and a wrong count on `end` rejects the draft.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from xapp.errors import InputError
from xapp.ric.rmr.frames import MAX_FRAME_BYTES
from xapp.ric.rmr.message import NO_SUBSCRIPTION, Message

BY_NODE = "%meid"
MAX_TARGETS = 100_000  # in one draft, and routes or nodes in one table
MAX_TABLES_PER_MESSAGE = 16  # the route manager sends two, and each costs a copy of the live table
MAX_RECORD_CHARS = 16_384
_COMMENT = re.compile(r"(^|\s)#.*")
_ENDPOINT = re.compile(r"\[?([\w.:-]{1,253}?)\]?:(\d{1,5})", re.ASCII)

Groups = tuple[tuple[str, ...], ...]  # each group gets a copy; its members take turns


def split_endpoint(endpoint: str) -> tuple[str, int]:
    match = _ENDPOINT.fullmatch(endpoint)
    if not match or not 0 < int(match[2]) < 1 << 16:
        raise ValueError(f"{endpoint!r} is not host:port")
    return match[1], int(match[2])


@dataclass(slots=True)
class _Draft:
    kind: str
    id: str
    routes: dict[tuple[int, int], Groups]
    owners: dict[str, str]
    records: int = 0
    targets: int = 0


@dataclass(slots=True)
class RouteTable:
    names: set[str]  # every `host:port` that means us
    ready: bool = False
    skipped: int = 0  # records that could not be read
    _routes: dict[tuple[int, int], Groups] = field(default_factory=dict)
    _owners: dict[str, str] = field(default_factory=dict)
    _turns: dict[tuple[int, int], int] = field(default_factory=dict)
    _draft: _Draft | None = None
    pushed: bool = False  # a full table has come from the route manager

    def targets(self, message: Message) -> list[str]:
        """The endpoints that get this message; none if there is no route."""
        routes = self._routes
        key = (message.type, message.sub_id)
        if key not in routes:
            key = (message.type, NO_SUBSCRIPTION)
        groups = routes.get(key)
        if not groups:
            return []
        if groups[0][0] == BY_NODE:
            owner = self._owners.get(message.meid)
            return [owner] if owner else []
        turn = self._turns[key] = self._turns.get(key, -1) + 1
        return [members[turn % len(members)] for members in groups]

    def seed(self, path: Path) -> None:
        """Load a table from a file. If the file is unusable, the routes stay as they were."""
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                text = file.read(MAX_FRAME_BYTES + 1)
        except OSError as error:
            raise InputError(f"The RMR route file {path} cannot be read: {error.strerror}") from error
        if len(text) > MAX_FRAME_BYTES:
            raise InputError(f"The RMR route file {path} is over the limit of {MAX_FRAME_BYTES >> 20} MiB")
        loaded = RouteTable(self.names)
        for number, line in enumerate(text.split("\n"), 1):
            refusals = [answer for answer in loaded.feed(line) if answer.startswith("ERR")]
            if refusals or loaded.skipped:
                cause = refusals[0] if refusals else f"{line[:80]!r} is not a route record in UTF-8"
                raise InputError(f"The RMR route file {path}, line {number}: {cause}")
        if not loaded.ready or loaded._draft:
            raise InputError(f"The RMR route file {path} needs a whole table, from `newrt|start` to `newrt|end`")
        self._routes, self._owners, self.ready = loaded._routes, loaded._owners, True

    def feed(self, text: str) -> list[str]:
        """Take whole records. Returns the acknowledgements owed, one for each table that ended."""
        answers: list[str] = []
        for line in text.split("\n"):
            if len(answers) == MAX_TABLES_PER_MESSAGE:
                self.skipped += 1
                break
            try:
                if answer := self._take(line):
                    answers.append(answer)
            except ValueError:
                self.skipped += 1
        return answers

    def _take(self, line: str) -> str | None:
        if len(line) > MAX_RECORD_CHARS:
            raise ValueError("record too long")
        match [token.strip() for token in _COMMENT.sub("", line).split("|")]:
            case [""]:
                return None
            case ["updatert", *_] if not self.pushed:
                return None
            case ["newrt" | "updatert" | "meid_map" as kind, "start" | "begin", *rest]:
                return self._start(kind, rest[0] if rest else "")
            case ["newrt" | "updatert" | "meid_map" as kind, "end", *rest]:
                return self._end(kind, rest[0] if rest else "")
            case record if self._draft:
                return self._edit(self._draft, record)
            case ["mse" | "rte" | "del" | "mme_ar" | "mme_del", *_]:
                return None  # part of an update that came before the first full table
        raise ValueError("unknown record")

    def _start(self, kind: str, table_id: str) -> str | None:
        answer = self._reject("table not complete") if self._draft else None
        routes = {} if kind == "newrt" else dict(self._routes)
        self._draft = _Draft(kind, table_id or "<id-missing>", routes, dict(self._owners))
        return answer

    def _end(self, kind: str, count: str) -> str | None:
        draft = self._draft
        if draft is None:
            return None
        if kind != draft.kind:
            return self._reject("table not complete")
        if count and not (count.isdecimal() and int(count) == draft.records):
            return self._reject(f"missing table records: expected {count} got {draft.records}")
        self._routes, self._owners, self._turns, self._draft = draft.routes, draft.owners, {}, None
        if kind == "newrt":
            self.ready = self.pushed = True
        return f"OK {draft.id} "

    def _reject(self, reason: str) -> str:
        assert self._draft
        answer, self._draft = f"ERR {self._draft.id} {reason}", None
        return answer

    def _edit(self, draft: _Draft, record: list[str]) -> str | None:
        match record:
            case ["mse", selector, sub_id, targets, *_] | ["rte", selector, targets, sub_id, *_]:
                self._add(draft, selector, int(sub_id), targets)
            case ["rte", selector, targets]:
                self._add(draft, selector, NO_SUBSCRIPTION, targets)
            case ["del", selector, sub_id, *_]:
                if key := self._key(selector, int(sub_id)):
                    draft.routes.pop(key, None)
            case ["mme_ar", owner, nodes, *_]:
                split_endpoint(owner)
                draft.owners.update(dict.fromkeys(nodes.split(), owner))
            case ["mme_del", nodes, *_]:
                for node in nodes.split():
                    draft.owners.pop(node, None)
            case _:
                raise ValueError("unknown record")
        draft.records += 1
        if max(draft.targets, len(draft.routes), len(draft.owners)) > MAX_TARGETS:
            return self._reject(f"more than {MAX_TARGETS} entries")
        return None

    def _key(self, selector: str, sub_id: int) -> tuple[int, int] | None:
        """The route's key, or None if the record is meant for other senders."""
        message_type, *senders = _split(selector, ",") or [""]
        key = (int(message_type), sub_id)
        return key if not senders or self.names.intersection(senders) else None

    def _add(self, draft: _Draft, selector: str, sub_id: int, targets: str) -> None:
        if key := self._key(selector, sub_id):
            draft.routes[key] = groups = _groups(targets, self.names)
            draft.targets += sum(map(len, groups))


def _groups(targets: str, own_names: Collection[str]) -> Groups:
    groups = _split(targets, ";")
    if groups[:1] == [BY_NODE]:
        return ((BY_NODE,),)
    others = [tuple(member for member in _split(group, ",") if member not in own_names) for group in groups]
    for members in others:
        for member in members:
            split_endpoint(member)
    return tuple(members for members in others if members)


def _split(text: str, separator: str) -> list[str]:
    return [part.strip() for part in text.split(separator) if part.strip()]
