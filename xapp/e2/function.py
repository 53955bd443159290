"""The KPM RAN function definition: which measurements a node offers in which report style."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xapp.e2.asn1 import AnyInteger, ListOf, Sequence, Text
from xapp.e2.columns import MEASUREMENT_ID, NAME, clean_name
from xapp.e2.errors import other_schema

SHORT_NAME = "ORAN-E2SM-KPM"
MAX_STYLES = 63
MESSAGE_FORMAT_OF_STYLE = {1: 1, 2: 1, 3: 2, 4: 3, 5: 3}

_NUMBER = AnyInteger()
_FUNCTION_NAME = Sequence(
    {
        "ranFunction-ShortName": NAME,
        "ranFunction-E2SM-OID": Text(1, 1000),
        "ranFunction-Description": NAME,
        "ranFunction-Instance?": _NUMBER,
    }
)
_TRIGGER_STYLE = Sequence(
    {"ric-EventTriggerStyle-Type": _NUMBER, "ric-EventTriggerStyle-Name": NAME, "ric-EventTriggerFormat-Type": _NUMBER}
)
_REPORT_STYLE = Sequence(
    {
        "ric-ReportStyle-Type": _NUMBER,
        "ric-ReportStyle-Name": NAME,
        "ric-ActionFormat-Type": _NUMBER,
        "measInfo-Action-List": ListOf(Sequence({"measName": NAME, "measID?": MEASUREMENT_ID})),
        "ric-IndicationHeaderFormat-Type": _NUMBER,
        "ric-IndicationMessageFormat-Type": _NUMBER,
    }
)
FUNCTION = Sequence(
    {
        "ranFunction-Name": _FUNCTION_NAME,
        "ric-EventTriggerStyle-List?": ListOf(_TRIGGER_STYLE, MAX_STYLES),
        "ric-ReportStyle-List?": ListOf(_REPORT_STYLE, MAX_STYLES),
    }
)


@dataclass(frozen=True)
class KpmFunction:
    oid: str  # it does not give the version: srsRAN sends version 3 under the OID of version 2
    styles: Mapping[int, tuple[str, ...]] = field(hash=False)  # report style: measurement names


def claims_to_be_kpm(definition: bytes) -> bool:
    """True also for versions and drafts that `decode_function` refuses."""
    return SHORT_NAME.encode() in definition


def decode_function(definition: bytes) -> KpmFunction:
    content = FUNCTION.decode(definition)
    name = content["ranFunction-Name"]
    if not name["ranFunction-ShortName"].startswith(SHORT_NAME):
        raise other_schema(f"the function is {name['ranFunction-ShortName']!r}, not {SHORT_NAME}")
    styles: dict[int, tuple[str, ...]] = {}
    for style in content.get("ric-ReportStyle-List", []):
        names = tuple(clean_name(measurement["measName"]) for measurement in style["measInfo-Action-List"])
        styles.setdefault(style["ric-ReportStyle-Type"], names)
    return KpmFunction(clean_name(name["ranFunction-E2SM-OID"]), styles)


def encode_function(function: KpmFunction) -> bytes:
    name = {"ranFunction-ShortName": SHORT_NAME, "ranFunction-E2SM-OID": function.oid, "ranFunction-Description": "KPM"}
    periodic = {
        "ric-EventTriggerStyle-Type": 1,
        "ric-EventTriggerStyle-Name": "Periodic Report",
        "ric-EventTriggerFormat-Type": 1,
    }
    styles = [
        {
            "ric-ReportStyle-Type": style,
            "ric-ReportStyle-Name": f"Style {style}",
            "ric-ActionFormat-Type": style,
            "measInfo-Action-List": [{"measName": measurement} for measurement in names],
            "ric-IndicationHeaderFormat-Type": 1,
            "ric-IndicationMessageFormat-Type": MESSAGE_FORMAT_OF_STYLE[style],
        }
        for style, names in function.styles.items()
    ]
    return FUNCTION.encode(
        {"ranFunction-Name": name, "ric-EventTriggerStyle-List": [periodic], "ric-ReportStyle-List": styles}
    )
