"""The simulator's KPI responses beside those measured under a pulsed interferer.

    python benchmarks/radar_comparison.py RECORDING.csv.gz OUT.svg

RECORDING is the Stevens OTA-Radar-5G-Trials set as a tidy table, with a meta_second column. The interferer's
gain is on an unknown scale, so neither side is plotted against power: each KPI is plotted against the CQI or the SNR
that came with it. Only medians and quartiles over runs are drawn.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xapp.kpi import KPI_NAMES
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Radio, Scenario, Ue

RUNS = 600
FEWEST_RUNS_IN_A_BIN = 5
PANELS = (
    ("cqi", "dl_mcs"),
    ("cqi", "dl_retx_rate"),
    ("cqi", "dl_bitrate_share"),
    ("snr_change_db", "ul_mcs"),
    ("snr_change_db", "ul_retx_rate"),
    ("snr_change_db", "rsrp_change_db"),
)
BIN_WIDTH = {"cqi": 1, "snr_change_db": 3}


def responses(rows: pd.DataFrame) -> pd.DataFrame:
    """One line per run: its mean KPIs under the jammer, some relative to those before it."""
    kpis = [name for name in KPI_NAMES if name in rows]
    jammed = rows[rows.jammed == 1].groupby("run")[kpis].mean()
    before = rows[(rows.jammed == 0) & rows.meta_second.between(2, 3)].groupby("run")[kpis].mean()
    return jammed.assign(
        dl_bitrate_share=jammed.dl_bitrate / before.dl_bitrate,
        snr_change_db=jammed.pusch_snr - before.pusch_snr,
        rsrp_change_db=jammed.pusch_rsrp - before.pusch_rsrp,
    )


def simulated_rows() -> pd.DataFrame:
    """Their set-up: one phone near an srsRAN cell, 60 Mbit/s down, and pulses that hit some or all of the slots."""
    rng, runs = np.random.default_rng(0), []
    radio = Radio(
        neighbour_load=0,
        sinr_ceiling_db=36,
        pusch_target_db=34,
        bler_target=0.1,
        outer_loop_limit_db=5,
        cqi_recovery_db_s=2,
        whole_indexes=True,
    )
    for seed in range(RUNS):
        jammer = Jammer(start_s=8, pattern="pulsed", power_db=rng.uniform(0, 42), duty=rng.uniform(0.1, 1))
        phone = Ue(distance_m=60, dl_mbit_s=60, ul_mbit_s=0.5)
        scenario = Scenario(seed=seed, ues=(phone,), kpis="srsran", duration_s=27, jammers=(jammer,), radio=radio)
        recording = simulate(scenario)
        rows = pd.DataFrame(recording.reports.values, columns=KPI_NAMES)
        runs.append(rows.assign(run=seed, jammed=recording.jammed, meta_second=rows.index))
    return pd.concat(runs)


def quartiles(runs: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    bins = runs[y].groupby((runs[x] / BIN_WIDTH[x]).round() * BIN_WIDTH[x])
    return bins.quantile([0.25, 0.5, 0.75]).unstack()[bins.count() >= FEWEST_RUNS_IN_A_BIN]


if __name__ == "__main__":
    sides = {
        "measured": responses(pd.read_csv(sys.argv[1], dtype={"run": str})),
        "simulated": responses(simulated_rows()),
    }
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    for axes, (x, y) in zip(figure.subplots(2, 3).flat, PANELS, strict=True):
        curves = {name: quartiles(runs, x, y) for name, runs in sides.items()}
        for name, curve in curves.items():
            axes.plot(curve[0.5], "o-", markersize=3, label=f"{name}, {len(sides[name]):,} runs")
            axes.fill_between(curve.index, curve[0.25], curve[0.75], alpha=0.2)
        axes.set(xlabel=x, ylabel=y)
        gap = (curves["simulated"][0.5] - curves["measured"][0.5]).dropna()
        print(f"{y:18} against {x:14} mean gap of the medians {gap.abs().mean():6.2f}, signed {gap.mean():+.2f}")
    figure.axes[0].legend(frameon=False)
    figure.savefig(sys.argv[2], metadata={"Date": None} if sys.argv[2].endswith(".svg") else None)
