import csv
import json
import shutil
import socket
import subprocess
import sys

import httpx
import pytest

from tests.redis_server import RedisServer
from tests.service.xapp_process import Radio, Xapp
from tests.waiting import eventually
from xapp.service.placement import rendezvous

CELLS = [f"gnb-{number}" for number in range(6)]


def publish(folder, version, controls):
    """As the kubelet updates a ConfigMap: a new folder, and one link swapped."""
    (folder / version).mkdir(parents=True)
    (folder / version / "config-file.json").write_text(json.dumps({"name": "jamwatch", "controls": controls}))
    (folder / "..next").symlink_to(version)
    (folder / "..next").replace(folder / "..data")
    if not (folder / "config-file.json").is_symlink():
        (folder / "config-file.json").symlink_to("..data/config-file.json")


def test_each_change_of_the_configmap_is_taken_and_a_bad_one_is_not(tmp_path, calibrated):
    def ask(question):
        try:
            return question()
        except httpx.HTTPError:
            return None  # between the two configurations

    def budget():
        return xapp.get("/v1/policies")["items"][0]["policy"]["false_alarms_per_week"]

    mounted = tmp_path / "config"
    publish(mounted, "..1", {})
    xapp = Xapp(tmp_path, calibrated, XAPP_DESCRIPTOR_PATH=str(mounted), JAMWATCH_API_PORT="1")
    with xapp, Radio(CELLS[:1], lambda _: xapp.rmr_port) as radio:
        xapp.hear(60)
        radio.jam("gnb-0")
        (incident,) = eventually(xapp.incidents)
        for version in (2, 3):
            publish(mounted, f"..{version}", {"detect": {"false_alarms_per_week": version}})
            eventually(lambda version=version: ask(budget) == version)
        publish(mounted, "..4", {"detect": {"false_alarms": 4}})
        assert "false_alarms is not a setting" in eventually(lambda: xapp.part("config")["problem"])
        publish(mounted, "..5", {"api": {"tls_cert": "/absent", "tls_key": "/absent"}})
        eventually(lambda: "tls_cert" in (ask(lambda: xapp.part("config")["problem"]) or ""))
        xapp.hear(20)
        assert budget() == 3 and [found["id"] for found in xapp.incidents()] == [incident["id"]]
        assert xapp.terminate() == 0
    logged = xapp.logged()
    assert all(list(line) == ["ts", "crit", "id", "mdc", "msg"] for line in logged)
    assert any("JAMWATCH_API_PORT" in line["msg"] for line in logged)
    assert [line["crit"] for line in logged if line["mdc"].get("incident") == incident["id"]][0] == "WARNING"  # noqa: RUF015


def test_an_operator_downloads_replays_and_labels_an_incident_and_reloads_the_model(tmp_path, calibrated):
    shutil.copytree(calibrated.removeprefix("model="), tmp_path / "model")
    xapp = Xapp(tmp_path, f"model={tmp_path / 'model'}")
    with xapp, Radio(CELLS[:1], lambda _: xapp.rmr_port) as radio:
        xapp.hear(100)
        version = xapp.get("/v1/status")["model"]
        assert xapp.api.post("/v1/model/reload").is_success
        (tmp_path / "model" / "site.npz").rename(tmp_path / "site.npz")
        assert xapp.api.post("/v1/model/reload").is_client_error and xapp.get("/v1/status")["model"] == version
        (tmp_path / "site.npz").rename(tmp_path / "model" / "site.npz")

        radio.jam("gnb-0")
        (incident,) = eventually(xapp.incidents)
        path = f"/v1/incidents/{incident['id']}"
        (tmp_path / "evidence.zip").write_bytes(xapp.api.get(f"{path}/evidence").raise_for_status().content)
        xapp.api.patch(path, json={"verdict": "true"}).raise_for_status()
        rows = list(csv.DictReader(xapp.api.get("/v1/labels.csv").text.splitlines()))
        assert xapp.api.post(f"{path}/close", json={"note": "Found it."}).json()["history"][-1]["note"] == "Found it."
    jammed = [float(row["time"]) for row in rows if row["jammed"] == "1"]
    clean = [float(row["time"]) for row in rows if row["jammed"] == "0"]
    assert max(clean) < incident["onset_at"] <= min(jammed) + 1e-3 and {row["run"] for row in rows} == {incident["id"]}
    replayed = jamwatch("detect", "--json", tmp_path / "evidence.zip", "--model", tmp_path / "model").stdout
    found = [line for line in map(json.loads, replayed.splitlines()) if line["kind"] == "jamming"]
    assert [line["opened_at"] for line in found] == [pytest.approx(incident["opened_at"], abs=1)]


def jamwatch(*arguments):
    return subprocess.run([sys.executable, "-m", "xapp", *arguments], capture_output=True, text=True, timeout=300)


def test_a_port_in_use_is_named_without_a_traceback(tmp_path):
    local = [
        "ric.platform=static",
        "ric.rmr.route_port=null",
        "ric.rmr.port=0",
        "ric.rmr.bind=127.0.0.1",
        "store.redis.enabled=no",
    ]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = jamwatch("run", f"--port={port}", f"--state={tmp_path}", *(f"--set={setting}" for setting in local))
    assert result.returncode == 2 and "api.port" in result.stderr and "Traceback" not in result.stderr


def test_two_shards_answer_for_all_cells_and_a_baseline_follows_its_node(tmp_path, calibrated):
    with RedisServer(tmp_path) as redis:
        shared = ["store.redis.host=127.0.0.1", f"store.redis.port={redis.port}"]
        first, second = (Xapp(tmp_path / str(n), calibrated, *shared, "shards=2", f"shard={n}") for n in range(2))
        alone = Xapp(tmp_path / "alone", *shared)
        ports = [first.rmr_port, second.rmr_port]
        theirs = [cell for cell in CELLS if rendezvous(cell, 2) == 1]
        with Radio(CELLS, lambda cell: ports[rendezvous(cell, 2)]) as radio:
            with first, second:
                eventually(lambda: sorted(first.cells()) == sorted(second.cells()) == CELLS, 300)
                assert first.part("detection")["counters"]["cells"] == len(CELLS) - len(theirs) > 0
                second.hear(60 * len(theirs))
                radio.jam(theirs[0])
                (incident,) = eventually(first.incidents)
                eventually(lambda: first.cells()[theirs[0]]["state"] == "jamming")
                assert first.get(f"/v1/cells/{theirs[0]}/explanation")["jamming_probability"] > 0.5
                first.api.patch(f"/v1/incidents/{incident['id']}", json={"acknowledged": True}).raise_for_status()
                eventually(lambda: second.incidents()[0]["acknowledged_at"])
                assert "shard 1" in first.api.post(f"/v1/cells/{theirs[0]}/baseline/accept").text
                assert first.terminate() == second.terminate() == 0
            ports[:] = [alone.rmr_port] * 2
            with alone:
                alone.hear(100)
                assert [status["learned"] for status in alone.cells().values()] == [1] * len(CELLS)
                assert [(found["id"], found["closed_at"]) for found in alone.incidents()] == [(incident["id"], None)]
