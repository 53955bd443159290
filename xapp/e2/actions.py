"""What a KPM subscription asks for: the event trigger, and action formats 1 (the cell) and 4 (each UE of a slice)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from xapp.e2.asn1 import AnyInteger, Choice, ListOf, Sequence
from xapp.e2.columns import MEASUREMENT_LIST, PERIOD_MS, TRUE, Column, measurement_list
from xapp.e2.conditions import MAX_CONDITIONS, TEST
from xapp.e2.identities import CELL, UE_ID

CELL_STYLE = 1
UE_STYLE = 4

TRIGGER = Sequence(
    {"eventDefinition-formats": Choice({"eventDefinition-Format1": Sequence({"reportingPeriod": PERIOD_MS})})}
)
_FORMAT_1 = Sequence({"measInfoList": MEASUREMENT_LIST, "granulPeriod": PERIOD_MS, "cellGlobalID?": CELL})
_UE_CONDITIONS = ListOf(Sequence({"testCondInfo": TEST}, additions={"logicalOR": TRUE}), MAX_CONDITIONS)
_FORMATS = Choice(
    {
        "actionDefinition-Format1": _FORMAT_1,
        "actionDefinition-Format2": Sequence({"ueID": UE_ID, "subscriptInfo": _FORMAT_1}),
        "actionDefinition-Format3": Sequence({}),  # never sent; it only holds its place in the choice
    },
    additions={
        "actionDefinition-Format4": Sequence({"matchingUeCondList": _UE_CONDITIONS, "subscriptionInfo": _FORMAT_1})
    },
)
ACTION = Sequence({"ric-Style-Type": AnyInteger(), "actionDefinition-formats": _FORMATS})


@dataclass(frozen=True)
class Action:
    """One report to subscribe to. The granularity always equals the period, or OAI's throughput would be wrong."""

    columns: tuple[Column, ...]
    period_ms: int
    slice_id: bytes | None = None  # SST, or SST and SD: report each UE of this slice. None: report the cell

    @property
    def per_ue(self) -> bool:
        return self.slice_id is not None

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self.columns))

    def trigger(self) -> bytes:
        period = {"reportingPeriod": self.period_ms}
        return TRIGGER.encode({"eventDefinition-formats": {"eventDefinition-Format1": period}})

    def definition(self) -> bytes:
        measurements = {"measInfoList": measurement_list(self.columns), "granulPeriod": self.period_ms}
        chosen: dict[str, Any] = {"actionDefinition-Format1": measurements}
        if self.per_ue:
            # The one condition that OAI survives. srsRAN accepts any and ignores it.
            test = {"testType": {"sNSSAI": "true"}, "testExpr": "equal", "testValue": {"valueOctS": self.slice_id}}
            per_ue = {"matchingUeCondList": [{"testCondInfo": test}], "subscriptionInfo": measurements}
            chosen = {"actionDefinition-Format4": per_ue}
        style = UE_STYLE if self.per_ue else CELL_STYLE
        return ACTION.encode({"ric-Style-Type": style, "actionDefinition-formats": chosen})
