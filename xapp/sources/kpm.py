"""One E2 node's RIC Indications, turned into reports. No I/O and no clock.

A node sends its UEs in one stream (KPM style 4) and the cell in one or more others (style 1). With no UE, the first
falls silent, so the cell's stream is what tells an empty cell from a dead node:

    the UEs' stream   the cell's message            becomes
    never expected    any                           a row about the whole cell, with its values
    flowing           any                           a row beside the next UEs, of the KPIs that they lack
    silent            shows throughput              nothing: UEs are there, so their stream is broken
    silent            shows none                    a heartbeat

Reports carry the time of receipt. The node's own time stamp is never read.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from xapp.e2.actions import Action
from xapp.e2.envelope import decode_envelope
from xapp.e2.errors import DecodeError, Refusal
from xapp.e2.layout import Layout, layout_of
from xapp.e2.message import Block, MessageDecoder
from xapp.kpi import COLUMN, WHOLE_CELL, Rat, Reports, drop_impossible
from xapp.sources.kpm_conversion import Conversion, Values, conversion_for
from xapp.sources.kpm_profile import DEFAULT_PROFILE, Profile, recognise

DEFAULT_PERIOD_MS = 1000
FRESH_PERIODS = 1.5
GAP_PERIODS = 2.5
REPORTS_BEFORE_ADVICE = 10
MAX_STREAMS = 16
SMALLEST_STEP_S = 1e-6
_BITRATES = slice(COLUMN["dl_bitrate"], COLUMN["ul_bitrate"] + 1)
_PRB_USE = slice(COLUMN["dl_prb_use"], COLUMN["ul_prb_use"] + 1)


class KpmNode:
    """Give either the node's profile, or all profiles so that it is recognised by what it sends."""

    def __init__(self, name: str, profile: Profile | Mapping[str, Profile], actions: tuple[Action, ...] = ()) -> None:
        self.name, self.actions = name, actions
        self.profile = profile if isinstance(profile, Profile) else profile[DEFAULT_PROFILE]
        self._choices: Mapping[str, Profile] | None = None if isinstance(profile, Profile) else profile
        self.ues_subscribed = True  # while it is not, silent UEs prove nothing
        self.ues_unreported = False  # the cell carries traffic, yet no UE is reported
        self.kpis: frozenset[str] = frozenset()
        self.impossible_values = 0
        self._rat = Rat.NR if "gnb" in name else Rat.LTE if "enb" in name else Rat.UNKNOWN
        self._decoder = MessageDecoder()
        self._expects_ues = any(action.per_ue for action in actions)
        self._ue_kpis: frozenset[str] = frozenset()
        self._ue_subscriptions: deque[int] = deque(maxlen=MAX_STREAMS)
        self._unrecognised: deque[Layout] = deque(maxlen=MAX_STREAMS)
        self._ues_due_from = self._cell_heard_at = self._reported_at = -math.inf
        self._ue_interval_s = 0.0
        self._cell_parts: dict[Layout, tuple[float, Values]] = {}
        self._cell_row: Values | None = None
        self._totals: dict[Layout, dict[str | None, Values]] = {}
        self._has_had_throughput = False
        self._active_without_throughput = self._connected_without_reports = 0

    def read(
        self, pdu: bytes, now: float, action: Action | None = None, unconfirmed: Sequence[Action] = ()
    ) -> Reports | None:
        """`action` is what the indication's subscription asked for. While that is not known yet, `unconfirmed` lists
        what we have asked of the node, and an indication that answers none of it is another xApp's."""
        try:
            envelope = decode_envelope(pdu)
            blocks = [_named(block, action) for block in self._decoder.decode(envelope.message)]
        except DecodeError:
            if not (unconfirmed or (action and not action.per_ue)):
                self._ues_due_from = now  # it may have held the UEs
            raise
        layout = blocks[0].layout
        if unconfirmed and not any(_answers(layout, asked) for asked in unconfirmed):
            return None
        if self._choices and layout not in self._unrecognised:
            self._recognise(self._choices, layout)
        per_ue = [block for block in blocks if block.ues[0] is not None]
        reports = self._read_ues(per_ue, now, envelope.instance_id) if per_ue else self._read_cell(blocks[-1], now)
        if reports is not None:
            self._reported_at = now
        return reports

    def advice(self) -> str | None:
        """A fault in the node's set-up that its reports give away."""
        if self._active_without_throughput >= REPORTS_BEFORE_ADVICE and not self._has_had_throughput:
            remedy = f"set {self.profile.throughput_needs} in the gNB" if self.profile.throughput_needs else None
            return f"its throughput has never been above 0 although the cell is in use: {remedy or 'check its metrics'}"
        if self._connected_without_reports >= REPORTS_BEFORE_ADVICE:
            return "UEs are connected but none is reported: check that ric.slices lists their slice (SST and SD)"
        return None

    def _recognise(self, profiles: Mapping[str, Profile], layout: Layout) -> None:
        self._unrecognised.append(layout)
        found = recognise(profiles, {column.name for column in layout.columns or ()}, is_whole_offer=False)
        if found is not profiles[DEFAULT_PROFILE]:
            self.profile, self._choices = found, None

    def _read_ues(self, blocks: list[Block], now: float, subscription: int) -> Reports | None:
        batches = []
        for block in blocks:
            conversion = conversion_for(self.profile, block.layout)
            if conversion.kpis:
                if not conversion.kpis <= self._ue_kpis:
                    self._ue_kpis |= conversion.kpis
                    self.kpis |= conversion.kpis
                values = self._convert(conversion, self._per_period(conversion, block))
                batches.append(self._rows(now - block.age * _period_s(block.layout), block.ues, values))
        if not batches:
            return None
        self._expects_ues, self._ues_due_from, self._ue_interval_s = True, now, _interval_s(blocks[0])
        self.ues_unreported, self._connected_without_reports = False, 0
        if self.profile.discard_first_report and subscription not in self._ue_subscriptions:
            self._ue_subscriptions.append(subscription)
            return None
        if self._cell_row is not None:
            batches.append(self._whole_cell(now, self._cell_row))
            self._cell_row = None
        reports = batches[0] if len(batches) == 1 else Reports.join(batches)
        if len(blocks) > 1 or blocks[0].age.any():
            # Earlier periods of this message must not reach back before the last one.
            np.maximum(reports.time, min(self._reported_at + SMALLEST_STEP_S, now), out=reports.time)
            reports = reports[np.argsort(reports.time, kind="stable")]
        return reports

    def _read_cell(self, block: Block, now: float) -> Reports | None:
        period_s = _interval_s(block)
        if now - self._cell_heard_at > GAP_PERIODS * period_s or not self.ues_subscribed:
            self._ues_due_from = now  # after a break, the UEs' stream gets its turn first
        self._cell_heard_at = now
        whole = self._gather(block, now, period_s)
        if whole is None:
            return None
        conversion, measured = whole
        values = self._convert(conversion, measured)
        if not self._expects_ues:
            self.kpis |= conversion.kpis
            return self._whole_cell(now, values)
        if now - self._ues_due_from <= FRESH_PERIODS * max(period_s, self._ue_interval_s):
            if self._ue_kpis and (own_kpis := conversion.kpis - self._ue_kpis):
                self.kpis |= own_kpis
                values[:, [COLUMN[kpi] for kpi in self._ue_kpis]] = np.nan
                self._cell_row = None if np.isnan(values).all() else values
            return None
        self._cell_row = None
        self.ues_unreported = bool((values[:, _BITRATES] > 0).any())
        connected = conversion.connected_ues is not None and measured[0, conversion.connected_ues] > 0
        self._connected_without_reports = self._connected_without_reports + 1 if connected or self.ues_unreported else 0
        return None if self.ues_unreported else self._whole_cell(now, np.full_like(values, np.nan))

    def _gather(self, block: Block, now: float, period_s: float) -> tuple[Conversion, Values] | None:
        """Join the newest values of the cell's streams, once a period: when the first of them arrives."""
        values = self._per_period(conversion_for(self.profile, block.layout), block)[-1:]
        self._cell_parts[block.layout] = now, values
        fresh = [
            (layout, part) for layout, part in self._cell_parts.items() if now - part[0] <= FRESH_PERIODS * period_s
        ]
        self._cell_parts = dict(fresh[-MAX_STREAMS:])
        if block.layout is not next(iter(self._cell_parts)):
            return None
        if len(self._cell_parts) == 1:
            return conversion_for(self.profile, block.layout), values
        columns = tuple(column for layout in self._cell_parts for column in layout.columns or ())
        joined = np.hstack([part for _, part in self._cell_parts.values()])
        return conversion_for(self.profile, layout_of(columns, block.layout.period_ms)), joined

    def _per_period(self, conversion: Conversion, block: Block) -> Values:
        """Replace running totals with their growth. The first report, and one after a reset, tell nothing."""
        places = conversion.running_totals
        if not places:
            return block.values
        before, latest = self._totals.pop(block.layout, {}), dict[str | None, Values]()
        values = block.values.copy()
        for row, ue in zip(values, block.ues, strict=True):
            totals = row[places]
            growth = totals - latest.get(ue, before.get(ue, np.nan))
            row[places] = np.nan if (growth < 0).any() else growth
            latest[ue] = totals
        self._totals = dict([*self._totals.items()][-MAX_STREAMS:]) | {block.layout: latest}
        return values

    def _convert(self, conversion: Conversion, measured: Values) -> Values:
        values = conversion(measured)
        self.impossible_values += sum(drop_impossible(values).tolist())
        if not self._has_had_throughput:
            self._has_had_throughput = bool((values[:, _BITRATES] > 0).any())
            self._active_without_throughput += bool(
                (values[:, _PRB_USE] > 0).any() and (values[:, _BITRATES] == 0).any()
            )
        return values

    def _whole_cell(self, now: float, values: Values) -> Reports:
        return self._rows(np.array([now]), np.array([WHOLE_CELL], object), values)

    def _rows(self, time: Values, ues: NDArray[np.object_], values: Values) -> Reports:
        cell, rat = np.empty(len(ues), object), np.empty(len(ues), np.int8)
        cell.fill(self.name)
        rat.fill(self._rat.value)
        return Reports(time, cell, ues, rat, values)


def _answers(layout: Layout, action: Action) -> bool:
    return (layout.columns, layout.period_ms) == (action.columns, action.period_ms)


def _period_s(layout: Layout) -> float:
    return (layout.period_ms or DEFAULT_PERIOD_MS) / 1000


def _interval_s(block: Block) -> float:
    """The time between messages, each of which may hold several periods."""
    return _period_s(block.layout) * (block.age.item(0) + 1)


def _named(block: Block, action: Action | None) -> Block:
    """Complete a block from its subscription. Viavi sends no names, or empty ones, and keeps the order we asked for."""
    columns, period_ms = block.layout.columns, block.layout.period_ms
    if action and not (columns and columns[0].name and period_ms):
        columns = columns if columns and columns[0].name else action.columns
        block = block._replace(layout=layout_of(columns, period_ms or action.period_ms))
    if not (block.columns and block.columns[0].name):
        raise DecodeError(Refusal.UNNAMED, f"nothing names each of a record's {block.values.shape[1]} values")
    return block
