"""Which shard watches what. Every shard works it out alone from the same settings, so there is no coordinator."""

import hashlib
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from xapp.sources.settings import FeedSettings

LISTENING_SHARD = 0  # the one to which UDP feeds are sent


def rendezvous(name: str, shards: int) -> int:
    """A shard that is added takes names from each of the others, and no other name moves."""
    return max(range(shards), key=lambda shard: hashlib.blake2b(f"{shard}/{name}".encode(), digest_size=8).digest())


class Placement:
    """The nodes and feeds that `cells` joins stay together, because one engine must choose between them."""

    def __init__(
        self,
        shard: int = 0,
        shards: int = 1,
        feeds: Sequence[FeedSettings] = (),
        cells: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.shard, self.shards = shard, shards
        self._feeds = {feed.name for feed in feeds}
        listening = {feed.name for feed in feeds if urlsplit(feed.url or "").scheme == "udp"}
        together = {name: {name} for name in listening}
        for cell, keys in (cells or {}).items():
            names = {self._sender(name) for name in (cell, *keys)}
            names = names.union(*(together.get(name, ()) for name in names))
            together |= dict.fromkeys(names, names)
        self._fixed = {
            name: LISTENING_SHARD if names & listening else rendezvous(min(names), shards)
            for name, names in together.items()
        }

    def owner(self, name: str) -> int:
        """Of an E2 node, a feed or a cell."""
        sender = self._sender(name)
        return self._fixed[sender] if sender in self._fixed else rendezvous(sender, self.shards)

    def owns(self, name: str) -> bool:
        return self.shards == 1 or self.owner(name) == self.shard

    def _sender(self, name: str) -> str:
        feed = name.partition("/")[0]
        return feed if feed in self._feeds else name
