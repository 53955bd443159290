import pytest

from tests.spectrum.air import TOKEN, baseline
from xapp.spectrum.settings import SidecarSettings
from xapp.spectrum.sidecar import Sidecar


@pytest.fixture
def start_sidecar(tmp_path):
    """Starts sidecars that know the baseline of the watchdog `roof`."""
    started = []
    baseline().save(tmp_path / "state" / "roof")

    def start(**settings):
        usual = {"listen": "127.0.0.1:0", "token": TOKEN, "state": tmp_path / "state"}
        started.append(Sidecar(SidecarSettings(**usual | settings)))
        started[-1].start()
        return started[-1]

    yield start
    for sidecar in started:
        sidecar.stop()
