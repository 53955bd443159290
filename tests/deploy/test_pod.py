"""The containers of the rendered pod, as processes with its arguments, environment and files."""

import base64
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.deploy.chart import ROOT, render
from tests.redis_server import RedisServer, free_port
from tests.waiting import eventually
from xapp.sim.cell import SimulatedCell
from xapp.sim.ric.e2_node import E2Node
from xapp.sim.ric.platform import StandInRic
from xapp.sim.scenario import Jammer, Scenario

NODE = "gnbd_001_001_00019b_0"
PERIOD_S = 0.1
PATIENCE_S = 120  # the first start compiles the engine


def environment_of(container, objects, pod, root):
    """What the kubelet would give it, with each mounted volume under `root`."""
    variables = {}
    for source in container.get("envFrom", []):
        if not source["configMapRef"].get("optional"):
            variables |= objects["ConfigMap", source["configMapRef"]["name"]]["data"]
    for variable in container["env"]:
        secret = variable.get("valueFrom", {}).get("secretKeyRef")
        encoded = secret and objects["Secret", secret["name"]]["data"][secret["key"]]
        variables[variable["name"]] = base64.b64decode(encoded).decode() if secret else variable["value"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        folder = Path(f"{root}{mount['mountPath']}")
        folder.mkdir(parents=True, exist_ok=True)
        if config_map := volumes[mount["name"]].get("configMap"):
            for name, text in objects["ConfigMap", config_map["name"]]["data"].items():
                (folder / name).write_text(text)
    mounted = tuple(mount["mountPath"] for mount in container["volumeMounts"])
    return {name: f"{root}{value}" if value.startswith(mounted) else value for name, value in variables.items()}


@contextmanager
def started(arguments, variables):
    basics = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "OPENBLAS_"))}
    with subprocess.Popen([sys.executable, "-m", "xapp", *arguments], env=basics | variables) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def platform(tmp_path):
    """The stand-in RIC with a node and a Redis, and the variables that move the xApp's addresses there."""
    with StandInRic() as ric, RedisServer(tmp_path) as redis:
        ric.connect(E2Node(NODE, "full"))
        yield ric, redis, {
            "JAMWATCH_RIC": json.dumps(ric.settings(platform="auto")),
            "JAMWATCH_API__HOST": "127.0.0.1",
            "JAMWATCH_API__PORT": str(free_port()),
            "DBAAS_SERVICE_HOST": "127.0.0.1",
            "DBAAS_SERVICE_PORT": str(redis.port),
        }  # fmt: skip


def jam_until_alarm(ric, api):
    ric.wait_subscribed(NODE, PATIENCE_S)
    cell = SimulatedCell(Scenario(period_s=PERIOD_S))

    def report_until(condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline
            ric.report(NODE, cell.step())
            time.sleep(PERIOD_S)

    report_until(lambda: any(status["learned"] > 0.15 for status in api.get("/v1/cells").json()["items"]))
    cell.add(Jammer(start_s=cell.elapsed_s, power_db=22))
    report_until(lambda: api.get("/v1/incidents?kind=jamming").json()["items"] and ric.alarms.active)
    assert NODE in str(ric.alarms.active)
    assert ric.faults == []


def answers(api, probe):
    with suppress(httpx.TransportError):
        return api.get(probe["httpGet"]["path"], headers={"Host": "192.0.2.7:8080", "Authorization": ""}).is_success
    return False


def test_the_pod_of_our_chart_raises_an_alarm(platform, tmp_path):
    ric, _, on_loopback = platform
    objects = render(sidecar={"enabled": True}, settings={"detect": {"false_alarms_per_week": 2}})
    pod = objects["Deployment", "ricxapp-jamwatch"]["spec"]["template"]["spec"]
    xapp, sidecar = pod["containers"]
    address = f"127.0.0.1:{free_port()}"
    variables = environment_of(xapp, objects, pod, tmp_path) | on_loopback | {"JAMWATCH_SPECTRUM__SIDECAR": address}
    api = httpx.Client(
        base_url=f"http://127.0.0.1:{variables['JAMWATCH_API__PORT']}",
        headers={"Authorization": f"Bearer {variables['JAMWATCH_API__READ_TOKEN']}"},
        timeout=60,
    )
    with ExitStack() as stack:
        stack.enter_context(api)
        beside = environment_of(sidecar, objects, pod, tmp_path) | {"JAMWATCH_SIDECAR_LISTEN": address}
        stack.enter_context(started(sidecar["args"], beside))
        process = stack.enter_context(started(xapp["args"], variables))
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            eventually(lambda probe=probe: answers(api, xapp[probe]), PATIENCE_S)
        jam_until_alarm(ric, api)
        eventually(lambda: {"name": "spectrum", "problem": None}.items() <= part(api, "spectrum").items())
        assert api.get("/metrics", headers={"Host": "192.0.2.7:8080"}).is_success  # as Prometheus asks
        chart_test = objects["Pod", "jamwatch-test"]["spec"]["containers"][0]["command"]
        subprocess.run([sys.executable, *chart_test[1:], str(api.base_url)], check=True)
        assert list((tmp_path / "var/lib/jamwatch").glob("*.sqlite*"))
        process.terminate()
        assert process.wait(30) == 0
        assert ric.appmgr.apps == {}


def part(api, name):
    return next(part for part in api.get("/v1/status").json()["parts"] if part["name"] == name)


def test_the_environment_of_an_onboarded_chart_is_enough(platform, tmp_path):
    ric, redis, on_loopback = platform
    generated = {
        "RMR_RTG_SVC": "4561",
        "RMR_SRC_ID": "service-ricxapp-jamwatch-rmr.ricxapp",
        "XAPP_DESCRIPTOR_PATH": str(ROOT / "descriptors"),
    }
    descriptor = json.loads((ROOT / "descriptors/config-file.json").read_text())
    with (
        started(["run"], generated | on_loopback | {"XDG_STATE_HOME": str(tmp_path)}),
        httpx.Client(base_url=f"http://127.0.0.1:{on_loopback['JAMWATCH_API__PORT']}", timeout=60) as api,
    ):
        eventually(lambda: answers(api, descriptor["readinessProbe"]), PATIENCE_S)
        jam_until_alarm(ric, api)
        assert eventually(lambda: redis.client.keys("{jamwatch},incident*"))
