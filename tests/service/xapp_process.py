"""`jamwatch run` as a real process, and simulated cells that report to it over RMR."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import httpx

from tests.redis_server import free_port
from tests.waiting import eventually
from xapp.ric.rmr.frames import encode
from xapp.ric.rmr.message import Message, MessageType
from xapp.sim.cell import SimulatedCell
from xapp.sim.ric.e2_node import indication_of
from xapp.sim.scenario import Jammer, Scenario

PERIOD_S = 0.2
BLOCKED_S = 20
START_S = 300  # the first start compiles the engine

# The system clock cannot be stepped in a test, so the process reads its offset from a link.
WITH_STEPPED_CLOCK = """
import os, time
from xapp.cli import main
link, real = os.environ["CLOCK_OFFSET"], time.time_ns
time.time_ns = lambda: real() + int(os.readlink(link)) * 10**9
time.time = lambda: time.time_ns() / 1e9
main()
"""


class Xapp:
    def __init__(self, folder, *settings, **environment):
        self.folder, self.port, self.rmr_port, self.log = folder, free_port(), free_port(), []
        folder.mkdir(exist_ok=True)
        self.api = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=60)
        local = [
            f"ric.rmr.port={self.rmr_port}",
            "ric.rmr.bind=127.0.0.1",
            "ric.platform=static",
            "ric.rmr.route_port=null",
        ]
        self._arguments = ["run", f"--port={self.port}", *(f"--set={setting}" for setting in [*local, *settings])]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("JAMWATCH_", "DBAAS_", "RMR_", "XAPP_"))}
        self._environment = inherited | {"XDG_STATE_HOME": str(folder), "CLOCK_OFFSET": str(folder / "offset")}
        self._environment |= environment

    def start(self):
        program = ["-c", WITH_STEPPED_CLOCK] if (self.folder / "offset").is_symlink() else ["-m", "xapp"]
        command = [sys.executable, *program, *self._arguments]
        self.process = subprocess.Popen(command, env=self._environment, stderr=subprocess.PIPE, text=True)
        self._reader = threading.Thread(target=self.log.extend, args=(self.process.stderr,))
        self._reader.start()
        try:
            eventually(self.is_ready, START_S)
        except BaseException:
            self.kill()
            raise
        return self

    def is_ready(self):
        assert self.process.poll() is None, "".join(self.log)
        with contextlib.suppress(httpx.TransportError):
            return self.api.get("/ric/v1/health/ready").is_success
        time.sleep(0.05)
        return False

    def kill(self, *_):
        self.process.kill()
        self._reap()

    def terminate(self):
        self.process.terminate()
        return self._reap()

    __enter__, __exit__ = start, kill

    def step_clock(self, offset_s):
        """Call it once before `start`."""
        (self.folder / "next-offset").symlink_to(str(offset_s))
        (self.folder / "next-offset").replace(self.folder / "offset")

    def get(self, path, **query):
        time.sleep(0.05)  # these are polled
        return self.api.get(path, params=query).raise_for_status().json()

    def part(self, name):
        return next(part for part in self.get("/v1/status")["parts"] if part["name"] == name)

    def incidents(self, kind="jamming"):
        return self.get("/v1/incidents", kind=kind, limit=200)["items"]

    def cells(self):
        return {status["cell"]: status for status in self.get("/v1/cells", limit=500)["items"]}

    def hear(self, reports):
        """Wait until this many more reports have been judged."""
        enough = self.part("detection")["counters"]["reports"] + reports
        eventually(lambda: self.part("detection")["counters"]["reports"] >= enough, START_S)

    def memory_mb(self, which="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{which}:\s*(\d+) kB", status)[1]) * 1024 / 1e6

    def logged(self):
        return [json.loads(line) for line in self.log]

    def _reap(self):
        code = self.process.wait(60)
        self._reader.join()
        self.process.stderr.close()
        return code


def scenario(name, **changes):
    return Scenario(seed=sum(name.encode()), cell=name, ues=4, period_s=PERIOD_S).but(**changes)


def frame(name, reports):
    return encode(Message(MessageType.RIC_INDICATION, indication_of(reports), meid=name))


class Crowd:
    """Many cells on one connection, cheaply: each plays the same recording back and forth from its own place."""

    def __init__(self, port, cells, ues, periods):
        simulated = SimulatedCell(Scenario(ues=ues))
        payloads = [indication_of(simulated.step()) for _ in range(periods)]
        self._payloads = payloads + payloads[::-1]
        simulated.add(Jammer(start_s=periods, link="uplink"))
        self._jammed_payloads, self._jammed = [indication_of(simulated.step()) for _ in range(periods // 10)], 0
        self.names, self.sent = [f"gnb-{number}" for number in range(cells)], 0
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=BLOCKED_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def jam(self, cells):
        self._jammed = cells

    def send(self, count):
        for _ in range(count):
            period, cell = divmod(self.sent, len(self.names))
            payloads = self._jammed_payloads if cell < self._jammed else self._payloads
            payload = payloads[(period + 7 * cell) % len(payloads)]
            self.socket.sendall(encode(Message(MessageType.RIC_INDICATION, payload, meid=self.names[cell])))
            self.sent += 1

    def stream(self, per_second, seconds):
        """Evenly spread. Raises TimeoutError if the receiver stops reading."""
        started, first = time.perf_counter(), self.sent
        while (done := self.sent - first) < per_second * seconds:
            time.sleep(max(0.0, started + done / per_second - time.perf_counter()))
            self.send(1)


class Radio:
    """Sends each cell's reports in real time to the port that `route` names, and reconnects as RMR does."""

    def __init__(self, names, route):
        self.cells = {name: SimulatedCell(scenario(name)) for name in names}
        self._route, self._sockets = route, {}
        self._stopping, self._lock = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        for connection in self._sockets.values():
            connection.close()

    def jam(self, name):
        with self._lock:
            self.cells[name].add(Jammer(start_s=self.cells[name].elapsed_s, power_db=18))

    def _run(self):
        while not self._stopping.wait(PERIOD_S):
            for name, cell in self.cells.items():
                with self._lock:
                    reports = cell.step()
                self._send(self._route(name), frame(name, reports))

    def _send(self, port, data):
        try:
            if port not in self._sockets:
                self._sockets[port] = socket.create_connection(("127.0.0.1", port))
            self._sockets[port].sendall(data)
        except OSError:
            if connection := self._sockets.pop(port, None):
                connection.close()
