"""Arrays of KPM measurements to arrays of KPIs, by a profile's rules."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xapp.e2.columns import Column
from xapp.e2.layout import Layout
from xapp.kpi import COLUMN, KPIS
from xapp.sources.kpm_profile import Profile, Rule

_TOTAL_LABELS = ((), (("avg", "true"),), (("sUM", "true"),))

Values = NDArray[np.float64]


class _Quotient(NamedTuple):
    """A KPI that is one weighted sum of measurements over another: a share, or the mean of a distribution."""

    kpi: int
    rule: Rule
    places: list[int]
    weights: Values  # places x (numerator, denominator)


class Conversion:
    """The rules of one profile, compiled for one list of measurements."""

    def __init__(self, profile: Profile, layout: Layout) -> None:
        columns = layout.columns or ()
        self._period_s = layout.period_ms / 1000 if layout.period_ms else None
        self._by_name: dict[str, list[tuple[int, Column]]] = {}
        for place, column in enumerate(columns):
            self._by_name.setdefault(column.name, []).append((place, column))
        # A plain KPI is one measurement times a scale. A KPI that is absent has the scale NaN.
        self._source = np.zeros(len(KPIS), np.intp)
        self._scale = np.full(len(KPIS), np.nan)
        self._offset = np.zeros(len(KPIS))
        self._zero_is_missing: list[int] = []
        self._quotients: list[_Quotient] = []
        self.running_totals: list[int] = []
        self.kpis = frozenset(kpi for kpi, rules in profile.rules() if any(self._add(kpi, rule) for rule in rules))
        self.connected_ues = self._place(profile.connected_ues)

    def __call__(self, values: Values) -> Values:
        with np.errstate(all="ignore"):
            kpis = values.take(self._source, axis=1)
            for kpi in self._zero_is_missing:
                kpis[kpis[:, kpi] == 0, kpi] = np.nan
            kpis *= self._scale
            kpis += self._offset
            for kpi, rule, places, weights in self._quotients:
                counts = values[:, places]
                if rule.bins:
                    counts[np.isnan(counts)] = 0  # a bin that the node does not have
                numerator, denominator = (counts @ weights).T
                kpis[:, kpi] = np.where(denominator > 0, numerator / denominator * rule.scale + rule.offset, np.nan)
        return kpis

    def _add(self, kpi: str, rule: Rule) -> bool:
        """Compile the rule if its measurements are here."""
        column = COLUMN[kpi]
        place, over = self._place(rule.measurement), self._place(rule.over)
        if rule.bins:
            label = rule.bins.value_label
            indexes = {place: dict(found.label).get(label) for place, found in self._by_name.get(rule.measurement, ())}
            bins = {place: index for place, index in indexes.items() if index in rule.bins.axes[label]}
            places = list(bins)
            if not places:
                return False
            self._quotients.append(_Quotient(column, rule, places, np.array([(bins[at], 1) for at in places], float)))
        elif place is None or (rule.over and over is None) or (rule.per_second and not self._period_s):
            return False
        elif over is not None:
            places = [place, over]
            self._quotients.append(_Quotient(column, rule, places, np.eye(2)))
        else:
            places = [place]
            self._source[column], self._offset[column] = place, rule.offset
            self._scale[column] = rule.scale / self._period_s if rule.per_second and self._period_s else rule.scale
            if rule.zero_is_missing:
                self._zero_is_missing.append(column)
        if rule.running_total:
            self.running_totals += places
        return True

    def _place(self, name: str | None) -> int | None:
        """Where a measurement's total is. One split by slice or QoS counts only if it has a single part."""
        found = self._by_name.get(name or "", [])
        totals = [place for place, column in found if column.label in _TOTAL_LABELS]
        if totals:
            return totals[0]
        is_single_part = len(found) == 1 and not {"min", "max"} & dict(found[0][1].label).keys()
        return found[0][0] if is_single_part else None


@lru_cache(maxsize=256)
def conversion_for(profile: Profile, layout: Layout) -> Conversion:
    return Conversion(profile, layout)
