"""The templates. They escape everything, so a cell or a policy is only ever text."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from xapp.api.states import MEANING
from xapp.api.views import graph, words
from xapp.explain.explanation import KpiEvidence
from xapp.kpi import KPIS

STATIC = files("xapp.api") / "static"
CLEARLY_WORSE = 3  # usual spreads
STYLE_SHEETS = ("base.css", "figures.css")


def render(template: str, zone: tzinfo = UTC, **context: Any) -> str:
    return _environment().get_template(template).render(zone=zone, **context)


def link(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def moved_first(kpis: Sequence[KpiEvidence]) -> list[KpiEvidence]:
    """Under load the weightiest KPIs are those that held, but people look first for those that did not."""
    return sorted(kpis, key=lambda kpi: kpi.deviation < CLEARLY_WORSE)


def png_address(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


@cache
def static_text(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


@pass_context
def _moment(context: Context, time: float | datetime | None, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return words.moment(time.timestamp() if isinstance(time, datetime) else time, context["zone"], pattern)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("xapp.api"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        moment=_moment,
        duration=words.duration,
        quantity=words.quantity,
        percent=words.percent,
        megahertz=words.megahertz,
        words=words.title,
        direction=words.direction,
        allowance=words.allowance,
        moved_first=moved_first,
        spaced=words.spaced,
        plural=words.plural,
        segment=lambda name: quote(name, safe=""),
    )
    environment.tests["dated"] = words.is_dated
    environment.globals.update(
        link=link,
        style="".join(map(static_text, STYLE_SHEETS)),
        graph=graph,
        KPI={kpi.name: kpi for kpi in KPIS},
        MEANING=MEANING,
        MISSING=words.MISSING,
    )
    return environment
