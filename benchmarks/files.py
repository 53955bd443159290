"""Rows a second and peak memory of `jamwatch detect` on large files: `python benchmarks/files.py [--rows N]`.

Each figure is a whole run of the command, start-up included. The data is simulated, with a jammer now and then.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from xapp.kpi import KPI_NAMES, Reports
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Scenario
from xapp.sources.tidy import TidyWriter

STRETCH_S = 3_600
CELLS_IN_TURN = 10
DETECT = [sys.executable, "-m", "xapp", "detect", "--json"]
READ = [
    sys.executable,
    "-c",
    "import sys; from xapp.sources.dataset import open_dataset\n"
    "with open_dataset(sys.argv[1:]) as data: sum(1 for run in data.runs() for chunk in run.chunks)",
]
# A child's peak memory starts from its parent's, so a small process in between does the starting.
MEASURED = [
    sys.executable,
    "-Sc",
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)",
]


def stretches(ues: int, rows: int, order: str) -> Iterator[Reports]:
    hour = simulate(Scenario(ues=ues, duration_s=STRETCH_S, jammers=(Jammer(start_s=1800, end_s=1830),))).reports
    hour, rng = replace(hour, values=hour.values.round(3)), np.random.default_rng(0)
    count = -(-rows // len(hour))
    per_cell = -(-count // CELLS_IN_TURN) if order == "cell after cell" else count
    for index in rng.permutation(count) if order == "shuffled" else range(count):
        cell, turn = divmod(index, per_cell)
        reports = replace(hour, time=hour.time + turn * STRETCH_S, cell=np.full(len(hour), f"cell-{cell}", object))
        reports = reports[: rows - index * len(hour)]
        yield reports[rng.permutation(len(reports))] if order == "shuffled" else reports


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    done = subprocess.run([*MEASURED, *command], capture_output=True, text=True, check=True)
    return time.perf_counter() - started, int(done.stdout) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="the large cases have ten times as many")
    rows = parser.parse_args().rows
    cases = [(32, rows, "in order"), (1, rows, "in order")]
    cases += [(32, 10 * rows, order) for order in ("in order", "shuffled", "cell after cell")]
    print("| UEs | Rows | Order | Rows a second | Time a row, against the first | Reading, us a row | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path, first_s = Path(folder, "rows.csv"), None
        for case, (ues, count, order) in enumerate([(1, 5_000, "in order"), *cases]):
            with TidyWriter(path, KPI_NAMES[:14]) as writer:
                for reports in stretches(ues, count, order):
                    writer.write(reports)
            scores = ["--scores", os.devnull] if order == "shuffled" else []
            seconds, peak_mb = measure([*DETECT, str(path), *scores])
            if case == 0:
                continue  # it only fills the compiler's cache
            first_s = first_s or seconds / count
            reading_us = measure([*READ, str(path)])[0] / count * 1e6
            figures = f"{count / seconds:,.0f} | {seconds / count / first_s:.2f} | {reading_us:.1f} | {peak_mb:.0f}"
            print(f"| {ues} | {count:,} | {order}{', with --scores' * bool(scores)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
