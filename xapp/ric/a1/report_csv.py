"""A policy report as one table. The column `record` says what each row is, so that a spreadsheet can filter on it."""

import json
from collections.abc import Iterator
from typing import Any

from xapp.ric.a1.report import PolicyReport, Tally

COLUMNS = (
    *("record", "policy_id", "start", "end", "cell", "node"),
    *Tally.model_fields,
    *("id", "kind", "duration_s", "cause", "cause_probability", "verdict", "suppressed_by", "suppressed_for", "detail"),
)


def to_csv(report: PolicyReport) -> str:
    import pyarrow as pa  # 50 MB that a service whose users never ask for CSV need not hold

    from xapp.sources import table_writer

    rows = [row | {"policy_id": report.policy_id} for row in _rows(report.model_dump(mode="json"))]
    table = pa.table({column: [row.get(column) for row in rows] for column in COLUMNS})
    return table_writer.to_csv(table, header=True).decode()


def _rows(report: dict[str, Any]) -> Iterator[dict[str, Any]]:
    period = {"start": report["start"], "end": report["end"]}
    about = f"Time zone {report['timezone']}. Records are kept for {report['retention_days']:g} days."
    yield {"record": "total", **period, **report["totals"], "detail": about}
    for note in report["notes"]:
        yield {"record": "note", "detail": note}
    for stretch in report["enforcement"]:
        detail = json.dumps({name: stretch[name] for name in ("policy", "cells", "overridden")}, ensure_ascii=False)
        yield {"record": "enforcement", "start": stretch["start"], "end": stretch["end"], "detail": detail}
    for tally in report["cells"]:
        yield {"record": "cell", **period, **tally}
    for tally in report["days"]:
        yield {"record": "day", "start": tally["day"], **tally}
    for incident in report["incidents"]:
        times = {"start": incident["onset_at"], "end": incident["closed_at"]}
        yield {"record": "incident", **times, **incident, "detail": incident["summary"]}
