"""The parts of a KPM report around its values: the head before them and the names after them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntFlag
from functools import lru_cache
from typing import Any

from xapp.e2.asn1 import read_additions
from xapp.e2.bits import BitReader
from xapp.e2.columns import MEASUREMENT_LIST, PERIOD_MS, Column, column_of, columns_of
from xapp.e2.conditions import MATCHED_MEASUREMENT_LISTS
from xapp.e2.errors import DecodeError, Refusal
from xapp.e2.identities import UE_ID, ue_name

MAX_COLUMNS = 4096
SHARED_LAYOUTS = 64

Matches = tuple[tuple[str | None, Column], ...]


class Follows(IntFlag):
    """What a head announces for the tail."""

    PERIOD = 1
    NAMES = 2
    ADDITIONS = 4
    UE_ADDITIONS = 8
    MATCHES = 16
    MESSAGE_ADDITIONS = 32


@dataclass(frozen=True, eq=False)
class Layout:
    """Equal layouts are usually one object, so that what is derived from one can be cached by identity."""

    columns: tuple[Column, ...] | None  # None: the node sent no names
    period_ms: int | None


@dataclass(frozen=True, eq=False)
class MatchedLayout:
    """Message format 2, where a record holds a value for each measurement and each UE that matched it."""

    matches: Matches
    measurements: list[Mapping[str, Any]]
    period_ms: int | None

    def matches_in_period(self, index: int) -> Matches:
        return _matches(self.measurements, index)


@lru_cache(maxsize=SHARED_LAYOUTS)
def layout_of(columns: tuple[Column, ...] | None, period_ms: int | None) -> Layout:
    if columns and len(columns) > MAX_COLUMNS:
        raise DecodeError(Refusal.TOO_LARGE, f"{len(columns)} measurements, and the limit is {MAX_COLUMNS}")
    return Layout(columns, period_ms)


def read_head(reader: BitReader, message_format: int) -> tuple[str | None, int]:
    """The UE, and what follows its records."""
    if message_format == 3:
        extended = reader.bits(1)
        return ue_name(UE_ID.read(reader)), reader.bits(3) | extended * Follows.UE_ADDITIONS.value
    follows = reader.bits(1) * Follows.MESSAGE_ADDITIONS
    reader.bits(2)  # the format
    if message_format == 1:
        return None, follows | reader.bits(3)
    return None, follows | Follows.MATCHES | reader.bits(1) * Follows.ADDITIONS | reader.bits(1) * Follows.PERIOD


def read_tail(reader: BitReader, follows: int) -> Layout | MatchedLayout:
    if follows & Follows.MATCHES:
        return _read_matched(reader, follows)
    columns = columns_of(MEASUREMENT_LIST.read(reader)) if follows & Follows.NAMES else None
    return layout_of(columns, _read_ending(reader, follows))


def _read_ending(reader: BitReader, follows: int) -> int | None:
    period_ms = PERIOD_MS.read(reader) if follows & Follows.PERIOD else None
    for additions in (Follows.ADDITIONS, Follows.UE_ADDITIONS, Follows.MESSAGE_ADDITIONS):
        if follows & additions:
            read_additions(reader)
    return period_ms


def _read_matched(reader: BitReader, follows: int) -> MatchedLayout:
    """Take the first version of the list with which the message ends exactly."""
    errors = []
    for version in MATCHED_MEASUREMENT_LISTS:
        attempt = BitReader(reader.data, reader.bit)
        try:
            measurements = version.read(attempt)
            period_ms = _read_ending(attempt, follows)
            attempt.finish()
        except DecodeError as error:
            errors.append(error)
        else:
            reader.bit = attempt.bit
            return MatchedLayout(_matches(measurements), measurements, period_ms)
    raise errors[0]


def _matches(measurements: list[Mapping[str, Any]], period: int | None = None) -> Matches:
    matches: list[tuple[str | None, Column]] = []
    for measurement in measurements:
        ues = measurement.get("matchingUEidList")
        per_period = measurement.get("matchingUEidPerGP", ())
        if period is not None and period < len(per_period):
            ues = per_period[period]["matchedPerGP"].get("oneOrMoreUEmatched", [])
        # The labels of a condition choose the UEs; they do not split the value.
        column = column_of(measurement["measType"], {})
        matches += [(None, column)] if ues is None else [(ue_name(ue["ueID"]), column) for ue in ues]
    return tuple(matches)
