import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.service.xapp_process import scenario
from xapp.detect.calibration import calibrate
from xapp.detect.model import Model
from xapp.sim.cell import simulate
from xapp.store.model_dir import save_model


class Receiver(ThreadingHTTPServer):
    """A webhook's other end. While `answering` is clear, it takes requests and leaves them hanging."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.requests, self.status = [], 204
        self.answering = threading.Event()
        self.answering.set()

    def notifications(self):
        """As a receiver should read them: once for each id."""
        return list({headers["webhook-id"]: json.loads(body) for headers, body in list(self.requests)}.values())

    def handle_error(self, *_):
        pass  # the sender was killed, or gave up


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if not self.server.answering.is_set():
            self.server.answering.wait()
            return
        if len(body) == int(self.headers["content-length"]):
            self.server.requests.append((self.headers, body))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


def _receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()


receiver = pytest.fixture(_receiver, name="receiver")
module_receiver = pytest.fixture(_receiver, name="module_receiver", scope="module")


@pytest.fixture(scope="session")
def calibrated(tmp_path_factory):
    """The setting for a model that knows the cells `gnb-0` to `gnb-5`, so that tests need not wait for learning."""
    folder = tmp_path_factory.mktemp("model")
    site = calibrate([simulate(scenario(f"gnb-{number}", duration_s=150)).reports] for number in range(6))
    save_model(Model(site), folder)
    return f"model={folder}"
