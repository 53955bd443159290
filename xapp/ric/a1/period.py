"""The period and time zone of a policy report, as a user types them."""

import re
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from xapp.errors import InputError

DAY_S = 86_400
WEEK_S = 7 * DAY_S
LATEST = 7_258_118_400  # the year 2200; Unix milliseconds are far beyond it


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"timezone: {name[:60]!r} is not an IANA name, such as Europe/Paris or UTC") from error


def parse_period(start: str | None, end: str | None, timezone: str, now: float) -> tuple[float, float]:
    """Each bound is Unix seconds or ISO 8601, local to `timezone` unless it has an offset.

    A bare date takes in its whole day. The default is the week up to `end`, which defaults to `now`.
    """
    zone = zone_named(timezone)
    until = instant("end", end.strip(), zone) if end else now
    since = instant("start", start.strip(), zone) if start else max(until - WEEK_S, 0)
    check_period(since, until)
    return since, until


def check_period(start: float, end: float) -> None:
    if not (0 <= start <= LATEST and 0 <= end <= LATEST):
        raise InputError("the period must lie between 1970 and 2200; Unix times are in seconds")
    if start >= end:
        raise InputError("the period must end after it starts")


def midnight(day: date, zone: ZoneInfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def instant(bound: str, text: str, zone: ZoneInfo) -> float:
    """`bound` names it in an error. A bare date is its first moment, or for the bound `end` its last."""
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d|[12]\d{7}", text):
            return midnight(date.fromisoformat(text) + timedelta(days=bound == "end"), zone)
        if re.fullmatch(r"0|\d{5,}(\.\d*)?", text):
            return float(text)
        # An offset's plus sign becomes a space when it is typed into a URL.
        moment = datetime.fromisoformat(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:\d\d)$", r"\1+\2", text))
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError) as error:
        raise InputError(f"{bound}: {text[:60]!r} is not like 2027-03-01, 2027-03-01T14:30 or Unix seconds") from error
