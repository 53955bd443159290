"""The API on the whole running service, fed by the simulator through POST /v1/reports."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis.strategies import booleans, one_of
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.hand_clock import HandClock
from tests.waiting import eventually
from xapp.api import pacing
from xapp.config import Settings
from xapp.ric.a1.policy import Policy
from xapp.service.assembly import running
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Scenario
from xapp.sources.feeds.base import COUNTERS as FEED_COUNTERS
from xapp.sources.tidy import tidy_csv
from xapp.store.model_dir import load_model, save_model

MONITORING = Path(__file__).parents[2] / "monitoring"
CELL = "=cmd()/<script>"
POLICY = "=sum()<script>"
RECORDED_S = 150
COMPILING_S = 240
EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", 20))


CLOCK = HandClock()


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    save_model(load_model(None), folder / "model")
    chosen = Settings(
        model=folder / "model",
        api={"host": "127.0.0.1", "port": 0},
        ric={"platform": "static", "rmr": {"bind": "127.0.0.1", "port": 0, "route_port": None}},
        store={"folder": folder / "state", "redis": {"enabled": False}},
    )
    with running(chosen, CLOCK) as started:
        yield started


@pytest.fixture(scope="module")
def live(service):
    with httpx.Client(base_url=service.api.url, timeout=120, trust_env=False, verify=False) as client:
        yield client


@pytest.fixture(scope="module")
def recording(service):
    start = service.hub.now() - RECORDED_S
    jammer = Jammer(start_s=RECORDED_S - 30, link="uplink")
    reports = simulate(Scenario(cell="x", start_time=start, duration_s=RECORDED_S + 2, jammers=(jammer,))).reports
    reports.cell[:] = CELL
    return reports


@pytest.fixture(scope="module")
def jammed(live, recording):
    reports = recording[recording.time < CLOCK.time]
    assert live.post("/v1/reports", content=tidy_csv(reports)).json()["rows"] == len(reports)
    return eventually(lambda: live.get("/v1/incidents?kind=jamming").json()["items"], COMPILING_S)[0]


def test_every_page_shows_the_running_service(live, jammed):
    for path in ("/", f"/cell?name={CELL}", f"/incident?id={jammed['id']}", "/incidents", "/policies", "/system"):
        reply = live.get(path)
        assert reply.status_code == 200 and "<script>" not in reply.text, path
    assert 'aria-label="PUSCH SNR over time"' in live.get(f"/v1/incidents/{jammed['id']}/report").text
    assert "No watchdog" in live.get("/spectrum").text


def test_evidence_and_labels_can_be_downloaded(live, jammed):
    archive = zipfile.ZipFile(io.BytesIO(live.get(f"/v1/incidents/{jammed['id']}/evidence").content))
    assert json.loads(archive.read("incident.json"))["model"] == live.get("/v1/model").json()["version"]
    live.patch(f"/v1/incidents/{jammed['id']}", json={"verdict": "true"})
    rows = list(csv.DictReader(io.StringIO(live.get("/v1/labels.csv").text)))
    assert {float(row["jammed"]) for row in rows if row["jammed"]} == {0, 1}
    assert not any(value.startswith("=") for row in rows for value in row.values())


def test_a_policy_report_in_three_forms_keeps_names_as_text(live, service, recording, jammed):
    [a1] = [part for part in service.parts if part.name == "a1"]
    a1.enforcement.apply(POLICY, Policy(scope={"cells": [CELL]}, min_duration_s=5))
    covered = {"default": [CELL], POLICY: [CELL]}
    eventually(lambda: {item["id"]: item["cells"] for item in live.get("/v1/policies").json()["items"]} == covered)
    a1.enforcement.refresh()
    CLOCK.time += 2
    live.post("/v1/reports", content=tidy_csv(recording[recording.time >= CLOCK.time - 2]))
    eventually(lambda: live.get(f"/v1/incidents/{jammed['id']}").json()["last_bad_at"] > CLOCK.time - 2)
    address = f"/v1/policies/{POLICY}/report?timezone=Asia/Tokyo"
    report = live.get(address).json()
    assert report["end"].endswith("+09:00")
    assert [incident["id"] for incident in report["incidents"]] == [jammed["id"]]
    for page in (live.get(f"{address}&format=html").text, live.get(f"/policies?policy={POLICY}").text):
        assert "&lt;script&gt;" in page and "<script>" not in page
    values = [value for row in csv.reader(io.StringIO(live.get(f"{address}&format=csv").text)) for value in row]
    assert any(POLICY in value for value in values) and not any(value.startswith("=") for value in values)
    assert live.get("/v1/policies/none/report").json()["error"]["field"] == "policy"


def test_what_if(live):
    answer = live.post("/v1/explain", json={"interventions": {"cause": "uplink_jamming"}}).json()
    assert answer["nodes"]["uplink_snr"]["normal"] < 0.5
    [example] = live.get("/openapi.json").json()["components"]["schemas"]["Question"]["examples"]
    assert "uplink" in live.post("/v1/explain", json=example).json()["causes"][0]["name"]


def test_a_bad_model_is_refused_and_the_old_one_goes_on(live, service):
    before = live.get("/v1/model").json()
    manifest = service.settings.model / "manifest.json"
    good = manifest.read_bytes()
    manifest.write_text("{")
    assert "manifest.json" in live.post("/v1/model/reload").json()["error"]["message"]
    assert live.get("/v1/model").json() == before
    manifest.write_bytes(good)
    assert live.post("/v1/model/reload").json() == before


def test_the_rules_and_the_grafana_dashboard_name_real_metrics(live):
    served = set(re.findall(r"^\w+", live.get("/metrics").text, re.MULTILINE))
    used = set(re.findall(r"\bjamwatch_\w+", "".join(file.read_text() for file in MONITORING.iterdir())))
    served |= {f"jamwatch_feeds_{name}_total" for name in FEED_COUNTERS}  # there is no feed here
    assert used - served <= {"jamwatch_cell_trouble"}  # which has a series only while a cell is in trouble


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
def test_prometheus_accepts_the_metrics_and_the_rules(live):
    subprocess.run(["promtool", "check", "metrics"], input=live.get("/metrics").content, check=True)
    subprocess.run(["promtool", "test", "rules", MONITORING / "alerts_test.yaml"], check=True)


def test_a_planned_change_is_accepted_and_rolled_back(live, jammed):
    assert "nothing to roll back" in live.post(f"/v1/cells/{CELL}/baseline/rollback").json()["error"]["message"]
    assert live.post(f"/v1/cells/{CELL}/baseline/accept").status_code == 204
    assert live.get(f"/v1/incidents/{jammed['id']}").json()["closed_at"] is not None
    assert live.post(f"/v1/cells/{CELL}/baseline/rollback").status_code == 204


def test_schemathesis_finds_no_fault(live, service, jammed, monkeypatch):
    """Half of the generated requests name things that exist, so that they get past the 404."""
    monkeypatch.setattr(pacing, "SHARE", 1)
    contract = schemathesis.openapi.from_dict(live.get("/openapi.json").json()).exclude(path="/v1/events")
    real_names = {"id": jammed["id"], "cell": CELL, "policy": "default"}
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    operations = [result.ok() for result in contract.get_all_operations()]
    assert len(operations) >= 25

    def try_operation(operation):
        modes = [GenerationMode.POSITIVE]
        if operation.query or operation.body:
            modes.append(GenerationMode.NEGATIVE)

        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
        @given(one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), booleans())
        def holds(case, use_real_names):
            if use_real_names:
                case.path_parameters |= {key: real_names[key] for key in real_names.keys() & case.path_parameters}
            case.validate_response(case.call(base_url=service.api.url, timeout=120), checks=checks)

        holds()

    for operation in operations:
        try_operation(operation)
