"""Text as a terminal would have shown it."""

import re
from collections.abc import Iterable, Iterator

MAX_COLUMNS = 400
CLEARED = "\f"  # stands alone on a line where the screen was cleared

_CLEAR = re.compile(r"\x1b\[[02]?J")
_FORWARD = re.compile(r"\x1b\[(\d{0,3})C")
_NEW_PLACE = re.compile(r"\x1b\[[\d;]*[ABHdf]|\r\n?")
_BLANK = re.compile(r"[^\S\n\f]")
_INVISIBLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*|\x1b[()][0-9A-Z]|\x1b.|[\x00-\x08\x0b\x0e-\x1f\x7f\ufeff]"
)


def shown_lines(lines: Iterable[str]) -> Iterator[str]:
    """Keeps each line's ending. `screen` and `tmux` skip over blanks with escapes, so those become blanks again."""
    for line in lines:
        if line.rstrip("\r\n").isprintable():
            yield line
            continue
        line = _NEW_PLACE.sub("\n", _CLEAR.sub(f"\n{CLEARED}\n", line))
        line = _FORWARD.sub(lambda move: " " * min(int(move[1] or 1), MAX_COLUMNS), line)
        *whole, rest = _BLANK.sub(" ", _INVISIBLE.sub("", line)).split("\n")
        yield from (part + "\n" for part in whole)
        if rest:
            yield rest
