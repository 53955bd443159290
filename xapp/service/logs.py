"""Logs as JSON lines in the shape of the O-RAN Software Community's mdclog."""

import contextlib
import json
import logging
import logging.handlers
import queue
import sys
from collections.abc import Iterator

BACKLOG = 2000
DRAIN_S = 1.0
CRITICALITY = {logging.DEBUG: "DEBUG", logging.INFO: "INFO", logging.WARNING: "WARNING"}


class MdcFormatter(logging.Formatter):
    """`extra={"mdc": {...}}` adds fields to a record."""

    def format(self, record: logging.LogRecord) -> str:
        context = {"logger": record.name, **{key: str(value) for key, value in getattr(record, "mdc", {}).items()}}
        return json.dumps(
            {
                "ts": round(record.created * 1000),
                "crit": CRITICALITY.get(record.levelno, "ERROR"),
                "id": "jamwatch",
                "mdc": context,
                "msg": super().format(record),
            }
        )


class _Unblocking(logging.handlers.QueueHandler):
    """A log reader that has stalled loses lines, and does not stall detection."""

    def enqueue(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(queue.Full):
            super().enqueue(record)


@contextlib.contextmanager
def json_logs() -> Iterator[None]:
    """Libraries are heard from warnings up: httpx, for one, would log the webhook's URL."""
    lines: queue.Queue[logging.LogRecord] = queue.Queue(BACKLOG)
    handler = _Unblocking(lines)
    handler.setFormatter(MdcFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    writer = logging.handlers.QueueListener(lines, logging.StreamHandler(sys.stderr))
    writer.start()
    try:
        yield
    finally:
        with lines.all_tasks_done:
            lines.all_tasks_done.wait_for(lambda: not lines.unfinished_tasks, DRAIN_S)


def set_log_level(level: str) -> None:
    logging.getLogger("xapp").setLevel(level.upper())
