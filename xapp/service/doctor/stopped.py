"""Examines a configuration whose service is not running.

It only reads and listens. A subscription of its own could spoil the counters of an OAI node, so it makes none.
"""

import os
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from urllib.parse import urlsplit

from xapp.config import Settings
from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.errors import InputError
from xapp.kpi import Reports
from xapp.ric.discovery import E2Manager
from xapp.ric.http import PeerError
from xapp.ric.settings import RicSettings
from xapp.service.doctor.findings import Diagnosis, State
from xapp.service.doctor.running import examine_feeds
from xapp.service.doctor.values import Survey
from xapp.service.hub import LiveHub
from xapp.service.kpm_intake import KpmIntake
from xapp.service.threads import Worker
from xapp.sources.cell_map import CellMap
from xapp.sources.feeds import Feed, feed_for
from xapp.sources.settings import KPM_SOURCE
from xapp.sources.wording import listed
from xapp.store import Store
from xapp.store.model_dir import load_model
from xapp.store.sdl_address import SdlAddress
from xapp.store.settings import StoreSettings

POLL_S = 0.05
RETRY_S = 1.0
ENOUGH_MESSAGES = 3
PROBE_TIMEOUT_S = 3.0
ONLY_WHEN_RUNNING = "only a running service shows this: start `jamwatch run`, then ask again"


def examine_settings(settings: Settings, wait_s: float) -> Diagnosis:
    diagnosis, cell_map, survey = Diagnosis(), CellMap(settings.cells), Survey()
    diagnosis.add("settings", "ok", "valid; the service is not running")
    try:
        model = load_model(settings.model)
        diagnosis.add("model", "ok", model.version)
    except InputError as error:
        model = Model()
        diagnosis.add("model", "broken", str(error))

    def hear(source: str, reports: Reports) -> None:
        if len(routed := cell_map.route(source, reports, time.time()).reports):
            survey.add(routed)

    with closing(Store(None)) as scratch:
        hub = LiveHub(scratch, Engine(model))  # never started: the parts only need something to talk to
        _listen(diagnosis, settings, hub, hear, wait_s)
        survey.conclude(diagnosis)
        for node, kpis in _examine_ric(diagnosis, settings.ric, hub).items():
            for cell in cell_map.route(KPM_SOURCE, Reports.heartbeat(0, node), 0).reports.cell:
                diagnosis.kpis.setdefault(cell, kpis)
    if not settings.feeds and not settings.ric.subscribes:
        text = "no feed is set and no RIC is subscribed to, so only POSTed rows and statically routed KPM can arrive"
        diagnosis.add("node", "broken", f"{text}. Add `feeds`, or set ric.platform")
    _examine_store(diagnosis, settings.store)

    cells = sorted(diagnosis.kpis)
    diagnosis.judge("cell", [cell_map.ambiguity()], listed(cells))
    if cells and model.site.names and set(cells).isdisjoint(model.site.names):
        text = f"the model was calibrated for {listed(model.site.names)}, and no cell has such a name"
        diagnosis.add("cell", "broken", f"{text}. Name it so: `cells: {{'{model.site.names[0]}': [{cells[0]}]}}`")
    return diagnosis


def _listen(
    diagnosis: Diagnosis, settings: Settings, hub: LiveHub, hear: Callable[[str, Reports], None], wait_s: float
) -> None:
    """To the feeds and the watchdogs together, until each has had its say or the time is up."""
    batches: list[tuple[str, Reports]] = []

    def keep(source: str, reports: Reports) -> None:
        batches.append((source, reports))

    feeds = [feed_for(each, time.time, partial(keep, each.name)) for each in settings.feeds]
    with ExitStack() as stack:
        for feed in feeds:
            worker = Worker(feed.settings.name, feed.connect_and_listen, RETRY_S)
            worker.start()
            stack.callback(worker.stop)
            stack.callback(feed.stopping.set)
        link = None
        if settings.spectrum.sidecar:
            from xapp.service import spectrum

            link = spectrum.build(hub, settings.spectrum)
            link.start()
            stack.callback(link.stop)

        def watchdogs_heard() -> bool:
            return link is None or bool((status := link.status()).items and not status.problem)

        deadline = time.monotonic() + wait_s
        while time.monotonic() < deadline and not (all(map(_has_had_its_say, feeds)) and watchdogs_heard()):
            time.sleep(POLL_S)
        examine_feeds(diagnosis, [feed.status() | {"problem": feed.problem(patient=False)} for feed in feeds])
        if link:
            status = link.status()
            none = None if status.items else "no watchdog sends to the sidecar: start `jamwatch watchdog`"
            well = ", ".join(f"{item['name']} is {item['state']}" for item in status.items)
            diagnosis.judge("watchdog", [status.problem or none], well)
    for source, reports in batches:
        hear(source, reports)


def _has_had_its_say(feed: Feed) -> bool:
    return feed.counters["messages"] >= ENOUGH_MESSAGES or feed.counters["connection_errors"] > 1


def _examine_ric(diagnosis: Diagnosis, ric: RicSettings, hub: LiveHub) -> dict[str, set[str]]:
    """The KPIs of each usable node."""
    e2mgr_url, submgr_url = ric.url_of("e2mgr"), ric.url_of("submgr")
    if not (ric.subscribes and e2mgr_url and submgr_url):
        return {}
    nodes, refusals = {}, []
    try:
        intake = KpmIntake(hub, ric)
        with closing(E2Manager(e2mgr_url)) as e2mgr:
            connected = e2mgr.connected()
            for name in filter(ric.watches, connected):
                try:
                    nodes[name] = set(intake.plan(name, e2mgr.kpm_function(name).function)[1].kpis)
                except InputError as error:
                    refusals.append(f"{name}: {error}")
    except (PeerError, InputError) as error:
        remedy = ". Check ric.platform and ric.e2mgr_url" if isinstance(error, PeerError) else ""
        diagnosis.add("node", "broken", f"{error}{remedy}")
        return {}
    for refusal in refusals:
        diagnosis.add("node", "note" if nodes else "broken", refusal)
    if nodes:
        diagnosis.add("node", "ok", listed(list(nodes)))
    elif not connected:
        diagnosis.add("node", "broken", "no E2 node is connected: point the gNB's E2 agent at the RIC's E2 termination")
    elif not refusals:
        diagnosis.add("node", "broken", f"ric.nodes matches none of the connected nodes, {listed(connected)}")
    if failure := _cannot_connect(submgr_url):
        diagnosis.add("subscription", "broken", f"submgr at {submgr_url}: {failure}. Check ric.submgr_url")
    else:
        diagnosis.add("subscription", "unchecked", f"submgr is there; {ONLY_WHEN_RUNNING}")
    diagnosis.add("route", "unchecked", ONLY_WHEN_RUNNING)
    return nodes


def _cannot_connect(url: str) -> str | None:
    parts = urlsplit(url)
    try:
        port = parts.port or (443 if parts.scheme == "https" else 80)
        socket.create_connection((parts.hostname, port), PROBE_TIMEOUT_S).close()
    except (OSError, ValueError) as error:
        return str(getattr(error, "strerror", None) or error)
    return None


def _examine_store(diagnosis: Diagnosis, store: StoreSettings) -> None:
    folder, address = store.state_folder().absolute(), SdlAddress.find(store.redis, os.environ)
    try:
        tempfile.TemporaryFile(dir=next(place for place in (folder, *folder.parents) if place.exists())).close()
        diagnosis.add("store", "ok", f"{folder} can be written")
    except OSError as error:
        state: State = "note" if address and not store.folder else "broken"
        diagnosis.add("store", state, f"cannot keep state in {folder}: {error.strerror}. Set store.folder")
    if address:
        import redis

        password = store.redis.password
        try:
            with address.connect(password.get_secret_value() if password else None) as client:
                client.ping()
            diagnosis.add("store", "ok", f"Redis at {address} answers")
        except redis.RedisError as error:
            diagnosis.add("store", "broken", f"Redis at {address}: {error} Check store.redis")
