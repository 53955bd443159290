"""JSON objects from text that arrives in pieces: one after another, one a line, or in an array."""

import json
import re
from typing import Any

from xapp.errors import InputError
from xapp.sources.notes import Notes

MAX_MESSAGE_CHARS = 8 << 20
MAX_DAMAGED_IN_A_ROW = 200
DAMAGED = "Damaged or cut-off JSON messages skipped"
_NEXT_MESSAGE = re.compile(r'(?<=[\r\n])\{|\{\s{0,16}"(?:timestamp|type|message)"')


class JsonStream:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._decode = json.JSONDecoder().raw_decode
        self._rest = ""
        self._damaged_in_a_row = 0

    def feed(self, text: str, *, last: bool = False) -> list[dict[str, Any]]:
        text, self._rest, messages, position = self._rest + text, "", [], 0
        while (start := text.find("{", position)) >= 0:
            try:
                message, position = self._decode(text, start)
            except (ValueError, RecursionError) as error:
                # A message that is merely unfinished has nothing after the place where it fails.
                if not _NEXT_MESSAGE.search(text, max(getattr(error, "pos", 0), start + 1)):
                    self._keep(text[start:], last)
                    break
                position = self._skip_damaged(text, start)
            else:
                self._damaged_in_a_row = 0
                messages.append(message)
        return messages

    def _keep(self, unfinished: str, last: bool) -> None:
        if len(unfinished) > MAX_MESSAGE_CHARS:
            raise InputError(f"a JSON message is damaged, or longer than {MAX_MESSAGE_CHARS >> 20} MB")
        if last:
            self._notes.count(DAMAGED)
        else:
            self._rest = unfinished

    def _skip_damaged(self, text: str, start: int) -> int:
        self._notes.count(DAMAGED)
        self._damaged_in_a_row += 1
        if self._damaged_in_a_row > MAX_DAMAGED_IN_A_ROW:
            raise InputError("this is not valid JSON")
        following = _NEXT_MESSAGE.search(text, start + 1)
        assert following
        return following.start()
