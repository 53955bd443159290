"""What to ask a node for: the measurements that it offers and that we can use, and nothing else.

An unknown name makes srsRAN refuse the whole subscription and stops OAI's gNB.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from xapp.e2.actions import CELL_STYLE, UE_STYLE, Action
from xapp.e2.columns import Column
from xapp.e2.function import KpmFunction
from xapp.errors import InputError
from xapp.kpi import COLUMN, KPIS
from xapp.sources.kpm_profile import Profile, Rule

# submgr copies an action definition into a buffer of this size without checking its length.
MAX_ACTION_BYTES = 1024
LONGEST_SLICE_ID = bytes(4)


@dataclass(frozen=True)
class Plan:
    profile: Profile
    actions: tuple[Action, ...]  # each a subscription of its own: submgr cannot recognise a repeat of one with two
    kpis: frozenset[str]


def plan_for(function: KpmFunction, profile: Profile, period_ms: int, slices: Sequence[bytes]) -> Plan:
    period_ms = max(period_ms, profile.shortest_period_ms)
    ue_columns: tuple[Column, ...] = ()
    ue_kpis = set()
    for kpi, rule in _usable(profile, function.styles.get(UE_STYLE, ())).items():
        wider = _joined([ue_columns, rule.columns()])
        if _fits(Action(wider, period_ms, LONGEST_SLICE_ID)):
            ue_columns = wider
            ue_kpis.add(kpi)

    cell_offer = function.styles.get(CELL_STYLE, ())
    cell_rules = {kpi: rule for kpi, rule in _usable(profile, cell_offer).items() if not (rule.bins and kpi in ue_kpis)}
    cell_columns = _joined(rule.columns() for rule in sorted(cell_rules.values(), key=lambda rule: bool(rule.bins)))
    if profile.connected_ues and profile.connected_ues in cell_offer:
        cell_columns = (Column(profile.connected_ues), *cell_columns)
    if not cell_columns and profile.heartbeat and profile.heartbeat.measurement in cell_offer:
        cell_columns = profile.heartbeat.columns()

    kpis = frozenset(ue_kpis | cell_rules.keys())
    if all(KPIS[COLUMN[kpi]].layer == "PDCP" for kpi in kpis):
        raise InputError("it offers no measurement of the radio link in KPM style 1 or 4, as is usual for a CU")
    slices = slices if profile.filters_by_slice else slices[:1]
    per_ue = [Action(ue_columns, period_ms, slice_id) for slice_id in slices] if ue_columns else []
    return Plan(profile, (*per_ue, *_cell_actions(cell_columns, period_ms)), kpis)


def _usable(profile: Profile, offer: Collection[str]) -> dict[str, Rule]:
    usable = {kpi: [rule for rule in rules if set(rule.names) <= set(offer)] for kpi, rules in profile.rules()}
    return {kpi: rules[0] for kpi, rules in usable.items() if rules}


def _joined(groups: Iterable[tuple[Column, ...]]) -> tuple[Column, ...]:
    return tuple(dict.fromkeys(column for group in groups for column in group))


def _fits(action: Action) -> bool:
    return len(action.definition()) <= MAX_ACTION_BYTES


def _cell_actions(columns: tuple[Column, ...], period_ms: int) -> list[Action]:
    """The cell's measurements in halves, and halves of those, until each part fits."""
    if not columns:
        return []
    if _fits(action := Action(columns, period_ms)):
        return [action]
    middle = len(columns) // 2
    return _cell_actions(columns[:middle], period_ms) + _cell_actions(columns[middle:], period_ms)
