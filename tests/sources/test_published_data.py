"""Other people's recordings, as they published them."""

import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.sources.reading import read, reports_of
from xapp.kpi import KPI_NAMES

MAPS = Path(__file__).parents[2] / "docs" / "maps"
RUNS_COMPARED = 6


@pytest.mark.parametrize("folder", ["amarisoft-sarajevo", "formats", "msu-jammer"])
def test_the_stacks_own_files_need_no_flags(shared_data, folder):
    files = [
        path for path in (shared_data / "kpi/raw" / folder).rglob("*") if path.is_file() and path.name != "LICENSE"
    ]
    assert files
    for path in files:
        runs, notes = read(path)
        assert len(runs[""].reports) > 50, path
        assert "Damaged" not in notes, path


@pytest.mark.parametrize(
    ("name", "suffix", "column_map"),
    [
        ("stevens-radar", "_metrics.csv", MAPS / "stevens-radar.yaml"),
        ("tractor", ".csv", MAPS / "tractor.yaml"),
        ("ucc-drive", ".csv", MAPS / "ucc-drive.yaml"),
        ("powder-interferer", "/roughData/gNodeB_statistics.json.raw", None),
    ],
)
def test_raw_files_agree_with_their_tidy_form(shared_data, tmp_path, name, suffix, column_map):
    tidy = pd.read_csv(shared_data / f"kpi/tidy/{name}.csv.gz", dtype={"run": str})
    names, compared = [kpi for kpi in KPI_NAMES if kpi in tidy], 0
    first = 0 if column_map else 1  # JSON gives no period, and so no packet rate, until the second message
    runs = {f"/{run}{suffix}": rows[first:] for run, rows in tidy.groupby("run")}
    with tarfile.open(min((shared_data / "kpi/raw" / name).glob("*.tar.gz"))) as archive:
        for member in archive:
            expected = next((rows for ending, rows in runs.items() if member.name.endswith(ending)), None)
            if expected is None:
                continue
            (tmp_path / "raw").write_bytes(archive.extractfile(member).read())
            reports = reports_of(tmp_path / "raw", column_map=column_map)
            rows = np.searchsorted(reports.time, expected.time - 1e-3)
            actual = np.column_stack([reports.column(kpi)[rows] for kpi in names])
            np.testing.assert_allclose(reports.time[rows], expected.time, rtol=0, atol=1e-3)
            np.testing.assert_allclose(actual, expected[names], rtol=2e-3, atol=1e-3, err_msg=member.name)
            if (compared := compared + 1) == RUNS_COMPARED:
                break
    assert compared == RUNS_COMPARED
