import importlib
import os

import pytest

from tests.ric.rmr.rig import LOOPBACK, loopback_settings
from xapp.ric.rmr.transport import open_transport


@pytest.fixture
def start(monkeypatch):
    """Starts transports and stops them after the test. Skips if one needs librmr and that is absent."""
    started = []
    for name in ("RMR_BIND_IF", "RMR_SRC_ID", "RMR_RTG_SVC", "RMR_CTL_PORT", "RMR_SEED_RT"):
        monkeypatch.setenv(name, "")  # the librmr transport sets these; this has them restored
    # librmr reports its own drops to the alarm manager, for as long as the process lives.
    os.environ.update(ALARM_MGR_SERVICE_NAME=LOOPBACK, ALARM_MGR_SERVICE_PORT="9")

    def start(transport="builtin", healthy=lambda: True, **settings):
        if transport == "librmr":
            try:
                importlib.import_module("ricxappframe.rmr.rmr")
            except (ImportError, OSError):
                pytest.skip("needs the extra `osc` and librmr")
        started.append(open_transport(loopback_settings(transport=transport, **settings), healthy))
        started[-1].start()
        return started[-1]

    yield start
    for transport in started:
        transport.stop()
