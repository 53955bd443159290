"""The evaluation as one self-contained HTML page, and as a few lines of text."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from xapp.training.evaluation.plots import draw_all
from xapp.training.evaluation.scores import ANY_JAMMER


def _number(value: float | None, layout: str = ".3f") -> str:
    return "-" if value is None else format(value, layout)


def as_html(results: Mapping[str, Any]) -> str:
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    environment.filters["number"] = _number
    return environment.get_template("report.html").render(**results, plots=draw_all(results))


def as_text(results: Mapping[str, Any]) -> str:
    incidents = results["incidents"]
    attacks = incidents["attacks"][ANY_JAMMER]
    delay = f", median delay {attacks['median_delay_s']:.1f} s" if attacks["caught"] else ""
    lines = [
        f"Tested on {len(results['test_runs']):,} run(s): "
        f"caught {attacks['caught']:,} of {attacks['count']:,} attacks"
        f"{delay}; "
        f"{incidents['false_incidents']:,} false incident(s) in {incidents['clean_hours']:.2f} clean hours.",
        f"{'Per report':<22}{'AUC':>6}{'recall at 1% false':>21}",
    ]
    for name, by_type in (results["detectors"] | results["other_classifiers"]).items():
        overall = by_type[ANY_JAMMER]
        lines.append(f"{name:<22}{overall['auc']:>6.3f}{overall['recall_at_1_percent']:>21.1%}")
    lines += [f"{name} abstained throughout: it lacks its KPIs or enough clean time." for name in results["abstained"]]
    return "\n".join(lines)
