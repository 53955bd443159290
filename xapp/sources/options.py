"""How to read a file, where the file does not say."""

from dataclasses import dataclass
from pathlib import Path

FORMATS = {
    "tidy": "the tidy KPI table, as CSV or Parquet",
    "srsran-json": "srsRAN Project or OCUDU JSON metrics",
    "srsran-console": "the console trace of an srsRAN gNB or eNB",
    "srsran4g-json": "the JSON report of an srsRAN 4G eNB",
    "srsue-console": "the console trace of srsUE",
    "amarisoft-json": "Amarisoft ue_get replies",
    "amarisoft-csv": "Amarisoft ue_get replies, flattened into a table",
    "amarisoft-console": "Amarisoft's console trace",
    "oai-stats": "copies of OAI's nrMAC_stats.log one after another, or the gNB's console",
    "flexric-csv": "FlexRIC's KPM table",
    "recording": "what jamwatch recorded, or an incident's evidence",
}
ASSUMED_PERIOD_S = 1.0


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None  # one of FORMATS; None recognises it
    column_map: Path | None = None
    labels: Path | None = None  # a table of jammed intervals
    period_s: float | None = None
    time_format: str | None = None  # as for strptime
    timezone: str = "UTC"  # of dates that name none
    decimal: str | None = None  # "." or ","; None tells from the numbers
    join: bool = False  # the files are pieces of one recording
