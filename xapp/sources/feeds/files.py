"""Stacks that write their metrics to a file."""

import os
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import BinaryIO

from xapp.sources.feeds.base import POLL_S, Clock, Deliver, Feed
from xapp.sources.feeds.json_feed import JsonFeed
from xapp.sources.json_stream import JsonStream
from xapp.sources.messages import Message
from xapp.sources.notes import Notes
from xapp.sources.settings import FeedSettings
from xapp.sources.stacks import oai, srsran4g

READ_BYTES = 1 << 20
MAX_WAITING_MESSAGES = 1_000
CATCH_UP = 0.95  # of the time between two messages


class Srsran4gFeed(JsonFeed):
    """The eNB never flushes its report, so messages land in bursts. They are passed on at the pace they were made."""

    stack = srsran4g.JSON
    remedy = "In enb.conf, set report_json_enable = true and point report_json_filename at this file"
    _first_attempt = True

    def _listen(self) -> None:
        path, is_history, self._first_attempt = Path(self._address), self._first_attempt, False
        with path.open("rb", buffering=0) as file:
            self._failure = None
            if is_history or os.fstat(file.fileno()).st_size > READ_BYTES:
                file.seek(0, os.SEEK_END)
            stream, waiting = JsonStream(Notes()), deque[Message](maxlen=MAX_WAITING_MESSAGES)
            pause_s, next_at, burst_at = 0.0, 0.0, monotonic()
            while not self.stopping.wait(min(POLL_S, pause_s) if waiting else POLL_S) and not _replaced(path, file):
                arrived = [m for m in stream.feed(file.read(READ_BYTES).decode(errors="replace")) if "cell_list" in m]
                if arrived:
                    waiting += arrived
                    pause_s, burst_at = CATCH_UP * (monotonic() - burst_at) / len(waiting), monotonic()
                    pause_s = min(pause_s, self._longest_gap_s(arrived))
                if waiting and monotonic() >= next_at:
                    self._handle(waiting.popleft())
                    next_at = monotonic() + pause_s

    def _longest_gap_s(self, burst: Sequence[Message]) -> float:
        with self._surviving_bad_message():
            first, last = (self._decoder.time_of(message) or 0.0 for message in (burst[0], burst[-1]))
            return abs(last - first) / max(len(burst) - 1, 1)
        return 0.0


def _replaced(path: Path, file: BinaryIO) -> bool:
    on_disk = path.stat()
    return not os.path.samestat(on_disk, os.fstat(file.fileno())) or on_disk.st_size < file.tell()


class OaiStatsFeed(Feed):
    remedy = "The gNB writes nrMAC_stats.log into its working folder once a second: point `path` at it"

    def __init__(self, settings: FeedSettings, now: Clock, deliver: Deliver) -> None:
        super().__init__(settings, now, deliver)
        self._decoder = oai.StatsDecoder()

    def _listen(self) -> None:
        path = Path(self._address)
        written_at = path.stat().st_mtime  # what is there now may be days old
        self._failure = None
        unfinished = None
        while not self.stopping.wait(POLL_S):
            version = _version(path)
            if version[0] == written_at:
                continue
            with path.open(errors="replace") as file:
                text = file.read(READ_BYTES)
            # Caught in the middle of a rewrite, unless it still looks the same at the next poll.
            if version != _version(path) or not (text.endswith("\n") or version == unfinished):
                unfinished = version
                continue
            self._emit(self._decoder.decode(text + "\n", self._now(), abs(version[0] - written_at)))
            written_at = version[0]


def _version(path: Path) -> tuple[float, int]:
    facts = path.stat()
    return facts.st_mtime, facts.st_size
