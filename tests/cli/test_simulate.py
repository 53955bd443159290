import pandas as pd
import pytest
from typer.testing import CliRunner

from xapp.cli import app
from xapp.errors import InputError
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Scenario
from xapp.sim.stacks import STACKS


def table(folder, *words, name="out.csv"):
    CliRunner().invoke(app, ["simulate", *map(str, words), "--out", str(folder / name)], catch_exceptions=False)
    return pd.read_parquet(folder / name) if name.endswith(".parquet") else pd.read_csv(folder / name)


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
def test_a_scenario_file_becomes_a_labelled_table(tmp_path, name):
    (tmp_path / "s.yaml").write_text("seed: 4\nues: 2\nduration_s: 30\njammers:\n  - {start_s: 20, link: uplink}\n")
    rows = table(tmp_path, tmp_path / "s.yaml", name=name)
    expected = simulate(Scenario(seed=4, ues=2, duration_s=30, jammers=(Jammer(start_s=20, link="uplink"),)))
    assert rows.pusch_snr.to_numpy() == pytest.approx(expected.reports.column("pusch_snr"))
    assert list(rows.jammed) == [0] * 40 + [1] * 20
    assert set(rows.jammer.dropna()) == {"uplink"}


def test_flags_set_the_stack_period_ues_and_runs(tmp_path):
    rows = table(tmp_path, "none", "--kpis", "oai_kpm", "--period", 2, "--ues", 3, "--runs", 2, "--seed", 7)
    assert set(rows) == {"run", "time", "cell", "ue", "rat", "jammed", "jammer", *STACKS["oai_kpm"]}
    assert rows.groupby("run").ue.nunique().to_dict() == {"none-7": 3, "none-8": 3}
    assert set(rows.groupby(["run", "ue"]).time.diff().dropna()) == {2}


def test_table_i_has_the_papers_thirteen_jammers(tmp_path):
    assert table(tmp_path, "table-i", "--period", 1).jammer.nunique() == 13


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("jammers: [{start_s: 5, powr_db: 3}]", r"jammers\.0\.powr_db: Extra inputs"),
        ("ues: [{speed_m_s: -1}]", r"speed_m_s: Input should be greater"),
        ("ues: [", "not valid YAML"),
        ("jammers: []\njammers: []", "line 2: `jammers` appears twice"),
        ("", "valid dictionary"),
        ("{ues: 1000, duration_s: 3000000}", "more than the limit"),
    ],
)
def test_a_bad_scenario_is_named_and_nothing_is_written(tmp_path, text, complaint):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        table(tmp_path, tmp_path / "s.yaml")
    assert not (tmp_path / "out.csv").exists()


def test_an_unknown_name_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match="is no file, and none of uplink_jamming"):
        table(tmp_path, "uplink")
