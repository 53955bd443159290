"""Users' text inside our messages."""

from collections.abc import Sequence

MAX_QUOTED_CHARS = 60
MAX_NAMES_LISTED = 12


def quoted(text: object) -> str:
    """Short, and free of control characters."""
    text = str(text)
    return repr(text if len(text) <= MAX_QUOTED_CHARS else text[:MAX_QUOTED_CHARS] + "...")


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMES_LISTED:,} more" if len(names) > MAX_NAMES_LISTED else ""
    return ", ".join(map(quoted, names[:MAX_NAMES_LISTED])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
