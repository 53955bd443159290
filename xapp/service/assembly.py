"""Every part of the xApp, built from the settings, started in order and stopped in reverse."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from xapp.api.server import ApiServer
from xapp.config import Settings
from xapp.detect.engine import Engine
from xapp.errors import InputError
from xapp.service import a1, alarms, feeds, ric
from xapp.service.backend import LiveBackend
from xapp.service.clock import Clock
from xapp.service.hub import LiveHub
from xapp.service.part import Part, PartStatus
from xapp.service.placement import Placement
from xapp.service.warm_up import warm_up
from xapp.service.webhook import Webhook
from xapp.sources.cell_map import CellMap
from xapp.store import Store
from xapp.store.model_dir import load_model
from xapp.store.opening import open_store

log = logging.getLogger(__name__)


@dataclass
class _ApiPart:
    server: ApiServer
    name: str = "api"

    def start(self) -> None:
        self.server.start()

    def stop(self) -> None:
        self.server.stop()

    def status(self) -> PartStatus:
        return PartStatus(counters=self.server.counters())


class Service:
    def __init__(self, settings: Settings, store: Store, clock: Clock | None) -> None:
        self.settings = settings
        if settings.shards > 1 and store.mirror is None:
            raise InputError("shards share their state through Redis: set store.redis.host or DBAAS_SERVICE_HOST")
        self.config_problem: str | None = None
        engine, self.recorder = _engine(settings)
        self._cell_map = CellMap(settings.cells)
        self.hub = hub = LiveHub(
            store,
            engine,
            limits=settings.limits,
            cell_map=self._cell_map,
            placement=Placement(settings.shard, settings.shards, settings.feeds, settings.cells),
            clock=clock,
        )
        self.ric = ric.build(hub, settings.ric, lambda: self.api.port)
        transport = self.ric.transport if settings.ric.enabled else None
        policies = a1.build(hub, settings.ric.a1, settings.detect.false_alarms_per_week, transport, settings.cells)
        destinations = {"webhook": Webhook(settings.webhook).deliver} if settings.webhook.url else {}
        notifications = alarms.build(hub, settings.ric.alarms, policies, destinations)
        watchdogs = None
        if settings.spectrum.sidecar:
            from xapp.service import spectrum

            watchdogs = spectrum.build(hub, settings.spectrum)
        feed_part = feeds.build(hub, settings.feeds)
        self.backend = LiveBackend(hub, engine, settings.model, policies, feed_part, watchdogs, self.statuses)
        self.api = ApiServer(self.backend, settings.api, callbacks=[self.ric.router], serve_ric=settings.ric.subscribes)
        # Policies are in force before the first report, and the RIC is told of us once we can answer it.
        parts: list[Part | None] = [policies, notifications, _ApiPart(self.api), feed_part, watchdogs, self.ric]
        self.parts: list[Part] = [part for part in parts if part]

    def statuses(self) -> dict[str, PartStatus]:
        return {
            **self.hub.statuses(),
            "config": PartStatus(self.config_problem),
            "cells": PartStatus(self._cell_map.ambiguity(), items=self._cell_map.status(self.hub.now())),
            **{part.name: part.status() for part in [*self.parts, self.recorder] if part},
        }


def _engine(settings: Settings) -> tuple[Engine, Part | None]:
    model = load_model(settings.model)
    if settings.record.folder is None:
        return Engine(model, settings.detect), None
    from xapp.service.recorder import recorded_engine  # with Arrow, which costs 50 MB

    return recorded_engine(model, settings.detect, settings.record)


@contextmanager
def running(settings: Settings, clock: Clock | None = None) -> Iterator[Service]:
    """Raises InputError, with everything stopped again, if a part cannot start."""
    with ExitStack() as stack:
        service = Service(settings, stack.enter_context(open_store(settings.store, str(settings.shard))), clock)
        # On the detection thread, so that the probes answer while the first start compiles the engine.
        service.hub.call(lambda engine: warm_up(engine.model))
        parts: list[Part | LiveHub | None] = [service.recorder, service.hub, *service.parts]
        for part in filter(None, parts):
            stack.callback(part.stop)  # first, because one that fails to start may hold a port already
            part.start()
        service.backend.started = True
        log.info("ready at %s", service.api.url, extra={"mdc": {"url": service.api.url}})
        yield service
