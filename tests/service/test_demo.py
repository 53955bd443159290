import io
import json
import threading

import httpx
from rich.console import Console
from typer.testing import CliRunner

from tests.redis_server import free_port
from tests.waiting import eventually
from xapp.cli import app
from xapp.service.demo.story import run_demo


def test_the_demo_finds_the_jammer_alone_and_then_keeps_serving(tmp_path, monkeypatch):
    evidence = tmp_path / "evidence.zip"
    monkeypatch.setenv("DBAAS_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("DBAAS_SERVICE_PORT", str(free_port()))
    printed, stopping, port = io.StringIO(), threading.Event(), free_port()
    demo = threading.Thread(target=run_demo, args=(Console(file=printed, width=400), port, True, stopping))
    demo.start()
    try:
        eventually(lambda: "carry on in real time" in printed.getvalue() or not demo.is_alive(), 600)
        story = printed.getvalue()
        with httpx.Client(base_url=f"http://127.0.0.1:{port}") as api:
            first = api.get("/v1/incidents", params={"kind": "jamming"}).json()["items"][-1]
            evidence.write_bytes(api.get(f"/v1/incidents/{first['id']}/evidence").content)
            parts = api.get("/v1/status").json()["parts"]
            eventually(lambda: "jamming on warehouse opened" in printed.getvalue())
    finally:
        stopping.set()
        demo.join()
    beats = [
        "subscribed",
        "steel door",
        "surge",
        "ENFORCED",
        "A jammer",
        "jamming on assembly-hall opened",
        "MAJOR alarm",
    ]
    places = [story.index(beat) for beat in [*beats, "cleared the alarm", "Report of policy", "raised no alarm"]]
    assert places == sorted(places) and "The spectrum is jammed" in story
    assert (first["cell"], first["causes"][0]["name"]) == ("assembly-hall", "uplink_jamming")
    assert b"spectrogram-simulated-during.png" in evidence.read_bytes()
    replayed = CliRunner().invoke(app, ["detect", "--json", str(evidence)]).stdout
    assert first["id"] in [json.loads(line)["id"] for line in replayed.splitlines()]
    assert not next(part["problem"] for part in parts if part["name"] == "store")
