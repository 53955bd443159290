"""What every other package speaks: the KPIs, a batch of reports, and a watchdog's verdict."""

from xapp.kpi.reports import WHOLE_CELL, Rat, Reports
from xapp.kpi.verdict import SpectrumVerdict
from xapp.kpi.vocabulary import COLUMN, KPI_NAMES, KPIS, Kpi, drop_impossible

__all__ = ["COLUMN", "KPIS", "KPI_NAMES", "WHOLE_CELL", "Kpi", "Rat", "Reports", "SpectrumVerdict", "drop_impossible"]
