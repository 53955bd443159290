"""The doctor against real set-ups, and with them the whole live path of feeds and POSTed rows."""

import json
import socket
import time

import httpx
import pytest
from typer.testing import CliRunner

from tests.redis_server import free_port
from tests.sources.reading import SAMPLES
from tests.waiting import eventually
from xapp.cli import app
from xapp.config import load_settings
from xapp.service.assembly import running
from xapp.sim.cell import SimulatedCell
from xapp.sim.ric.e2_node import E2Node
from xapp.sim.ric.platform import StandInRic
from xapp.sim.scenario import Scenario

TOKEN = "0123456789abcdef"
DATAGRAM = (SAMPLES / "srsran.json").read_bytes().splitlines()[1]
COMPILE_S = 300


def doctor(*words):
    result = CliRunner().invoke(app, ["doctor", "--json", *map(str, words)], catch_exceptions=False)
    diagnosis = json.loads(result.stdout)
    assert result.exit_code == bool(diagnosis["first_broken"])
    return diagnosis


def broken(*words):
    first = doctor(*words)["first_broken"]
    return (first["link"], first["text"]) if first else (None, "")


@pytest.fixture
def config(tmp_path):
    def write(**settings):
        local = {
            "ric": {"enabled": False},
            "api": {"port": free_port(), "host": "127.0.0.1", "write_token": TOKEN},
            "store": {"folder": str(tmp_path / "state"), "redis": {"enabled": False}},
        }
        (tmp_path / "settings.json").write_text(json.dumps(local | settings))
        return tmp_path / "settings.json"

    return write


@pytest.mark.parametrize(
    ("columns", "row", "link", "cause"),
    [
        ("dl_bitrate,dl_prb_use", "0,0.{}", "values", "enable_rlc"),
        ("cqi,dl_mcs", "0,{}", "values", "always 0: cqi"),
        ("cqi,dl_mcs", "9,9", "values", "no value ever changes"),
        ("cqi,dl_retx_rate", "9,{}", "decoding", "percent"),
        ("cqi,dl_retx_rate", "{},0", None, ""),
    ],
)
def test_a_file_is_judged_by_its_values(tmp_path, columns, row, link, cause):
    (tmp_path / "a.csv").write_text(f"time,{columns}\n" + "".join(f"{n},{row.format(n % 9)}\n" for n in range(30)))
    found, text = broken(tmp_path / "a.csv")
    assert found == link and cause in text


def test_kpis_and_blind_spots_are_listed():
    shown = CliRunner().invoke(app, ["doctor", str(SAMPLES / "flexric.csv")]).stdout
    assert "KPIs of 'gNB:9': dl_bitrate, ul_bitrate, dl_prb_use" in shown
    assert "Blind spot: Jamming of the uplink" in shown


def test_a_stopped_service_has_its_settings_feeds_and_store_tried(config, tmp_path):
    feeds = [{"name": "lab", "stack": "srsran", "url": "udp://127.0.0.1:0"}]
    assert broken(config(feds=[]))[0] == "settings"
    assert broken(config())[0] == "node"
    link, text = broken(config(feeds=feeds), "--wait", 0.1)
    assert link == "feed" and "metrics.addr" in text

    (tmp_path / "file").touch()
    store = {"folder": str(tmp_path / "file/state"), "redis": {"host": "127.0.0.1", "port": free_port()}}
    spectrum = {"sidecar": f"127.0.0.1:{free_port()}", "token": TOKEN}
    findings = doctor(config(feeds=feeds, store=store, spectrum=spectrum), "--wait", 0.1)["findings"]
    assert [each["link"] for each in findings if each["state"] == "broken"] == ["feed", "watchdog", "store", "store"]


def test_the_ric_is_asked_for_nodes_and_nothing_is_subscribed(config):
    with StandInRic() as ric:
        path = config(ric=ric.settings())
        assert "no E2 node is connected" in broken(path)[1]
        ric.connect(E2Node("gnb_1", stack="srsran"))
        diagnosis = doctor(path)
        assert diagnosis["first_broken"] is None
        assert "dl_bitrate" in diagnosis["coverage"][0]["kpis"] and diagnosis["coverage"][0]["blind_spots"]
        assert "matches none" in broken(path, "--set", 'ric.nodes=["other*"]')[1]
        assert not ric.submgr.subscriptions


def test_a_feed_and_kpm_are_ambiguous_until_the_map_joins_them(config):
    port, cell = free_port(), SimulatedCell(Scenario(ues=2))
    feeds = [{"name": "lab", "stack": "srsran", "url": f"udp://127.0.0.1:{port}"}]
    with StandInRic() as ric, socket.socket(type=socket.SOCK_DGRAM) as gnb:
        ric.connect(E2Node("gnb_1", stack="srsran"))

        def after_reports(path):
            gnb.sendto(DATAGRAM, ("127.0.0.1", port))
            ric.report("gnb_1", cell.step())
            return doctor(path)

        path = config(ric=ric.settings(), feeds=feeds)
        with running(load_settings(path)):
            eventually(lambda: "[lab/1, gnb_1]" in str(after_reports(path)["first_broken"]), COMPILE_S)

        store = {"folder": str(path.parent / "other"), "redis": {"enabled": False}}
        path = config(ric=ric.settings(), feeds=feeds, cells={"hall": ["lab/1", "gnb_1"]}, store=store)
        with running(load_settings(path)) as service:

            def joined():
                coverage = after_reports(path)["coverage"]
                states = {item["key"]: item["state"] for item in service.statuses()["cells"].items}
                return states == {"lab/1": "in use", "gnb_1": "standby"} and coverage

            assert [group["cells"] for group in eventually(joined)] == [["hall"]]


def test_a_running_service_tells_subscription_route_and_decoding_apart(config):
    with StandInRic() as ric:
        path = config(ric=ric.settings(period_ms=100, reconcile_period_s=0.1))
        with running(load_settings(path)):
            eventually(lambda: broken(path)[0] == "node")
            ric.connect(E2Node("gnb_1", stack="standard"))
            eventually(lambda: broken(path)[0] == "route")

            def after_junk():
                for instance_id in list(ric.submgr.subscriptions):
                    ric.deliver("gnb_1", instance_id, b"junk")
                return broken(path)[0]

            eventually(lambda: after_junk() == "decoding", COMPILE_S)

        path = config(ric=ric.settings(submgr_url=f"http://127.0.0.1:{free_port()}"))
        assert broken(path)[0] == "subscription"
        with running(load_settings(path)):
            eventually(lambda: broken(path)[0] == "subscription")


def test_posted_rows_reach_the_engine_and_a_wrong_token_is_named(config):
    path = config()
    with running(load_settings(path)) as service:
        assert "no report has arrived" in broken(path)[1]
        assert "api.read_token" in broken(path, "--set", f"api.read_token={TOKEN[::-1]}")[1]
        rows = [{"time": time.time() - 30 + n, "cell": "roof", "ue": "a", "dl_bitrate": 0} for n in range(30)]
        headers = {"Authorization": f"Bearer {TOKEN}"}
        assert httpx.post(f"{service.api.url}/v1/reports", json=rows, headers=headers).json()["rows"] == 30
        eventually(lambda: "roof: its throughput is always 0" in broken(path)[1], COMPILE_S)
