import pytest
from typer.testing import CliRunner

from tests.explain.stories import edited
from xapp.cli import app
from xapp.cli.network import network
from xapp.errors import InputError
from xapp.explain.network import Network


def test_checking_an_edit_writes_its_table(tmp_path, capsys):
    files = edited("congestion: [0, 1]", "congestion: [0.1, 0.9]")
    (tmp_path / "network.yaml").write_bytes(files["network.yaml"])
    network(tmp_path / "network.yaml")
    assert "every check holds" in capsys.readouterr().out
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == Network.from_files(files).to_files()


def test_a_bad_edit_leaves_the_table_alone(tmp_path):
    for name, data in edited("prior: 0.8", "prior: 0.1").items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match="priors add up"):
        network(tmp_path / "network.yaml")
    assert (tmp_path / "network.npz").read_bytes() == Network.default().to_files()["network.npz"]


def test_an_error_names_the_file_that_was_checked(tmp_path):
    (tmp_path / "draft.yaml").write_text("")
    with pytest.raises(InputError, match=r"draft\.yaml: expected the sections"):
        network(tmp_path / "draft.yaml")


def test_calibrating_again_keeps_an_edited_network(tmp_path):
    clean, site = tmp_path / "clean.csv", tmp_path / "site"
    clean.write_text("time,cqi\n" + "".join(f"{1_750_000_000 + second},14\n" for second in range(30)))
    calibrate = ["calibrate", str(clean), "--out", str(site)]
    assert CliRunner().invoke(app, calibrate).exit_code == 0
    text = edited("label: Congestion", "label: Busy hour")["network.yaml"]
    (site / "network.yaml").write_bytes(text)
    assert CliRunner().invoke(app, calibrate).exit_code == 0
    assert (site / "network.yaml").read_bytes() == text
