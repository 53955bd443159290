"""The one queue between the sockets and the detection thread: bounded, fair, and never blocking a sender."""

import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from typing import NamedTuple

from xapp.kpi import Reports

CAPACITY = 2048  # four reports from each of 500 cells; a longer backlog would only make every verdict late
CAPACITY_BYTES = 32 << 20
MOST_ORIGINS = 10_000  # that are remembered: a sender can make up names


class Message(NamedTuple):
    source: str
    origin: str
    read: Callable[[], Reports | None]
    size: int
    received: float  # time.perf_counter()


class Inbox:
    """Origins are served in turn. When it is full, the origin with the most waiting loses its oldest message."""

    def __init__(self, capacity: int = CAPACITY, capacity_bytes: int = CAPACITY_BYTES) -> None:
        self.waiting = 0
        self.dropped = 0
        self._capacity = capacity
        self._capacity_bytes = capacity_bytes
        self._bytes = 0
        self._queues: OrderedDict[str, deque[Message]] = OrderedDict()
        self._shortchanged: set[str] = set()
        self._dropped_by_origin: Counter[str] = Counter()
        self._lock = threading.Lock()

    def put(self, message: Message) -> None:
        with self._lock:
            queue = self._queues.get(message.origin)
            if queue is None:
                queue = self._queues[message.origin] = deque()
            queue.append(message)
            self.waiting += 1
            self._bytes += message.size
            while self.waiting > self._capacity:
                # Finding the longest takes a scan, which an origin above its share can spare us.
                over_share = len(queue) * len(self._queues) >= self.waiting
                self._drop(queue if over_share else max(self._queues.values(), key=len))
            while self._bytes > self._capacity_bytes and self.waiting > 1:
                self._drop(max(self._queues.values(), key=lambda queue: sum(held.size for held in queue)))

    def take(self, count: int) -> tuple[list[Message], set[str]]:
        """Up to `count` messages, and the origins that have lost some since the last call."""
        messages: list[Message] = []
        with self._lock:
            while self._queues and len(messages) < count:
                origin, queue = next(iter(self._queues.items()))
                self._queues.move_to_end(origin)
                messages.append(self._pop(queue))
            shortchanged, self._shortchanged = self._shortchanged, set()
        return messages, shortchanged

    def oldest(self) -> float | None:
        """When the message that has waited longest was received."""
        with self._lock:
            return min((queue[0].received for queue in self._queues.values()), default=None)

    def dropped_by_origin(self) -> dict[str, int]:
        with self._lock:
            return dict(self._dropped_by_origin)

    def _drop(self, queue: deque[Message]) -> None:
        self.dropped += 1
        origin = self._pop(queue).origin
        if len(self._dropped_by_origin) >= MOST_ORIGINS and origin not in self._dropped_by_origin:
            self._dropped_by_origin.clear()
        self._dropped_by_origin[origin] += 1
        if len(self._shortchanged) < MOST_ORIGINS:
            self._shortchanged.add(origin)

    def _pop(self, queue: deque[Message]) -> Message:
        message = queue.popleft()
        self.waiting -= 1
        self._bytes -= message.size
        if not queue:
            del self._queues[message.origin]
        return message
