"""Carries a watchdog's frames to the sidecar on a thread of its own, so that the analysis never waits for it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.connection import Connection
from xapp.spectrum.settings import WatchdogSettings

log = logging.getLogger(__name__)

MAX_FRAME_AGE_S = 2.0  # an older frame would pass for news
_REPEAT_S = 60.0  # before the same problem is logged again


class Uplink:
    """Reconnects by itself. While it cannot deliver, the oldest frames are dropped and counted."""

    def __init__(self, settings: WatchdogSettings, on_reply: Callable[[pb.Reply], None] = lambda reply: None):
        self.dropped_frames = 0
        self.problem: str | None = None
        self._connection = Connection(settings.sidecar, settings.token, settings.tls_ca, settings.name)
        self._relearn = settings.relearn
        self._max_bytes = settings.buffer_megabytes * 1e6
        self._on_reply = on_reply
        self._waiting: deque[tuple[float, bytes]] = deque()
        self.waiting_bytes = 0
        self._unanswered = 0
        self._logged = "", 0.0
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="uplink", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def put(self, frame: pb.Frame) -> None:
        framed = wire.framed(frame)
        with self._changed:
            self._waiting.append((time.monotonic(), framed))
            self.waiting_bytes += len(framed)
            self._drop_oldest()
            self._changed.notify_all()

    def flush(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting and not self._unanswered, timeout_s)

    def stop(self) -> None:
        self._stopping.set()
        with self._changed:
            self._changed.notify_all()
        self._connection.interrupt()
        if self._thread.is_alive():
            self._thread.join()

    def _drop_oldest(self) -> None:
        oldest_allowed = time.monotonic() - MAX_FRAME_AGE_S
        while self._waiting and (self.waiting_bytes > self._max_bytes or self._waiting[0][0] < oldest_allowed):
            self.waiting_bytes -= len(self._waiting.popleft()[1])
            self.dropped_frames += 1

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._connection.open(relearn=self._relearn)
                self._relearn = False  # or a reconnection during an attack would learn the jammer
                while not self._stopping.is_set():
                    self._deliver()
            except OSError as error:
                with self._changed:
                    self.dropped_frames, self._unanswered = self.dropped_frames + self._unanswered, 0
                    self._changed.notify_all()
                if not self._stopping.is_set():
                    self._note(f"no connection to the sidecar at {self._connection.address}: {error.strerror or error}")
                self._stopping.wait(self._connection.next_retry_s())
        self._connection.close()

    def _deliver(self) -> None:
        """Send all that waits and then read the replies, so a long round trip only makes the batches larger."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stopping.is_set())
            self._drop_oldest()
            batch = [framed for _, framed in self._waiting]
            self._waiting.clear()
            self.waiting_bytes, self._unanswered = 0, len(batch)
        for framed in batch:
            self._connection.send(framed)
        for _ in batch:
            reply = self._connection.receive()
            if reply.refusal:
                self._note(f"the sidecar refused a frame: {reply.refusal}")
            elif reply.verdict.state != pb.Verdict.REFUSED:
                self.problem = None
            self._on_reply(reply)
            self._unanswered -= 1
        with self._changed:
            self._changed.notify_all()

    def _note(self, problem: str) -> None:
        if problem != self._logged[0] or time.monotonic() - self._logged[1] > _REPEAT_S:
            log.warning("%s", problem)
            self._logged = problem, time.monotonic()
        self.problem = problem
