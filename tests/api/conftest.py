import shutil

import httpx
import pytest

from tests.api.scene import three_cells
from xapp.api.server import ApiServer
from xapp.api.settings import ApiSettings

QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def scene():
    return three_cells()


@pytest.fixture
def serve(scene):
    servers = []

    def start(callbacks=(), **settings):
        servers.append(
            ApiServer(scene, ApiSettings(**{"host": "127.0.0.1", "port": 0} | settings), callbacks=callbacks)
        )
        servers[-1].start()
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def api(serve):
    with httpx.Client(base_url=serve().url, timeout=30, trust_env=False, verify=False) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
