"""Sets of time spans, each a sorted list of disjoint (start, end)."""

from bisect import bisect_right
from collections.abc import Iterable

from xapp.store import IncidentRecord

Span = tuple[float, float]
Spans = list[Span]


def union(spans: Iterable[Span]) -> Spans:
    merged: Spans = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged


def intersection(few: Spans, many: Spans) -> Spans:
    common = []
    for start, end in few:
        index = bisect_right(many, start, key=lambda span: span[1])
        while index < len(many) and many[index][0] < end:
            common.append((max(start, many[index][0]), min(end, many[index][1])))
            index += 1
    return common


def difference(spans: Spans, holes: Spans) -> Spans:
    edges = [-float("inf"), *(edge for hole in holes for edge in hole), float("inf")]
    return intersection(spans, list(zip(edges[::2], edges[1::2], strict=True)))


def length(spans: Spans) -> float:
    return sum(end - start for start, end in spans)


def span_of(record: IncidentRecord, now: float) -> Span:
    """While its cause showed. An incident stays open well after that, in case the cause returns."""
    end = next(at for at in (record.last_bad_at, record.closed_at, now) if at is not None)
    return record.onset_at, max(end, record.onset_at)
