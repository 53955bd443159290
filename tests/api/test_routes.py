import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.scene import NOW, ONSET, incident
from tests.waiting import eventually
from xapp.api import stream
from xapp.api.metrics import MOST_NAMED_CELLS
from xapp.api.pacing import LONGEST_WAIT_S, SHARE, Pacer


def ids(reply):
    return [item["id"] for item in reply.json()["items"]]


def test_one_request_says_where_since_when_which_way_why_and_what_next(api):
    [found] = api.get("/v1/incidents?open=true").json()["items"]
    assert (found["cell"], found["onset_at"], found["direction"]) == ("hall", ONSET, "uplink")
    assert "PUSCH SNR fell" in found["summary"] and "uplink" in found["next_check"]
    assert api.get("/v1/incidents/current").json() == found


def test_an_explanation_ranks_its_causes(api):
    causes = api.get("/v1/incidents/current/explanation").json()["causes"]
    assert causes[0]["name"] == "uplink_jamming"
    assert causes == sorted(causes, key=lambda cause: -cause["probability"])
    assert api.get("/v1/cells/dock/explanation").json()["causes"][0]["name"] == "healthy"


def test_filters_and_pages(api, scene):
    for query, expected in {
        "cell=dock": ["earlier"],
        "kind=jamming": ["current"],
        f"since={NOW - 100}": ["current"],
        "until=2026-01-01T12:30+01:00": ["earlier"],
        "since=2026-01-01&until=2026-01-01": ["current", "earlier"],
        "verdict=true": [],
    }.items():
        assert ids(api.get(f"/v1/incidents?{query}")) == expected, query
    first = api.get("/v1/incidents?limit=1")
    scene.announce(incident("newer", "dock", onset=NOW - 5))
    second = api.get("/v1/incidents", params={"limit": 1, "cursor": first.json()["next_cursor"]})
    assert (ids(first), ids(second), second.json()["next_cursor"]) == (["current"], ["earlier"], None)


def test_cells_come_worst_first_and_a_name_may_hold_a_slash(api):
    assert [cell["cell"] for cell in api.get("/v1/cells").json()["items"]] == ["hall", "yard/2", "dock"]
    assert api.get("/v1/cells?search=YARD&state=limited").json()["total"] == 1
    assert [cell["cell"] for cell in api.get("/v1/cells?limit=1&offset=2").json()["items"]] == ["dock"]
    for name in ("yard/2", "yard%2F2"):
        assert api.get(f"/v1/cells/{name}").json()["blind_spots"]
        history = api.get(f"/v1/cells/{name}/history").json()
        assert history["kpis"]["cqi"]["baseline"] == [12] * len(history["time"])


def test_marks_change_only_what_is_given(api):
    def mark(**marks):
        record = api.patch("/v1/incidents/current", json=marks).json()
        return record["acknowledged_at"], record["verdict"], record["note"]

    assert mark(acknowledged=True, note="crew sent") == (NOW, None, "crew sent")
    assert mark(verdict=False) == (NOW, "false", "crew sent")
    assert mark(verdict=None, acknowledged=False) == (None, None, "crew sent")
    assert api.post("/v1/incidents/current/close").json()["closed_at"] == NOW
    assert api.post("/v1/incidents/current/close").status_code == 409


def test_every_error_has_one_form_and_names_the_field(api):
    as_json = {"headers": {"Content-Type": "application/json"}}
    for method, path, request, status, field in [
        ("GET", "/v1/incidents?limit=501", {}, 422, "limit"),
        ("GET", "/v1/incidents?cel=hall", {}, 422, "cel"),
        ("GET", "/v1/incidents?cursor=zz", {}, 422, "cursor"),
        ("GET", "/v1/incidents?since=yesterday", {}, 422, "since"),
        ("GET", f"/v1/incidents?until={NOW * 1000}", {}, 422, "until"),
        ("GET", f"/v1/incidents?since={NOW}&until={ONSET}", {}, 422, "since"),
        ("GET", "/v1/incidents/none/explanation", {}, 404, "id"),
        ("GET", "/v1/incidents/current/report?timezone=Mars", {}, 422, "timezone"),
        ("GET", "/v1/policies/default/report?start=soon", {}, 422, "start"),
        ("GET", "/v1/cells/none", {}, 404, "cell"),
        ("GET", "/v1/nothing", {}, 404, None),
        ("DELETE", "/v1/incidents", {}, 405, None),
        ("PATCH", "/v1/incidents/current", {"json": {"verdict": "maybe"}}, 422, "verdict"),
        ("PATCH", "/v1/incidents/current", {"content": "{", **as_json}, 422, "body"),
        ("PATCH", "/v1/incidents/current", {"content": r'{"note": "\ud800"}', **as_json}, 422, "note"),
        ("PATCH", "/v1/incidents/current", {"data": {"note": "x"}}, 415, "Content-Type"),
        ("POST", "/v1/explain", {"json": {"evidence": {"ues_hit": "lots"}}}, 422, "evidence.ues_hit"),
        ("POST", "/v1/explain", {"json": {"interventions": {"rain": "yes"}}}, 422, "interventions.rain"),
    ]:
        reply = api.request(method, path, **request)
        error = reply.json()["error"]
        assert (reply.status_code, error["status"], error["field"]) == (status, status, field), (path, error)
        assert error["message"]


@pytest.mark.parametrize(("fault", "status"), [(TimeoutError(), 503), (RuntimeError("/secret/path"), 500)])
def test_a_fault_behind_the_api_has_that_form_too(api, scene, fault, status):
    def fail(cell):
        raise fault

    scene.explain = fail
    reply = api.get("/v1/cells/hall/explanation")
    assert reply.json()["error"]["status"] == status and "secret" not in reply.text


def test_readiness_follows_the_service(api, scene):
    scene.is_ready = False
    assert [api.get(f"/ric/v1/health/{probe}").status_code for probe in ("alive", "ready")] == [200, 503]


def test_the_wall_is_not_green_while_detection_is_stalled(api, scene):
    scene.statuses = {"dock": scene.cell("dock")}
    assert "No jamming seen" in api.get("/").text
    scene.backlog = lambda: 60
    assert "No jamming seen" not in api.get("/").text


def next_event(lines):
    event = {}
    for line in lines:
        if line:
            event.update([line.split(": ", 1)])
        elif "event" in event:
            return event
    return None


def test_the_stream_tells_each_event_once_and_resumes(api, scene):
    with api.stream("GET", "/v1/events") as reply:
        lines = reply.iter_lines()
        next(lines)
        scene.announce(incident("a", "dock"), "updated")
        scene.announce(incident("b", "two\n\nlines"))
        first = next_event(lines)
    told = json.loads(first["data"])["incident"]
    assert (first["event"], told["cell"], told["direction"]) == ("opened", "two\n\nlines", "uplink")

    scene.close_incident("b", "")
    with api.stream("GET", "/v1/events", headers={"Last-Event-ID": first["id"]}) as reply:
        assert next_event(reply.iter_lines())["event"] == "closed"
    with api.stream("GET", "/v1/events", headers={"Last-Event-ID": "before-1"}) as reply:
        assert next_event(reply.iter_lines())["event"] == "missed"


def test_a_client_that_falls_behind_is_told(monkeypatch, request, scene):
    monkeypatch.setattr(stream, "REMEMBERED_EVENTS", 2)
    api = request.getfixturevalue("api")
    with api.stream("GET", "/v1/events") as reply:
        lines = reply.iter_lines()
        next(lines)
        scene.announce(incident("a", "dock"))
        last_seen = next_event(lines)["id"]
    for name in "bcd":
        scene.announce(incident(name, "dock"))
    with api.stream("GET", "/v1/events", headers={"Last-Event-ID": last_seen}) as reply:
        assert next_event(reply.iter_lines())["event"] == "missed"


def test_streams_are_limited_and_end_when_the_server_stops(api, serve):
    server = serve(max_streams=1)
    with api.stream("GET", f"{server.url}/v1/events") as reply:
        lines = reply.iter_lines()
        next(lines)
        assert api.get(f"{server.url}/v1/events").json()["error"]["status"] == 429
        server.stop()
        assert next_event(lines) is None


def test_a_client_that_leaves_frees_its_stream(api, serve):
    server = serve(max_streams=1)

    def can_follow():
        with api.stream("GET", f"{server.url}/v1/events") as reply:
            return reply.status_code == 200 and next(reply.iter_lines())

    assert can_follow() and eventually(can_follow)


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "../etc", "%00", "x" * 5000])
def test_an_unknown_browser_zone_falls_back_to_utc(api, zone):
    assert "12:00:00 UTC" in api.get("/pulse", headers={"Cookie": f"jamwatch_zone={zone}"}).text


@pytest.mark.parametrize("kind", ["degradation", "outage", "no_data"])
def test_every_kind_of_incident_has_its_pages(api, scene, kind):
    scene.announce(incident("new", "dock", kind))
    for path in ("/", "/cell?name=dock", "/incident?id=new", "/v1/incidents/new/report"):
        assert f'class="badge {kind}"' in api.get(path).text, path


def test_costly_requests_get_their_share_of_time_and_no_more():
    pacer, now, work_s, waits = Pacer(), 100.0, 0.01, []
    for _ in range(2000):
        waits.append(pacer.wait_s(now))
        now += waits[-1] + work_s
        pacer.spend(now - work_s, now)
    assert not any(waits[:30])
    assert 2000 * work_s / (now - 100) == pytest.approx(SHARE, rel=0.05)
    pacer.spend(now, now + 60)
    assert pacer.wait_s(now + 60) == pytest.approx(LONGEST_WAIT_S)


def test_a_slow_page_does_not_hold_up_the_others(api, scene):
    entered, released = threading.Event(), threading.Event()
    scene.explain = lambda cell: (entered.set(), released.wait(60), None)[-1]
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(api.get, "/cell?name=hall")
        assert entered.wait(30)
        assert [api.get(path).status_code for path in ("/", "/v1/incidents")] == [200, 200] and not slow.done()
        released.set()
        assert slow.result().status_code == 200


def samples(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_metrics(api, scene):
    assert samples(api)["jamwatch_incident_events_total", "jamming", "opened"] == 0
    scene.announce(incident("a", 'odd "name"\n'))
    assert {
        ("jamwatch_incident_events_total", "jamming", "opened"): 1,
        ("jamwatch_cells", "jamming"): 2,
        ("jamwatch_cells", "outage"): 0,
        ("jamwatch_cell_trouble", 'odd "name"\n', "jamming"): 1,
        ("jamwatch_kpi_cells", "cqi"): 4,
        ("jamwatch_cells_with_blind_spots",): 1,
        ("jamwatch_detection_dropped_total",): 3,
        ("jamwatch_latency_seconds_bucket", "0.1"): 7,
        ("jamwatch_latency_seconds_count",): 8,
    }.items() <= samples(api).items()


def test_metrics_do_not_grow_with_the_site(api, scene):
    before = len(samples(api))
    for number in range(500):
        scene.add_cell(f"cell-{number}", "no_data")
    after = samples(api)
    assert len(after) < before + MOST_NAMED_CELLS
    assert ("jamwatch_cell_trouble", "hall", "jamming") in after
