"""Decisions in words: those in a row that find the same jammer make one line."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from xapp.spectrum.decision import Decision


def describe(decisions: Iterable[Decision]) -> Iterator[str]:
    total = jammed = 0
    health: Counter[str] = Counter()
    for (is_jammed, _), stretch in itertools.groupby(decisions, lambda decision: (decision.jammed, decision.kind)):
        first = strongest = last = next(stretch)
        for last in itertools.chain([first], stretch):
            total, jammed = total + 1, jammed + is_jammed
            health[last.receiver] += 1
            strongest = max(strongest, last, key=lambda decision: decision.score)
        if is_jammed:
            yield f"{first.start_s:.3f} to {last.end_s:.3f} s: {_jammer(strongest)}"
    yield f"{jammed} of {total} decisions found a jammer."
    for fault in sorted(health.keys() - {"ok"}):
        yield f"The receiver was {fault} in {health[fault]} of them, and may have missed a weak one."


def _jammer(decision: Decision) -> str:
    parts = [(decision.kind or "jammed").replace("_", " ")]
    if decision.band_hz:
        parts.append(f"{decision.band_hz[0] / 1e6:.2f} to {decision.band_hz[1] / 1e6:.2f} MHz")
    if decision.duty_cycle is not None:
        parts.append(f"on {100 * decision.duty_cycle:.3g}% of the time")
    if decision.over_floor_db is not None:
        parts.append(f"{decision.over_floor_db:+.1f} dB against the floor")
    return ", ".join([*parts, f"score {decision.score:.1f}"])
