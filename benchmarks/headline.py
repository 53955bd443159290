"""`make bench`: the headline speeds, one after another. The last line is JSON."""

import json

from benchmarks import decode, live, pipeline, spectrum


def show(name: str, figures: dict[str, float]) -> dict[str, float]:
    print(f"{name:10}", ", ".join(f"{key} {value:g}" for key, value in figures.items()), flush=True)
    return figures


if __name__ == "__main__":
    pipelines = {ues: show("pipeline", pipeline.pipeline_speed(ues))["pipeline_ratio"] for ues in (1, 32, 256)}
    decoding = show("decode", decode.decode_speed(32))
    watchdog = show("watchdog", spectrum.throughput())
    service = show("live", live.measure())
    headline = {
        "pipeline_ratio": pipelines[32],
        "pipeline_ratio_1_ue": pipelines[1],
        "pipeline_ratio_256_ues": pipelines[256],
        "decode_ratio": decoding["decode_ratio"],
        "watchdog_msps": round(watchdog["megasamples_per_s"], 1),
        **service,
    }
    print(json.dumps(headline))
