"""Numbers, times and names as people read them."""

import math
from datetime import UTC, datetime, tzinfo

MISSING = "\N{EN DASH}"
RATE_PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""))
DURATION_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s"))
SHOWN_UNIT = {"share": "%", "index": "", "iterations": "", "1/s": "/s"}
# A recording whose clock starts near zero has no date. One past the year 9999 has none that can be printed.
DATED_TIMES = (1e8, 2.5e11)
DIRECTIONS = {"uplink": "Uplink", "downlink": "Downlink", "both": "Uplink and downlink"}
ACRONYMS = {"a1", "api", "id", "lstm", "ric", "rmr", "ssb", "ue"}
PROPER_NAMES = {"db": "dB", "kpis": "KPIs", "ues": "UEs"}


def display_unit(unit: str, magnitude: float) -> tuple[float, str]:
    """The factor and the unit in which to show values of about this size."""
    if unit in ("bit/s", "Hz"):
        size, prefix = next((step for step in RATE_PREFIXES if abs(magnitude) >= step[0]), RATE_PREFIXES[-1])
        return 1 / size, prefix + unit
    return 100 if unit == "share" else 1, SHOWN_UNIT.get(unit, unit)


def number(value: float) -> str:
    return f"{value:z,.0f}" if abs(value) >= 99.95 else f"{value:z.1f}"


def quantity(value: float | None, unit: str) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    factor, shown = display_unit(unit, value)
    return f"{number(value * factor)}{'' if shown in ('', '%', '/s') else ' '}{shown}"


def megahertz(frequency_hz: float) -> str:
    return f"{frequency_hz / 1e6:.2f} MHz"


def percent(probability: float) -> str:
    """Never 0% or 100% by rounding: the model is not that sure."""
    if 0 < probability < 0.01:
        return "<1%"
    return ">99%" if 0.99 < probability < 1 else f"{probability:.0%}"


def duration(seconds: float) -> str:
    if 0 < seconds < 0.1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 9.95:
        return f"{max(seconds, 0):.1f}".removesuffix(".0") + " s"
    whole = round(seconds)
    index = next(index for index, (size, _) in enumerate(DURATION_UNITS) if whole >= size)
    parts = []
    for size, unit in DURATION_UNITS[index : index + 2]:
        count, whole = divmod(whole, size)
        if count:
            parts.append(f"{count} {unit}")
    return " ".join(parts)


def is_dated(time: float) -> bool:
    return DATED_TIMES[0] <= time < DATED_TIMES[1]


def moment(time: float | None, zone: tzinfo = UTC, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    if time is None:
        return MISSING
    return datetime.fromtimestamp(time, zone).strftime(pattern) if is_dated(time) else f"{time:.10g} s"


def spaced(name: str) -> str:
    return " ".join(word.upper() if word in ACRONYMS else PROPER_NAMES.get(word, word) for word in name.split("_"))


def title(name: str) -> str:
    return name[:1].upper() + spaced(name)[1:]


def direction(name: str | None) -> str:
    return DIRECTIONS.get(name or "", MISSING)


def allowance(incidents: float) -> str:
    return number(incidents) if incidents >= 1 else f"{incidents:.2g}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
