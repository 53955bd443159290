"""A real watchdog and a real sidecar on loopback, listening to a simulated 20 MHz NR cell."""

import secrets
import time
from collections.abc import Callable

from pydantic import SecretStr

from xapp.service.part import PartStatus
from xapp.service.threads import Worker
from xapp.sim.waveform import NR_20_MHZ, NrCell
from xapp.sim.waveform_jammers import JAMMER_KINDS, Jammer, JammerKind
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.settings import SidecarSettings, SpectrumSettings, WatchdogSettings
from xapp.spectrum.sidecar import Sidecar
from xapp.spectrum.summary import block_samples
from xapp.spectrum.tuning import Tuning
from xapp.spectrum.watchdog import Watchdog

WATCHDOG_NAME = "simulated"
LOOK_BLOCKS = 12  # it listens for 60 ms at a time, to spare the CPU
LOOK_PERIOD_S = 0.6
LEARN_S = 0.16
JNR_DB = 14.0


class SimulatedWatchdog:
    name = "simulated watchdog"

    def __init__(self, cell: str, jammer: Callable[[], str | None]):
        """`jammer` is asked before each look. It names a kind of jammer, or None; any other text means barrage."""
        token = SecretStr(secrets.token_hex())
        self._sidecar = Sidecar(SidecarSettings(listen="127.0.0.1:0", token=token, learn_s=LEARN_S))
        self.settings = SpectrumSettings(sidecar=self._sidecar.address, token=token, cells={WATCHDOG_NAME: [cell]})
        own = WatchdogSettings(name=WATCHDOG_NAME, sidecar=self._sidecar.address, token=token, decision_ms=20)
        self._watchdog = Watchdog(own)
        self._cell = NrCell(NR_20_MHZ, snr_db=15)
        self._tuning = Tuning(NR_20_MHZ.sample_rate_hz, NR_20_MHZ.center_hz, 30.0, NR_20_MHZ.bandwidth_hz)
        self._wanted_jammer = jammer
        self._jammers: dict[str, Jammer] = {}
        self._worker = Worker(self.name, self._look, LOOK_PERIOD_S)
        self._started_at = time.monotonic()

    def start(self) -> None:
        self._sidecar.start()
        self._watchdog.uplink.start()
        self._worker.start()

    def stop(self) -> None:
        self._worker.stop()
        self._watchdog.uplink.stop()
        self._sidecar.stop()

    def status(self) -> PartStatus:
        return PartStatus(self._worker.problem or self._watchdog.uplink.problem, {"frames": self._watchdog.frames})

    def _look(self) -> None:
        wanted, length = self._wanted_jammer(), block_samples(self._tuning.sample_rate_hz)
        if wanted and wanted not in self._jammers:
            kind: JammerKind = next((kind for kind in JAMMER_KINDS if kind == wanted), "barrage")
            self._jammers[wanted] = Jammer(kind, JNR_DB, self._cell)
        position = round((time.monotonic() - self._started_at) * self._tuning.sample_rate_hz)
        for block in range(LOOK_BLOCKS):
            on_cell_clock, samples = self._cell.position, self._cell.read(length)
            if wanted:
                samples += self._jammers[wanted].samples(on_cell_clock, length)
            self._watchdog.watch(Chunk(self._tuning, position + block * length, samples, after_gap=not block))
        self._watchdog.overflows = 0  # the pauses are on purpose
