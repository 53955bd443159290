"""Each endpoint's time over the liveness probe's, and what querying does to detection, on a large live site.

usage: python benchmarks/api.py [--incidents 100000] [--cells 500]

The service runs in a child process, with every cell reporting once a second. Exits 1 if a target is missed.
"""

import argparse
import dataclasses
import http.client
import json
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from xapp.api.pacing import BURST_S, LONGEST_WAIT_S, SHARE
from xapp.config import Settings
from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.kpi import Reports
from xapp.service.assembly import Service, running
from xapp.service.process import tune_process
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Scenario
from xapp.store import Store

PROBE = "/ric/v1/health/alive"
TARGET_RATIO = 5
UES = 8
STORED_DAYS = 80
BACKFILL_S = 90
KINDS = ("jamming", "degradation", "degradation", "no_data")


@dataclasses.dataclass(frozen=True)
class Call:
    path: str  # {id} and {cell} are drawn afresh for each request
    has_target: bool = False
    method: str = "GET"
    body: str | None = None


class HeldClock:
    """Stands at `held` while the cells' first minutes are fed, so that none of them looks silent meanwhile."""

    def __init__(self) -> None:
        self.held: float | None = time.time()
        self._offset_s = 0.0

    def release(self) -> None:
        self._offset_s, self.held = self.now() - time.monotonic(), None

    def now(self) -> float:
        return self.held or time.monotonic() + self._offset_s

    def problem(self) -> None:
        return None


def cell_name(number: int) -> str:
    return f"gnbd_001_001_{number:06x}_0"


def store_incidents(store: Store, incidents: int, cells: int, now: float) -> None:
    """Copies of one incident that the engine found in a simulated cell, so that each has its real size."""
    engine = Engine(Model())
    engine.observe(simulate(Scenario(ues=UES, duration_s=120, jammers=(Jammer(start_s=90),))).reports)
    [found] = engine.open_incidents()
    for first in range(0, incidents, 1000):
        with store.transaction():
            for number in range(first, min(first + 1000, incidents)):
                onset = now - 600 - STORED_DAYS * 86_400 * (1 - number / incidents)
                times = {"onset_at": onset, "opened_at": onset + 2, "closed_at": onset + 45}
                names = {"id": f"{number:016x}", "cell": cell_name(number % cells), "kind": KINDS[number % 7 % 4]}
                store.save_incident(dataclasses.replace(found, **times, **names))


def feed(service: Service, clock: HeldClock, cells: int, parent: Connection) -> None:
    """The first cell is jammed. The cells report in turn, spread evenly over each second."""
    clean = simulate(Scenario(ues=UES, duration_s=900)).reports
    jammed = simulate(Scenario(ues=UES, duration_s=900, jammers=(Jammer(start_s=BACKFILL_S - 10),))).reports
    periods = [np.split(np.arange(len(run)), np.flatnonzero(np.diff(run.time)) + 1) for run in (jammed, clean)]

    def submit(second: int, number: int, at: float) -> None:
        rows = (clean if number else jammed)[periods[bool(number)][second % len(periods[0])]]
        batch: Reports = dataclasses.replace(
            rows, time=np.full(len(rows), at), cell=np.full(len(rows), cell_name(number), object)
        )
        service.hub.submit("benchmark", cell_name(number), lambda: batch)

    service.hub.call(lambda _: None).result()
    began = clock.now() + BACKFILL_S
    for second in range(BACKFILL_S):
        for number in range(cells):
            submit(second, number, began - BACKFILL_S + second + number / cells)
        while service.backend.lag_s():
            time.sleep(0.001)
        clock.held = began - BACKFILL_S + second + 1
    clock.release()
    parent.send(service.api.port)
    for turn in count():
        second, number = divmod(turn, cells)
        time.sleep(max(began + turn / cells - service.hub.now(), 0))
        submit(BACKFILL_S + second, number, began + turn / cells)
        if number == 0 and parent.poll():
            return


def serve(incidents: int, cells: int, parent: Connection) -> None:
    tune_process()
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(
            api={"host": "127.0.0.1", "port": 0},
            ric={"platform": "static", "rmr": {"bind": "127.0.0.1", "port": 0, "route_port": None}},
            store={"folder": Path(folder), "redis": {"enabled": False}},
        )
        clock = HeldClock()
        with running(settings, clock) as service:
            store_incidents(service.hub.store, incidents, cells, service.hub.now())
            feed(service, clock, cells, parent)


class Client:
    """The standard library's client, whose own overhead is too small to flatter a ratio."""

    def __init__(self, port: int, incidents: int, cells: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self._random, self._incidents, self._cells = random.Random(0), incidents, cells

    def send(self, call: Call) -> bytes:
        incident, cell = self._random.randrange(self._incidents), self._random.randrange(self._cells)
        path = call.path.format(id=f"{incident:016x}", cell=cell_name(cell))
        self._connection.request(
            call.method, path, call.body, {"Content-Type": "application/json"} if call.body else {}
        )
        reply = self._connection.getresponse()
        body = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"{path}: {reply.status} {body[:200]!r}")
        return body

    def seconds(self, call: Call) -> float:
        began = time.perf_counter()
        self.send(call)
        return time.perf_counter() - began


def calls(client: Client) -> list[Call]:
    while not (open_now := json.loads(client.send(Call("/v1/incidents?open=true&kind=jamming")))["items"]):
        time.sleep(1)
    live = open_now[0]["id"]
    long_ago = time.time() - (STORED_DAYS - 10) * 86_400
    deep = json.loads(client.send(Call(f"/v1/incidents?until={long_ago}")))["next_cursor"]
    pages = ("", f"?cursor={deep}", "?cell={cell}", "?kind=jamming&verdict=unmarked", f"?since={long_ago}&open=false")
    others = (
        *("/v1/incidents/{id}", "/v1/cells", "/v1/cells/{cell}", "/v1/cells/{cell}/history", "/v1/status", "/metrics"),
        *("/v1/subscriptions", "/v1/feeds", "/v1/watchdogs", "/v1/model", "/v1/network", "/v1/policies"),
        *(f"/v1/policies/default/report?format={form}" for form in ("json", "html", "csv")),
        *(f"/v1/incidents/{live}/evidence", f"/v1/incidents/{live}/report", "/v1/labels.csv", "/openapi.json"),
        *("/", "/cell?name={cell}", "/incidents", f"/incident?id={live}", "/policies", "/system", "/docs"),
    )
    return [
        *(Call(f"/v1/incidents{query}", has_target=True) for query in pages),
        Call("/v1/incidents/{id}/explanation", has_target=True),
        Call("/v1/cells/{cell}/explanation", has_target=True),
        *map(Call, others),
        Call("/v1/incidents/{id}", method="PATCH", body='{"acknowledged": true}'),
        Call("/v1/explain", method="POST", body='{"evidence": {"ues_hit": "most"}}'),
        Call("/v1/cells/{cell}/baseline/accept", method="POST"),
        Call("/v1/model/reload", method="POST"),
    ]


def time_endpoint(client: Client, call: Call, seconds: float) -> bool:
    """The probe and the call alternate, so that both meet the same load."""
    size = len(client.send(call))
    if not call.has_target:
        time.sleep(BURST_S / SHARE + LONGEST_WAIT_S)  # or this one would wait for the last one's cost
    pairs, end = [], time.monotonic() + seconds * (8 if call.has_target else 1)
    while len(pairs) < 3 or time.monotonic() < end:
        pairs.append((client.seconds(Call(PROBE)), client.seconds(call)))
    probe_s, call_s = map(statistics.median, zip(*pairs, strict=True))
    met = not call.has_target or call_s / probe_s <= TARGET_RATIO
    verdict = ("met" if met else "MISSED") if call.has_target else ""
    name = f"{call.method} {call.path}"[:52]
    print(f"{name:<52} {size / 1e3:7.1f} {call_s * 1e3:8.2f} {probe_s * 1e3:8.2f} {call_s / probe_s:7.1f} {verdict}")
    return met


def detection_counts(client: Client) -> dict[str, float]:
    families = text_string_to_metric_families(client.send(Call("/metrics")).decode())
    wanted = ("jamwatch_latency_seconds", "jamwatch_detection_dropped")
    return {
        sample.labels.get("le", sample.name.rpartition("_")[2]): sample.value
        for family in families
        if family.name in wanted
        for sample in family.samples
    }


def time_detection(
    label: str, connect: Callable[[], Client], load: Sequence[Call], clients: int, pause_s: float, seconds: float
) -> None:
    def query(_: int) -> int:
        client, end = connect(), time.monotonic() + seconds
        for sent, call in enumerate(cycle(load)):
            if time.monotonic() > end:
                return sent
            client.send(call)
            time.sleep(pause_s)
        return 0

    before = detection_counts(connect())
    with ThreadPoolExecutor(max(clients, 1)) as pool:
        answers = pool.map(query, range(clients))
        time.sleep(seconds)
    change = {name: value - before[name] for name, value in detection_counts(connect()).items()}
    messages, total_s, dropped = change.pop("count"), change.pop("sum"), change.pop("total")
    p99_s = min(float(bound) for bound, within in change.items() if within >= 0.99 * messages)
    figures = f"{sum(answers) / seconds:10.0f} {total_s / messages * 1e3:8.2f} {p99_s * 1e3:9.1f} {dropped:8.0f}"
    print(f"{label:<44} {figures}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--incidents", type=int, default=100_000)
    parser.add_argument("--cells", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=0.3, help="spent on each endpoint")
    options = parser.parse_args()
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("spawn").Process(target=serve, args=(options.incidents, options.cells, theirs))
    child.start()
    theirs.close()
    try:
        port = ours.recv()

        def connect() -> Client:
            return Client(port, options.incidents, options.cells)

        every_call = calls(connect())
        print(f"{options.incidents:,} incidents, {options.cells} cells of {UES} UEs\n")
        print(f"{'Receipt to verdict, with':<44} requests/s  mean ms  p99 <= ms  dropped")
        targets, walls = [call for call in every_call if call.has_target], [Call("/"), Call("/cell?name={cell}")]
        for phase in (
            ("no queries", connect, [], 0, 0.0),
            ("5 dashboards open", connect, walls, 5, 1.5),
            ("4 clients asking for pages without pause", connect, targets, 4, 0.0),
            ("4 clients asking for dashboards without pause", connect, walls, 4, 0.0),
        ):
            time_detection(*phase, seconds=40 * options.seconds)
        print(f"\n{'Median of':<52}      kB       ms probe ms   ratio (target {TARGET_RATIO})")
        client = connect()
        met = [time_endpoint(client, call, options.seconds) for call in every_call]
        return int(not all(met))
    finally:
        if child.is_alive():
            ours.send("stop")
        child.join()


if __name__ == "__main__":
    sys.exit(main())
