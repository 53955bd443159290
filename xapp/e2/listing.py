"""Decoded messages as plain data, for people and scripts."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from xapp.e2.columns import Column
from xapp.e2.message import Block

LARGEST_EXACT_INTEGER = 2**53


def rows_of(block: Block, details: bool = False) -> Iterator[dict[str, Any]]:
    """One `{"ue", "values"}` for each record. A value with no name is called `#<position>`."""
    names = _names(block.columns, block.values.shape[1])
    for index, (ue, values) in enumerate(zip(block.ues, block.values.tolist(), strict=True)):
        row = {"ue": ue, "values": dict(zip(names, map(_json_number, values), strict=True))}
        if details:
            row["period_ms"] = block.layout.period_ms
            row["periods_ago"] = int(block.age[index])
            row["incomplete"] = bool(block.incomplete[index])
        yield row


@lru_cache(maxsize=16)
def _names(columns: tuple[Column, ...] | None, width: int) -> list[str]:
    names = [str(column) for column in columns] if columns else [""] * width
    uses = Counter(names)
    return [name if name and uses[name] == 1 else f"{name}#{position}" for position, name in enumerate(names, 1)]


def _json_number(value: float) -> float | None:
    if value.is_integer() and abs(value) <= LARGEST_EXACT_INTEGER:
        return int(value)
    return value if math.isfinite(value) else None
