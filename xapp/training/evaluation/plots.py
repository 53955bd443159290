"""The report's figures, as SVG images in data URLs."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from xapp.training.evaluation.poisoning import LABEL_FREE, POSITIONS
from xapp.training.evaluation.scores import ANY_JAMMER

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # labels are the user's text
    "svg.fonttype": "none",
    "svg.hashsalt": "jamwatch",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=matplotlib.colormaps["tab20"](np.r_[0:20:2, 1:20:2])),
}


def draw_all(results: Mapping[str, Any]) -> dict[str, Any]:
    rates = results["false_positive_rates"]
    with matplotlib.rc_context(STYLE):
        overall = {
            name: by_type[ANY_JAMMER] for name, by_type in (results["detectors"] | results["other_classifiers"]).items()
        }
        return {
            "overall": _roc("Any jammer", overall, rates),
            "by_type": {name: _roc(name, by_type, rates) for name, by_type in results["detectors"].items()},
            "reliability": _reliability(results["reliability"]),
            "embedding": results["embedding"] and _embedding(results["embedding"]),
            "poisoning": results["poisoning"] and _poisoning(results["poisoning"]),
        }


def _roc(title: str, curves: Mapping[str, Any], rates: list[float]) -> str:
    axes = _axes(title, "false positive rate", "recall")
    for name, curve in curves.items():
        axes.semilogx(rates[1:], curve["recall"][1:], label=name)
    axes.set_ylim(0, 1.02)
    axes.set_xticks([0.001, 0.01, 0.1, 1], ["0.1%", "1%", "10%", "100%"])
    return _image(axes)


def _reliability(detectors: Mapping[str, Any]) -> str:
    axes = _axes("Are the probabilities true?", "stated probability", "share that was jammed")
    axes.axline((0, 0), (1, 1), color="0.7", linewidth=1)
    for name, bins in detectors.items():
        axes.plot([item["stated"] for item in bins], [item["observed"] for item in bins], "o-", label=name)
    return _image(axes, skip=1)


def _embedding(points: Mapping[str, Any]) -> str:
    axes, types = _axes("t-SNE of the features", "", ""), np.array(points["type"], object)
    for name in sorted(set(types)):
        x, y = (np.array(points[axis])[types == name] for axis in "xy")
        axes.plot(x, y, ".", markersize=4, label=name, color="black" if name == "clean" else None)
    axes.set(xticks=[], yticks=[])
    return _image(axes)


def _poisoning(doses: list[dict[str, Any]]) -> str:
    axes = _axes("Poisoned calibration", "jammed share of the calibration reports, %", "AUC")
    for name, dashes in zip(LABEL_FREE, ("-", "--"), strict=True):
        for colour, position in enumerate(POSITIONS):
            own = [dose for dose in doses if dose["position"] in (None, position)]
            shares, aucs = [100 * dose["share"] for dose in own], np.array([dose["auc"][name] for dose in own], float)
            axes.plot(shares, aucs, f"C{colour}o{dashes}", label=f"{name}, {position}")
    return _image(axes)


def _axes(title: str, x: str, y: str) -> Axes:
    return Figure(figsize=(4.2, 3.2)).add_subplot(title=title, xlabel=x, ylabel=y)


def _image(axes: Axes, skip: int = 0) -> str:
    lines, buffer = axes.get_lines()[skip:], io.BytesIO()
    axes.legend(
        lines, [str(line.get_label())[:40] for line in lines], loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    axes.get_figure(root=True).savefig(buffer, format="svg", bbox_inches="tight", metadata={"Date": None})  # type: ignore[union-attr]
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
