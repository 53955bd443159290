"""What a reader assumed, skipped or dropped, to be told once."""

from collections import Counter

from xapp.kpi import KPIS, Reports, drop_impossible
from xapp.sources.options import ASSUMED_PERIOD_S


class Notes:
    def __init__(self) -> None:
        self._remarks: dict[str, None] = {}
        self._counts: Counter[str] = Counter()

    def say(self, remark: str) -> None:
        self._remarks[remark] = None

    def count(self, what: str, how_many: int = 1) -> None:
        if how_many:
            self._counts[what] += int(how_many)

    def drop_impossible(self, reports: Reports) -> None:
        for kpi, dropped in zip(KPIS, drop_impossible(reports.values).tolist(), strict=True):
            if dropped:
                self.count(f"Values of {kpi.name} dropped as impossible (outside {kpi.low:g} to {kpi.high:g})", dropped)

    def period(self, given_s: float | None, why: str) -> float:
        if given_s is None:
            self.say(f"{why}: assumed a report every {ASSUMED_PERIOD_S:g} s. Set --period if that is wrong.")
        return given_s or ASSUMED_PERIOD_S

    def lines(self) -> list[str]:
        return [*self._remarks, *self.losses()]

    def losses(self) -> list[str]:
        return [f"{what}: {count:,}." for what, count in self._counts.items()]
