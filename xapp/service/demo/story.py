"""What happens in the demo. The service is told nothing: it sees only indications, policies and spectrograms."""

import itertools
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from typing import Any

from rich.console import Console

from xapp.config import Settings
from xapp.service.assembly import Service, running
from xapp.service.demo.narrator import Narrator
from xapp.service.demo.network import CELLS, SHORT_DEMO_CELLS, Network, StoryClock, wait_for
from xapp.service.spectrum_demo import SimulatedWatchdog
from xapp.sim.ric.platform import StandInRic
from xapp.sim.scenario import Jammer, Trouble
from xapp.store import IncidentQuery

HALL = CELLS[0][0]
POLICY = "production"
LEARNING_S, FADE_S, SURGE_S, JAMMER_S, PAUSE_S, RECOVERY_S = 130, 20, 25, 15, 25, 90
STORY_S = LEARNING_S + FADE_S + SURGE_S + JAMMER_S + 2 * PAUSE_S + RECOVERY_S
WATCHED_STEP_S = 0.2  # the watchdog works in real time, so simulated time slows down for it
PATIENCE_S = 120.0
AS_INTENDED = "The fade and the surge raised no alarm; the jammer did."
NOT_AS_INTENDED = "Something is wrong: there should have been one jamming incident, after the jammer started."

# With --stay, these repeat. Times count from the start of each round.
ROUND_S = 600
EPISODES: tuple[tuple[str, Jammer | Trouble], ...] = (
    ("warehouse", Jammer(start_s=0, end_s=150, link="downlink", channel="control", power_db=16)),
    ("yard", Trouble(start_s=10, end_s=70, kind="blockage")),
    (HALL, Jammer(start_s=120, end_s=260, link="uplink", power_db=18)),
    ("offices", Trouble(start_s=200, end_s=280, kind="congestion")),
    ("loading-dock", Jammer(start_s=290, end_s=430, pattern="pulsed", power_db=20)),
    ("paint-shop", Jammer(start_s=290, end_s=430, pattern="pulsed", power_db=14)),
    ("yard", Jammer(start_s=450, end_s=560, link="downlink", channel="data", power_db=18)),
)


class Interrupted(Exception):
    pass


class Story:
    def __init__(
        self, service: Service, ric: StandInRic, network: Network, narrator: Narrator, stopping: threading.Event
    ) -> None:
        self._service, self._ric, self._network, self._stopping = service, ric, network, stopping
        self._narrator, self._say = narrator, narrator.say
        self._began_at = service.hub.now()

    def tell(self) -> bool:
        """Whether the service found the jammer, and nothing but the jammer."""
        self._join_the_ric()
        self._benign_trouble()
        self._change_policy()
        jammed_at = self._jam()
        self._report()
        found = self._service.hub.store.incidents(IncidentQuery(kind="jamming")).items
        return [(record.cell, record.opened_at > jammed_at) for record in found] == [(HALL, True)]

    def carry_on(self) -> None:
        for start_s in itertools.count(self._network.elapsed_s, ROUND_S):
            for cell, episode in EPISODES:
                times = {"start_s": start_s + episode.start_s, "end_s": start_s + episode.end_s}
                self._network.add(cell, episode.model_copy(update=times))
            self._pass(ROUND_S)
            for simulated in self._network.cells.values():
                simulated.calm()

    def _join_the_ric(self) -> None:
        for name in self._network.cells:
            self._ric.wait_subscribed(name, PATIENCE_S)
        wait_for(lambda: all(node["state"] != "subscribing" for node in self._service.ric.status().items), PATIENCE_S)
        self._say("jamwatch", f"Registered, discovered and subscribed to: {', '.join(self._network.cells)}.")
        self._pass(LEARNING_S)
        states = self._service.hub.call(lambda engine: {cell: engine.state(cell) for cell in engine.cells()}).result()
        self._say(
            "jamwatch", f"Learned the cells: {', '.join(f'{cell} is {state}' for cell, state in states.items())}."
        )

    def _benign_trouble(self) -> None:
        self._say("network", f"One of the 8 UEs in {HALL} goes behind a steel door for {FADE_S} s.", "cyan")
        self._network.add(HALL, Trouble(kind="blockage", **self._from_now(FADE_S)))
        self._pass(FADE_S + PAUSE_S)
        self._say("network", f"A load surge fills {HALL} for {SURGE_S} s.", "cyan")
        self._network.add(HALL, Trouble(kind="congestion", **self._from_now(SURGE_S)))
        self._pass(SURGE_S + PAUSE_S)

    def _change_policy(self) -> None:
        a1 = self._ric.a1
        wait_for(lambda: a1.types, PATIENCE_S)
        a1.put_policy(POLICY, {"scope": {"cells": [HALL]}, "severity": {"jamming": "MAJOR"}})
        wait_for(lambda: a1.status(POLICY) == "ENFORCED", PATIENCE_S)
        self._say("RIC", f"A1 policy '{POLICY}' makes jamming on {HALL} MAJOR: {a1.status(POLICY)}.", "magenta")

    def _jam(self) -> float:
        wait_for(lambda: self._watchdog().get("state") == "clean", PATIENCE_S)
        self._pass(3, WATCHED_STEP_S)
        jammed_at = self._service.hub.now()
        self._say("network", f"A jammer transmits on the uplink of {HALL} for {JAMMER_S} s.", "cyan")
        self._network.add(HALL, Jammer(link="uplink", power_db=18, **self._from_now(JAMMER_S)))
        self._pass(1)
        wait_for(lambda: self._watchdog().get("state") == "jammed", PATIENCE_S / 10)
        seen = self._watchdog()
        self._say("watchdog", f"The spectrum is {seen['state']}" + (f": {seen['kind']}." if seen["kind"] else "."))
        self._pass(JAMMER_S - 1, WATCHED_STEP_S)
        wait_for(lambda: self._watchdog().get("state") == "clean", PATIENCE_S / 10)
        for _ in range(RECOVERY_S):
            self._pass(1)
            if not self._service.hub.store.incidents(IncidentQuery(kind="jamming", open=True)).items:
                break
        wait_for(lambda: not self._ric.alarms.active, PATIENCE_S / 10)
        self._narrator.catch_up()
        return jammed_at

    def _report(self) -> None:
        report = self._service.backend.policy_report(POLICY, self._began_at, self._service.hub.now(), "UTC")
        totals, causes = report.totals, ", ".join(f"{count} {cause}" for cause, count in report.causes.items())
        self._say(
            "jamwatch",
            f"Report of policy '{POLICY}': in force for {totals.covered_s:.0f} s, jammed for {totals.jammed_s:.0f} s, "
            f"blind for {totals.blind_s:.0f} s. Incidents: {causes or 'none'}.",
        )

    def _watchdog(self) -> dict[str, str]:
        return next(iter(self._service.statuses()["spectrum"].items), {})

    def _from_now(self, lasting_s: float) -> dict[str, Any]:
        return {"start_s": self._network.elapsed_s, "end_s": self._network.elapsed_s + lasting_s}

    def _pass(self, seconds: int, pause_s: float = 0) -> None:
        for _ in range(seconds):
            if self._stopping.is_set():
                raise Interrupted
            self._network.step(self._service.hub)
            time.sleep(pause_s)
            self._narrator.catch_up()


def run_demo(console: Console, port: int, stay: bool, stopping: threading.Event) -> bool:
    """Reads no settings from the environment, and keeps nothing afterwards."""
    console.print("A simulated network, faster than real time. The first run compiles for a while.\n", style="dim")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="jamwatch-demo-"))
        ric, clock = stack.enter_context(StandInRic()), StoryClock(STORY_S)
        network = Network(ric, clock, len(CELLS) if stay else SHORT_DEMO_CELLS)
        watchdog = SimulatedWatchdog(HALL, lambda: "barrage" if network.is_jammed(HALL) else None)
        stack.callback(watchdog.stop)
        settings = {
            "ric": ric.settings(),
            "spectrum": watchdog.settings,
            "api": {"host": "127.0.0.1", "port": port},
            "store": {"folder": folder, "redis": {"enabled": False}},
        }
        service = stack.enter_context(running(Settings.model_validate(settings), clock))
        if stay:
            console.print(f"Dashboard: {service.api.url}\n", style="bold")
        service.hub.call(lambda _: None).result()  # the engine is compiled
        watchdog.start()
        story = Story(service, ric, network, Narrator(console, service, ric), stopping)
        with suppress(Interrupted):
            found = story.tell()
            console.print(f"\n{AS_INTENDED if found else NOT_AS_INTENDED}")
            if not stay:
                console.print("For the dashboard: jamwatch demo --stay")
                return found
            console.print(f"The cells carry on in real time. Open {service.api.url}, or stop with Ctrl-C.\n")
            story.carry_on()
        return True
