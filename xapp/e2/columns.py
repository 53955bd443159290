"""What a measurement value means: its name and label, as subscriptions and messages list them."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from xapp.e2.asn1 import Choice, Enumerated, Integer, ListOf, Sequence, Text
from xapp.e2.identities import CELL, PLMN, SLICE

TRUE = Enumerated("true")
NAME = Text(1, 150)
MEASUREMENT_ID = Integer(1, 65536, extensible=True)
PERIOD_MS = Integer(1, 2**32 - 1)
MEASUREMENT_TYPE = Choice({"measName": NAME, "measID": MEASUREMENT_ID})

_INDEX = Integer(1, 65535, extensible=True)
_PRIORITY = Integer(1, 15, extensible=True)
_QCI = Integer(0, 255)
LABEL = Sequence(
    {
        "noLabel?": TRUE,
        "plmnID?": PLMN,
        "sliceID?": SLICE,
        "fiveQI?": Integer(0, 255, extensible=True),
        "qFI?": Integer(0, 63, extensible=True),
        "qCI?": _QCI,
        "qCImax?": _QCI,
        "qCImin?": _QCI,
        "aRPmax?": _PRIORITY,
        "aRPmin?": _PRIORITY,
        "bitrateRange?": _INDEX,
        "layerMU-MIMO?": _INDEX,
        "sUM?": TRUE,
        "distBinX?": _INDEX,
        "distBinY?": _INDEX,
        "distBinZ?": _INDEX,
        "preLabelOverride?": TRUE,
        "startEndInd?": Enumerated("start", "end"),
        "min?": TRUE,
        "max?": TRUE,
        "avg?": TRUE,
    },
    additions={
        "ssbIndex": _INDEX,
        "nonGoB-BFmode-Index": _INDEX,
        "mIMO-mode-Index": Integer(1, 2, extensible=True),
        "cellGlobalID": CELL,
        "beamID": Choice({"nR-Beam-ID": Integer(0, 63)}),
    },
)
MEASUREMENT_LIST = ListOf(
    Sequence({"measType": MEASUREMENT_TYPE, "labelInfoList": ListOf(Sequence({"measLabel": LABEL}), longest=2**31 - 1)})
)

Label = tuple[tuple[str, int | str], ...]


class Column(NamedTuple):
    name: str  # a measurement given by number is "id:<number>"
    label: Label = ()

    def __str__(self) -> str:
        parts = ",".join(key if value == "true" else f"{key}={value}" for key, value in self.label)
        return f"{self.name}[{parts}]" if parts else self.name


def column_of(measurement_type: Mapping[str, Any], label: Mapping[str, Any]) -> Column:
    ((kind, name),) = measurement_type.items()
    return Column(
        clean_name(name) if kind == "measName" else f"id:{_plain(name)}",
        tuple((key, _plain(value)) for key, value in label.items() if key != "noLabel"),
    )


def clean_name(name: str) -> str:
    """FlexRIC sends the C string's terminator too."""
    return name.rstrip("\0")


def columns_of(measurements: Iterable[Mapping[str, Any]]) -> tuple[Column, ...]:
    return tuple(
        column_of(measurement["measType"], item["measLabel"])
        for measurement in measurements
        for item in measurement["labelInfoList"]
    )


def measurement_list(columns: Iterable[Column]) -> list[dict[str, Any]]:
    return [
        {
            "measType": {"measName": name},
            "labelInfoList": [{"measLabel": dict(column.label) or {"noLabel": "true"}} for column in group],
        }
        for name, group in groupby(columns, key=lambda column: column.name)
    ]


def _plain(value: Any) -> int | str:
    match value:
        case bytes():
            return value.hex()
        case dict():
            return "/".join(str(_plain(part)) for part in value.values())
        case (number, _):
            return int(number)
    return value if isinstance(value, int) else str(value)
