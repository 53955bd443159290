"""Who gets in. A remote peer is played in-process, so that nothing listens beyond loopback."""

import socket
import ssl
import subprocess

import httpx
import pytest
from fastapi import APIRouter
from fastapi.testclient import TestClient
from pydantic import ValidationError

from tests.api.scene import READ, TOKENS, WRITE, bearer
from xapp.api import access
from xapp.api.gate import LARGEST_BODY
from xapp.api.server import ApiServer
from xapp.api.settings import ApiSettings
from xapp.errors import InputError

REMOTE = "192.0.2.7"
CALLBACK = "/ric/v1/subscriptions/response"
PAGES = ["/", "/cell?name=hall", "/incident?id=current", "/docs", "/openapi.json", "/static/live.js", "/nowhere"]


@pytest.fixture
def client_at(scene):
    callbacks = APIRouter()
    callbacks.add_api_route(CALLBACK, lambda: None, methods=["POST"])

    def make(peer, url="http://localhost:8080", **settings):
        app = ApiServer(scene, ApiSettings(**settings), callbacks=[callbacks]).app
        return TestClient(app, url, client=(peer, 40000), follow_redirects=False)

    return make


def guarded_operations(client):
    for path, methods in client.app.openapi()["paths"].items():
        if not path.startswith("/ric/"):
            yield from (
                (method, path.format_map(dict.fromkeys(("id", "cell", "name", "policy"), "x"))) for method in methods
            )


@pytest.mark.parametrize("peer", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
def test_loopback_needs_no_set_up(client_at, peer):
    assert client_at(peer).patch("/v1/incidents/current", json={"acknowledged": True}).status_code == 200


@pytest.mark.parametrize(("settings", "status"), [({}, 403), (TOKENS, 401)])
def test_a_stranger_reaches_only_the_probes_and_the_callbacks(client_at, settings, status):
    client = client_at(REMOTE, **settings)
    for method, path in [*guarded_operations(client), *(("GET", page) for page in PAGES)]:
        reply = client.request(method, path)
        assert reply.json()["error"]["status"] == reply.status_code == status, path
    cluster = {"Host": "service-ricxapp-jamwatch-http.ricxapp:8080"}
    assert client.post(CALLBACK, headers=cluster).status_code == 200
    for probe in ("alive", "ready"):
        assert client.get(f"/ric/v1/health/{probe}", headers=cluster).json() == {"ok": True}


@pytest.mark.parametrize(
    ("headers", "field"),
    [
        ({"Host": "elsewhere.example"}, "Host"),
        ({"Host": "localhost.example"}, "Host"),
        ({"Host": "[::1"}, "Host"),
        ({"Origin": "https://elsewhere.example"}, "Origin"),
        ({"Origin": "http://localhost:3000"}, "Origin"),
        ({"Origin": "null"}, "Origin"),
        ({"X-Forwarded-For": REMOTE}, None),
    ],
)
def test_loopback_refuses_what_comes_from_elsewhere(client_at, headers, field):
    error = client_at("127.0.0.1").get("/v1/cells", headers=headers).json()["error"]
    assert (error["status"], error["field"]) == (403, field)


def test_allowed_hosts_name_the_only_other_hosts(client_at):
    client = client_at(REMOTE, "http://noc.example", allowed_hosts=["NOC.example:443"], **TOKENS)
    assert client.get("/v1/cells", headers=bearer(READ) | {"Origin": "https://noc.example"}).status_code == 200
    assert client.get("/v1/cells", headers=bearer(READ) | {"Host": "other.example"}).status_code == 403


def test_the_read_token_changes_nothing(client_at, scene):
    client = client_at(REMOTE, "http://noc.example", **TOKENS)
    writes = [
        (method, path) for method, path in guarded_operations(client) if method != "get" and path != "/v1/explain"
    ]
    assert len(writes) >= 6
    assert {client.request(*write, headers=bearer(READ)).status_code for write in writes} == {403}
    assert client.post("/v1/explain", json={"evidence": {"x": "y"}}, headers=bearer(READ)).status_code == 422
    assert client.get("/v1/incidents", headers=bearer(READ)).status_code == 200
    assert client.patch("/v1/incidents/current", json={"note": "seen"}, headers=bearer(WRITE)).status_code == 200
    assert scene.incident("current").note == "seen"


@pytest.mark.parametrize("header", ["", "Bearer", f"Bearer {READ[:-1]}", f"Basic {READ}", "Bearer é".encode()])
def test_a_token_once_set_is_needed_on_loopback_too(client_at, header):
    reply = client_at("127.0.0.1", **TOKENS).get("/v1/cells", headers={"Authorization": header})
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_session_has_its_tokens_right_and_ends(client_at, monkeypatch):
    client = client_at(REMOTE, "http://noc.example", **TOKENS)
    assert client.post("/sign-in", data={"token": "wrong"}).status_code == 401
    reply = client.post("/sign-in", data={"token": READ, "back_to": "//elsewhere.example"})
    assert reply.headers["location"] == "/"
    assert READ not in reply.headers["set-cookie"] and "HttpOnly" in reply.headers["set-cookie"]
    assert client.get("/v1/cells").status_code == 200
    assert client.patch("/v1/incidents/current", json={}).status_code == 403

    after_rotation = client_at(REMOTE, "http://noc.example", read_token=READ + "2")
    after_rotation.cookies = client.cookies
    assert after_rotation.get("/v1/cells").status_code == 401

    expires_at_once = access.Access(ApiSettings(**TOKENS))
    monkeypatch.setattr(access, "SESSION_S", -1)
    cookie = {"Cookie": f"{access.SESSION_COOKIE}={expires_at_once.open_session(READ)}"}
    assert client.get("/v1/cells", headers=cookie).status_code == 401


@pytest.mark.parametrize(
    ("settings", "serve_ric", "host"),
    [({}, False, "127.0.0.1"), ({}, True, "0.0.0.0"), (TOKENS, False, "0.0.0.0"), ({"host": "::1"}, True, "::1")],
)
def test_it_leaves_loopback_only_for_a_token_or_a_ric(scene, settings, serve_ric, host):
    assert ApiServer(scene, ApiSettings(**settings), serve_ric=serve_ric).host == host


@pytest.mark.parametrize(
    "settings",
    [{"read_token": "hunter2"}, {"read_token": READ, "write_token": READ}, {"tls_cert": "a.pem"}],
)
def test_unsafe_settings_are_refused_without_quoting_a_token(settings):
    with pytest.raises(ValidationError) as refusal:
        ApiSettings(**settings)
    assert "hunter2" not in str(refusal.value) and READ not in str(refusal.value)


def test_tls_serves_operators_and_leaves_the_plain_port_to_the_ric(serve, client_at, tmp_path):
    tls = {"tls_cert": tmp_path / "cert.pem", "tls_key": tmp_path / "key.pem", "tls_port": 0}
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*command.split(), "-out", tls["tls_cert"], "-keyout", tls["tls_key"]], check=True, capture_output=True
    )
    server = serve(**tls, **TOKENS)
    trust = ssl.create_default_context(cafile=tls["tls_cert"])
    with httpx.Client(base_url=f"https://127.0.0.1:{server.tls_port}", verify=trust, trust_env=False) as client:
        assert "Secure" in client.post("/sign-in", data={"token": READ}).headers["set-cookie"]
        assert client.get("/v1/cells").json()["total"] == 3

    plain = client_at(REMOTE, **tls, **TOKENS)
    assert "HTTPS" in plain.get("/v1/cells", headers=bearer(READ)).json()["error"]["message"]
    assert plain.post(CALLBACK).status_code == 200


def test_a_bad_certificate_or_a_busy_port_is_named(serve, tmp_path):
    (tmp_path / "a.pem").write_text("not a certificate")
    with pytest.raises(InputError, match=r"api\.tls_cert"):
        serve(tls_cert=tmp_path / "a.pem", tls_key=tmp_path / "a.pem", tls_port=0)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match=r"api\.port"):
        serve(port=taken.getsockname()[1])


@pytest.mark.parametrize("path", ["/v1/explain", CALLBACK])
@pytest.mark.parametrize("declared", [True, False])
def test_a_large_body_is_refused(client_at, path, declared):
    body = b" " * (LARGEST_BODY + 1)
    error = client_at("127.0.0.1").post(path, content=body if declared else iter([body])).json()["error"]
    assert (error["status"], error["field"]) == (413, "body")


def test_queries_give_way_to_detection_and_probes_do_not(serve, scene):
    server = serve()
    backlogs = [0.0, 1.0, 1.0]
    scene.backlog = lambda: backlogs.pop()
    with httpx.Client(base_url=server.url, trust_env=False, verify=False) as client:
        assert client.get("/ric/v1/health/alive").status_code == 200 and len(backlogs) == 3
        assert client.get("/v1/cells").status_code == 200 and not backlogs
    assert server.counters()["gave_way"] == 1
