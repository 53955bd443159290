"""How soon the whole service is subscribed to 50 nodes, and how soon their data flows again after each fault.

    python benchmarks/ric_recovery.py

Wall-clock time with default settings, against the stand-in RIC in the same process. Each node reports once a second.
"""

import json
import logging
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from xapp.config import Settings
from xapp.service.assembly import Service, running
from xapp.sim.cell import SimulatedCell
from xapp.sim.ric.e2_node import E2Node
from xapp.sim.ric.platform import StandInRic
from xapp.sim.scenario import Scenario
from xapp.store import IncidentQuery

NODES = [f"gnbd_001_001_{number:06x}_0" for number in range(50)]
OUTAGE_S = 8
SETTLING_S = 12
GIVE_UP_S = 300


@contextmanager
def reporting(ric: StandInRic) -> Iterator[None]:
    cells = {name: SimulatedCell(Scenario(seed=seed, ues=4)) for seed, name in enumerate(NODES)}
    stopping = threading.Event()

    def report() -> None:
        while not stopping.wait(1 - time.monotonic() % 1):
            for name, cell in cells.items():
                ric.report(name, cell.step())

    (thread := threading.Thread(target=report)).start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def seconds_until(condition: Callable[[], bool], since: float) -> float:
    while not condition():
        if time.monotonic() - since > GIVE_UP_S:
            raise TimeoutError
        time.sleep(0.1)
    return round(time.monotonic() - since, 1)


def seconds_until_data(service: Service, since: float) -> float:
    """Until every cell's UEs have reached the engine anew."""
    fault_over = service.hub.now()

    def all_heard() -> bool:
        cells = service.hub.call(lambda engine: [engine.status(cell) for cell in engine.cells()]).result()
        return sum(bool(cell.ues and (cell.last_report_at or 0) > fault_over) for cell in cells) == len(NODES)

    return seconds_until(all_heard, since)


def faults(ric: StandInRic) -> dict[str, Callable[[], None]]:
    def connect_all() -> None:
        for name in NODES:
            ric.connect(E2Node(name))

    def nodes_disconnect() -> None:
        for name in NODES:
            ric.disconnect(name)
        time.sleep(OUTAGE_S)
        connect_all()

    def nodes_fall_silent() -> None:
        for name in NODES:
            ric.stall(name)
        time.sleep(0.5)  # for what was already under way

    def submgr_restarts_empty() -> None:
        ric.submgr.restart(remembers=False)
        ric.submgr.stop()
        time.sleep(OUTAGE_S)
        ric.submgr.start()

    def notifications_are_lost() -> None:
        ric.submgr.notifications_to_lose = 2 * len(NODES)
        connect_all()

    chosen = (nodes_disconnect, nodes_fall_silent, submgr_restarts_empty, notifications_are_lost)
    return {"nodes_reset_unseen": connect_all, **{fault.__name__: fault for fault in chosen}}


def main() -> None:
    logging.disable(logging.WARNING)
    with StandInRic() as ric, tempfile.TemporaryDirectory() as folder, ExitStack() as xapp:
        settings = Settings(ric=ric.settings(), api={"host": "127.0.0.1", "port": 0}, store={"folder": folder})
        for name in NODES:
            ric.connect(E2Node(name))
        started = time.monotonic()
        service = xapp.enter_context(running(settings))
        states = lambda: [item["state"] for item in service.ric.status().items]  # noqa: E731
        subscribed = lambda: states().count("never_reported") == len(NODES)  # noqa: E731
        results: dict[str, object] = {"subscribed_s": seconds_until(subscribed, started)}
        with reporting(ric):
            seconds_until_data(service, started)
            for name, fault in faults(ric).items():
                time.sleep(SETTLING_S)
                fault()
                results[f"{name}_s"] = seconds_until_data(service, time.monotonic())
            xapp.close()
            started = time.monotonic()
            service = xapp.enter_context(running(settings))
            results["xapp_restarts_s"] = seconds_until_data(service, started)
            results["incident_kinds"] = sorted(
                {record.kind for record in service.hub.store.each_incident(IncidentQuery())}
            )
        print(json.dumps(results | {"faults_of_ours": ric.faults}))


if __name__ == "__main__":
    main()
