"""How often the network names the right cause, and whether its probabilities can be believed.

usage: python benchmarks/root_causes.py [--runs N] [--radar stevens-radar.csv.gz]

Each incident is judged by the explanation that it finally carries. The network was fitted on other seeds.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from xapp.detect.calibration import calibrate
from xapp.detect.engine import Engine
from xapp.detect.incident import Incident
from xapp.detect.model import Model
from xapp.explain.symptoms import Symptoms
from xapp.kpi import KPI_NAMES, Reports
from xapp.sim.cell import simulate
from xapp.sim.draw import draw_scenario
from xapp.sim.scenario import Scenario
from xapp.store.model_dir import load_model
from xapp.training.network import precision_gain
from xapp.training.runs import replay
from xapp.training.simulated import simulated_run

FIRST_SEED = 7_000_000
SCORED = ("uplink_jamming", "downlink_control_jamming", "downlink_data_jamming", "fade", "congestion")
ALSO_SHOWN = ("downlink_jamming", "uplink_and_downlink_jamming")
SETTINGS = {"congestion": {"kpis": "all"}}  # without RLC KPIs it opens no incident
BIN_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9)
WEAK_JAMMERS_DB = (4, 6, 8)
STRONG_RADAR_GAIN_DB = 60


def incidents(model: Model, reports: Reports) -> list[Incident]:
    latest = {event.incident.id: event.incident for event in Engine(model).observe(reports).events}
    return [incident for incident in latest.values() if incident.kind in ("jamming", "degradation")]


def simulated_incidents(model: Model, cause: str, seeds: Iterable[int]) -> list[Incident]:
    """Those that were announced during the episode."""
    found = []
    for seed in seeds:
        recording = simulate(draw_scenario(cause, seed, **SETTINGS.get(cause, {})))
        times = recording.reports.time[recording.cause == cause]
        if len(times):
            found += [one for one in incidents(model, recording.reports) if times[0] <= one.opened_at <= times[-1]]
    return found


def report_causes(model: Model, seeds: range) -> None:
    found = {cause: simulated_incidents(model, cause, seeds) for cause in (*SCORED, *ALSO_SHOWN)}
    print(f"Simulated, {len(seeds)} runs a cause")
    for cause, its in found.items():
        tops = Counter(incident.causes[0].name for incident in its)
        right = tops.pop(cause, 0) / max(len(its), 1)
        print(f"  {cause:28} {len(its):4} incidents, {right:6.1%} right; otherwise {dict(tops.most_common(3))}")
    for title, causes in (("the first five causes", SCORED), ("all seven", tuple(found))):
        judged = [(cause, incident) for cause in causes for incident in found[cause]]
        right = np.mean([incident.causes[0].name == cause for cause, incident in judged])
        print(f"Over {title}: top cause right in {right:.1%} of {len(judged)} incidents")
        report_calibration([(one.probability, one.name == cause) for cause, its in judged for one in its.causes])


def report_calibration(claims: list[tuple[float, bool]]) -> None:
    """Every probability of every listed cause counts as one claim."""
    stated, true = np.array(claims).T
    bins = np.digitize(stated, BIN_EDGES)
    for chosen in (bins == number for number in np.unique(bins)):
        print(f"  stated {stated[chosen].mean():.3f}, observed {true[chosen].mean():.3f} ({chosen.sum()} claims)")


def report_precision(model: Model, seeds: range) -> None:
    """Weak control channel jammers, against as many runs each of fades and of congestion."""
    benign = [draw_scenario(cause, seed) for cause in ("fade", "congestion") for seed in seeds]
    clean = [example for scenario in benign for example in moments(model, scenario)]
    for power_db in WEAK_JAMMERS_DB:
        examples = list(clean)
        for seed in seeds:
            scenario = draw_scenario("downlink_control_jamming", seed)
            weak = scenario.jammers[0].model_copy(update={"power_db": power_db})
            examples += moments(model, scenario.but(jammers=(weak,)))
        print(f"Control channel jammer {power_db} dB over the noise: {precision_gain(model.network, examples)}")


def moments(model: Model, scenario: Scenario) -> list[tuple[Symptoms, bool]]:
    run = simulated_run(scenario)
    return [(symptoms, run.jammed[row] == 1) for symptoms, row in replay(run, model, symptoms_every_s=3).symptoms]


def runs_of(rows: pd.DataFrame) -> list[Reports]:
    return [
        Reports.of(run.time, "radar", run.ue.tolist(), {kpi: run[kpi] for kpi in KPI_NAMES if kpi in run})
        for _, run in rows.groupby("run")
    ]


def report_radar(model: Model, table: Path) -> None:
    """Calibrates on the clean rows of every fifth run of a campaign, and explains the strong runs among the rest."""
    for campaign, rows in pd.read_csv(table, dtype={"run": str, "ue": str}).groupby("meta_campaign"):
        known = rows.run.isin(np.unique(rows.run)[::5])
        clean = rows[known & ((rows.meta_second <= 3) | (rows.jammed == 0))]
        calibrated = replace(model, site=calibrate([run] for run in runs_of(clean)))
        strong = runs_of(rows[~known & (rows.meta_gain_db >= STRONG_RADAR_GAIN_DB)])
        found = [incident for run in strong for incident in incidents(calibrated, run)]
        print(f"Measured, campaign {campaign}: {len(found)} incidents in {len(strong)} runs")
        print("  link ", dict(Counter(incident.explanation.direction for incident in found).most_common()))
        print("  cause", dict(Counter(incident.causes[0].name for incident in found).most_common()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=600, help="simulated runs a cause")
    parser.add_argument("--model", type=Path, help="default: the shipped one")
    parser.add_argument("--radar", type=Path, help="the Stevens radar recordings as a tidy table with meta_ columns")
    options = parser.parse_args()
    chosen_model = load_model(options.model)
    report_causes(chosen_model, range(FIRST_SEED, FIRST_SEED + options.runs))
    report_precision(chosen_model, range(FIRST_SEED, FIRST_SEED + options.runs // 10))
    if options.radar:
        report_radar(chosen_model, options.radar)
