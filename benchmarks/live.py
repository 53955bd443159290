"""The serving process under load: `python -m benchmarks.live [--cells 500] [--ues 32] [--seconds 150]`.

`jamwatch run` with its defaults, a store on disk and the shipped model takes one simulated indication per cell and
second over RMR, spread evenly over the second, while a client asks the API ten questions a second. Halfway, three
cells are jammed. The last line is JSON.
"""

import argparse
import itertools
import json
import math
import os
import re
import tempfile
import threading
import time
from pathlib import Path

from tests.service.xapp_process import Crowd, Xapp
from tests.waiting import eventually

WARM_UP_S = 5
QUESTIONS_PER_S = 10
QUESTIONS = ("/v1/incidents", "/v1/cells/gnb-0", "/v1/cells/gnb-1/explanation", "/v1/cells/gnb-2/history")
SCRAPE_EVERY_S = 5
BUCKET = re.compile(r'jamwatch_latency_seconds_bucket\{le="([^"]+)"\} (\S+)')


def keep_asking(xapp: Xapp, done: threading.Event) -> None:
    round_of_questions = [*itertools.islice(itertools.cycle(QUESTIONS), SCRAPE_EVERY_S * QUESTIONS_PER_S - 2)]
    for path in itertools.cycle([*round_of_questions, "/metrics", "/v1/cells"]):
        if done.wait(1 / QUESTIONS_PER_S):
            return
        xapp.api.get(path).raise_for_status()


def latency_counts(xapp: Xapp) -> dict[float, float]:
    return {float(bound): float(count) for bound, count in BUCKET.findall(xapp.api.get("/metrics").text)}


def at_most_ms(share: float, before: dict[float, float], after: dict[float, float]) -> float:
    """The upper bound of the histogram's bucket that holds this quantile."""
    counts = {bound: after[bound] - before[bound] for bound in after}
    return 1000 * next(bound for bound, count in counts.items() if count >= share * counts[math.inf])


def cpu_s(xapp: Xapp) -> float:
    user, system = Path(f"/proc/{xapp.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def under_load(xapp: Xapp, cells: int, ues: int, seconds: int) -> dict[str, float]:
    crowd, done = Crowd(xapp.rmr_port, cells, ues, periods=300), threading.Event()
    crowd.stream(cells, WARM_UP_S)
    counters, latencies = xapp.part("detection")["counters"], latency_counts(xapp)
    client = threading.Thread(target=keep_asking, args=(xapp, done), daemon=True)
    client.start()
    started, cpu_before = time.perf_counter(), cpu_s(xapp)
    crowd.stream(cells, seconds // 2)
    crowd.jam(3)
    crowd.stream(cells, seconds - seconds // 2)
    elapsed_s, busy_s = time.perf_counter() - started, cpu_s(xapp) - cpu_before
    done.set()
    client.join()
    after, latencies_after = xapp.part("detection")["counters"], latency_counts(xapp)
    return {
        "ue_reports_per_s": round((after["reports"] - counters["reports"]) / elapsed_s),
        "dropped": crowd.sent - after["messages"],
        **{f"p{100 * share:g}_ms": at_most_ms(share, latencies, latencies_after) for share in (0.5, 0.99, 0.999)},
        "cores": round(busy_s / elapsed_s, 2),
        "peak_mb": round(xapp.memory_mb("VmHWM")),
        "jamming_incidents": len(xapp.incidents()),
    }


def seconds_to_start(xapp: Xapp) -> float:
    started = time.perf_counter()
    xapp.start()
    return round(time.perf_counter() - started, 2)


def measure(cells: int = 500, ues: int = 32, seconds: int = 150) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        xapp = Xapp(Path(folder))
        try:
            with xapp:  # compiles, if this is the first run
                xapp.api.post("/v1/reports", content="time,cell,ue,cqi\n1,first,1,12\n").raise_for_status()
                eventually(lambda: xapp.part("detection")["counters"]["reports"], 300)
            ready_s = seconds_to_start(xapp)
            figures = under_load(xapp, cells, ues, seconds)
            xapp.terminate()
            return {**figures, "ready_s": ready_s, "ready_with_saved_cells_s": seconds_to_start(xapp)}
        finally:
            xapp.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"cells": 500, "ues": 32, "seconds": 150}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    print(json.dumps(measure(**vars(parser.parse_args()))))
