"""srsRAN Project up to 25.04, which sends each JSON message as one datagram."""

import socket
from ipaddress import ip_address
from time import monotonic
from urllib.parse import urlsplit

from xapp.sources.feeds.base import POLL_S
from xapp.sources.feeds.json_feed import JsonFeed
from xapp.sources.stacks import srsran

MAX_DATAGRAM_BYTES = 65_535
RECEIVE_BUFFER_BYTES = 4 << 20
SENDER_GONE_AFTER_S = 3.0


class SrsranUdpFeed(JsonFeed):
    stack = srsran.JSON
    remedy = (
        "In the gNB's settings, turn on JSON metrics and point metrics.addr and metrics.port here. "
        "From 25.10 on it serves them over WebSocket instead: use ws://GNB:8001"
    )

    def _listen(self) -> None:
        url = urlsplit(self._address)
        family, kind, _, _, address = socket.getaddrinfo(url.hostname, url.port, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as receiver:
            receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
            receiver.bind(address)
            receiver.settimeout(POLL_S)
            self._address, self._failure = self._address.rpartition(":")[0] + f":{receiver.getsockname()[1]}", None
            gnb = None
            while not self.stopping.is_set():
                try:
                    datagram, sender = receiver.recvfrom(MAX_DATAGRAM_BYTES)
                except TimeoutError:
                    continue
                host = ip_address(sender[0])
                if self.settings.sender and self.settings.sender not in (host, getattr(host, "ipv4_mapped", None)):
                    self._complain(f"messages from {host} are ignored, because `sender` is {self.settings.sender}")
                elif gnb not in (None, host) and monotonic() - self._heard_at < SENDER_GONE_AFTER_S:
                    # Both probably call their cell PCI 1.
                    self._complain(f"{gnb} and {host} both send here, and the second is ignored. Give each a feed")
                else:
                    heard = self.counters["messages"]
                    self._handle(self._parse(datagram))
                    gnb = host if self.counters["messages"] > heard else gnb
