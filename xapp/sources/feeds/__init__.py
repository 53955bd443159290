"""Live metrics feeds: how each stack's messages are fetched. What they mean is in `stacks`."""

from xapp.sources.feeds.base import Clock, Deliver, Feed
from xapp.sources.feeds.files import OaiStatsFeed, Srsran4gFeed
from xapp.sources.feeds.udp import SrsranUdpFeed
from xapp.sources.feeds.websocket import AmarisoftFeed, SrsranWebSocketFeed
from xapp.sources.settings import FeedSettings

__all__ = ["Feed", "feed_for"]


def feed_for(settings: FeedSettings, now: Clock, deliver: Deliver) -> Feed:
    srsran = SrsranUdpFeed if (settings.url or "").lower().startswith("udp") else SrsranWebSocketFeed
    kinds: dict[str, type[Feed]] = {
        "srsran": srsran,
        "srsran4g": Srsran4gFeed,
        "amarisoft": AmarisoftFeed,
        "oai": OaiStatsFeed,
    }
    return kinds[settings.stack](settings, now, deliver)
