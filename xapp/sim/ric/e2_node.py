"""A simulated E2 node: it answers KPM subscriptions from a simulated cell, with the quirks of its stack."""

import zlib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from xapp.e2.actions import ACTION, TRIGGER, Action
from xapp.e2.columns import columns_of
from xapp.e2.encoder import MAX_INTEGER, encode_cell_message, encode_ue_message
from xapp.e2.envelope import Envelope, encode_envelope
from xapp.e2.errors import DecodeError
from xapp.e2.function import encode_function
from xapp.e2.header import encode_header
from xapp.e2.layout import layout_of
from xapp.kpi import WHOLE_CELL, Reports, drop_impossible
from xapp.sim.ric.stacks import STACKS, Values, measure
from xapp.sources.kpm_conversion import conversion_for
from xapp.sources.kpm_plan import Plan, plan_for
from xapp.sources.kpm_profile import load_profiles

SUBMGR_REQUESTOR_ID = 123
DEFAULT_SLICE = b"\x01"
OAI_FIRST_REPORT_PERIODS = 50


class Refused(Exception):
    """The node answers with a subscription failure."""


class Crashed(Exception):
    """The real node would have stopped."""


@dataclass
class Report:
    """A subscription as the node holds it."""

    action: Action
    sent: int = 0
    totals: Values | float = 0.0


@dataclass
class E2Node:
    name: str
    stack: str = "full"
    function_id: int = 2
    slice_id: bytes = DEFAULT_SLICE
    refuses: bool = False
    crashes: bool = False
    reports: dict[int, Report] = field(default_factory=dict)  # by instance ID

    @property
    def _is_oai(self) -> bool:
        return STACKS[self.stack].profile == "oai"

    def definition(self) -> bytes:
        return encode_function(STACKS[self.stack].function)

    def subscribe(self, instance_id: int, function_id: int, trigger: bytes, definition: bytes) -> None:
        if self.crashes:
            raise Crashed("it crashes on any subscription")
        if self.refuses or function_id != self.function_id:
            raise Refused
        try:
            period_ms = TRIGGER.decode(trigger)["eventDefinition-formats"]["eventDefinition-Format1"]["reportingPeriod"]
            action = self._admit(ACTION.decode(definition)["actionDefinition-formats"])
            if self._is_oai and period_ms != action.period_ms:
                raise Crashed("its throughput is wrong unless the granularity is the period")
        except (DecodeError, KeyError) as error:
            raise (Crashed if self._is_oai else Refused)(f"it cannot serve {error}") from None
        self.reports[instance_id] = Report(action)

    def indications(self, cell: Reports) -> dict[int, bytes]:
        """One period of the cell, as an indication for each subscription that has something to say."""
        ues = cell[cell.ue != WHOLE_CELL]
        time = float(cell.time[0]) if len(cell) else 0.0
        messages = {instance_id: self._message(report, ues) for instance_id, report in list(self.reports.items())}
        return {
            instance_id: _wrap(message, time, instance_id, self.function_id)
            for instance_id, message in messages.items()
            if message
        }

    def _admit(self, formats: dict[str, Any]) -> Action:
        stack, slice_id = STACKS[self.stack], None
        if per_ue := formats.get("actionDefinition-Format4"):
            test = per_ue["matchingUeCondList"][0]["testCondInfo"]
            slice_id = test.get("testValue", {}).get("valueOctS", b"")
            is_slice_test = "sNSSAI" in test["testType"] and test.get("testExpr") == "equal" and len(slice_id) in (1, 4)
            if self._is_oai and not is_slice_test:
                raise Crashed("it knows no condition but sNSSAI equal")
        wanted = per_ue["subscriptionInfo"] if per_ue else formats["actionDefinition-Format1"]
        columns = columns_of(wanted["measInfoList"])
        for column in columns:
            if column.name not in (stack.per_ue if per_ue else stack.per_cell):
                raise KeyError(column.name)
            if column.label and self.stack == "srsran":
                raise Refused
        return Action(columns, wanted["granulPeriod"], slice_id)

    def _message(self, report: Report, ues: Reports) -> bytes | None:
        action, stack = report.action, STACKS[self.stack]
        if not action.per_ue:
            values = measure(stack.per_cell, action.columns, ues, action.period_ms)[0]
            if self._is_oai:
                is_total = np.array([bool(column.label) for column in action.columns])
                report.totals = values = values + report.totals * is_total
            return encode_cell_message(action.columns, values, action.period_ms)
        if not len(ues) or (self.stack != "srsran" and action.slice_id != self.slice_id):
            return None
        values = measure(stack.per_ue, action.columns, ues, action.period_ms)
        if self._is_oai and not report.sent:
            values[:, [column.name.startswith("DRB.UEThp") for column in action.columns]] *= OAI_FIRST_REPORT_PERIODS
        report.sent += 1
        return encode_ue_message(action.columns, [_f1ap_id(ue) for ue in ues.ue], values.tolist(), action.period_ms)


def indication_of(cell: Reports, stack: str = "full", period_ms: int = 1000, instance_id: int = 1) -> bytes:
    """One period of a cell's UEs as a RIC Indication, with the measurements that it has values for."""
    ues = cell[cell.ue != WHOLE_CELL]
    columns = _stock_plan(stack, period_ms).actions[0].columns
    values = measure(STACKS[stack].per_ue, columns, ues, period_ms)
    if stack == "full":
        present = np.flatnonzero(~np.isnan(values).all(axis=0))
        columns, values = tuple(columns[place] for place in present), values[:, present]
    message = encode_ue_message(columns, [_f1ap_id(ue) for ue in ues.ue], values.tolist(), period_ms)
    return _wrap(message, float(cell.time[0]), instance_id)


def through_kpm(reports: Reports, stack: str, period_ms: int = 1000) -> Reports:
    """The same rows with only what a stock node reports per UE, at its precision."""
    plan = _stock_plan(stack, period_ms)
    columns = plan.actions[0].columns
    measured = measure(STACKS[stack].per_ue, columns, reports, period_ms)
    values = conversion_for(plan.profile, layout_of(columns, period_ms))(measured)
    values[reports.ue == WHOLE_CELL] = np.nan
    drop_impossible(values)
    return Reports(reports.time, reports.cell, reports.ue, reports.rat, values)


@cache
def _stock_plan(stack: str, period_ms: int) -> Plan:
    return plan_for(STACKS[stack].function, load_profiles()[STACKS[stack].profile], period_ms, [DEFAULT_SLICE])


def _f1ap_id(ue: str) -> int:
    return int(ue) if ue.isdecimal() and int(ue) <= MAX_INTEGER else zlib.crc32(ue.encode())


def _wrap(message: bytes, time: float, instance_id: int, function_id: int = 2) -> bytes:
    return encode_envelope(Envelope(encode_header(time), message, SUBMGR_REQUESTOR_ID, instance_id, function_id))
