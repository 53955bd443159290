"""The gNBs' own metrics feeds, and rows that are POSTed, as a part of the service."""

import logging
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from xapp.kpi import Reports
from xapp.service.part import Hub, PartStatus
from xapp.service.threads import Worker
from xapp.sources.notes import Notes
from xapp.sources.settings import POST_SOURCE, FeedSettings

if TYPE_CHECKING:
    from xapp.sources.feeds import Feed
    from xapp.sources.posted import Restamper

RECONNECT_S = 1.0

log = logging.getLogger(__name__)


class FeedsPart:
    name = "feeds"

    def __init__(self, hub: Hub, settings: Sequence[FeedSettings]) -> None:
        self._hub = hub
        self._feeds = [self._feed(each) for each in settings if hub.owns(each.name)]
        self._workers = [
            Worker(f"feed {feed.settings.name}", partial(self._listen, feed), RECONNECT_S) for feed in self._feeds
        ]
        self._logged: dict[str, str | None] = {}
        self._posted_reports = 0

    def start(self) -> None:
        for worker in self._workers:
            worker.start()

    def stop(self) -> None:
        for feed in self._feeds:
            feed.stopping.set()
        for worker in self._workers:
            worker.stop()

    def status(self) -> PartStatus:
        items = [feed.status() for feed in self._feeds]
        problems = [f"{item['name']}: {item['problem']}" for item in items if item["problem"]]
        problems += [worker.problem for worker in self._workers if worker.problem]
        counters = {"posted_reports": self._posted_reports}
        for feed in self._feeds:
            counters |= {name: counters.get(name, 0) + count for name, count in feed.counters.items()}
        return PartStatus("; ".join(problems) or None, counters, items)

    def post_rows(self, body: bytes, content_type: str = "") -> dict[str, Any]:
        """The body shows whether it is CSV or JSON; clients such as curl label both as a form."""
        from xapp.sources.posted import read_rows

        notes = Notes()
        reports = self._restamper.restamp(read_rows(body, notes), self._hub.now(), notes)
        if len(reports):
            self._posted_reports += len(reports)
            self._submit(POST_SOURCE, reports)
        return {"rows": len(reports), "notes": notes.lines()}

    # The readers load Arrow, which a service that has only KPM never needs.
    @cached_property
    def _restamper(self) -> "Restamper":
        from xapp.sources.posted import Restamper

        return Restamper()

    def _feed(self, settings: FeedSettings) -> "Feed":
        from xapp.sources.feeds import feed_for

        return feed_for(settings, self._hub.now, partial(self._submit, settings.name))

    def _submit(self, source: str, reports: Reports) -> None:
        self._hub.submit(source, source, lambda: reports, reports.values.nbytes)

    def _listen(self, feed: "Feed") -> None:
        if feed.stopping.is_set():
            return
        feed.connect_and_listen()
        name, problem = feed.settings.name, feed.problem()
        if problem and problem != self._logged.get(name) and not feed.stopping.is_set():
            log.warning("feed %s: %s", name, problem)
        self._logged[name] = problem


def build(hub: Hub, feeds: Sequence[FeedSettings]) -> FeedsPart:
    return FeedsPart(hub, feeds)
