"""The one shape in which everything is stored, mirrored and expired."""

from typing import NamedTuple

FORMAT_VERSION = 1

INCIDENTS = "incidents"
EXPLANATIONS = "explanations"
MARKS = "marks"
SUPPRESSIONS = "suppressions"
EVIDENCE = "evidence"
ATTACHMENTS = "attachments"

RECORD_PARTS = (INCIDENTS, MARKS, SUPPRESSIONS)
"""Merged into an incident's record. They are apart because different shards may write them at the same time."""

BULKY = (EVIDENCE, ATTACHMENTS)
BULKY_SHARE = 0.25
"""Evidence has its own share of a size limit, so that it never crowds out the incidents themselves."""

OVERHEAD_BYTES = 600  # what a document costs beside its value: its key, in several indexes


class Document(NamedTuple):
    collection: str
    key: str
    value: bytes | None  # msgpack; None records a deletion, so that a mirror cannot bring it back
    at: float | None = None  # None is kept until deleted; otherwise retention counts from this time
    stamp: int = 0  # rises with each write; the higher one wins between copies

    @property
    def size(self) -> int:
        return len(self.value or b"") + OVERHEAD_BYTES


def size_limits(max_bytes: float) -> dict[bool, int]:
    """The limit for bulky documents and for the others."""
    return {True: int(max_bytes * BULKY_SHARE), False: int(max_bytes * (1 - BULKY_SHARE))}
