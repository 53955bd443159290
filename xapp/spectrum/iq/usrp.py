"""Samples from a USRP, through UHD's Python API."""

import contextlib
import logging
import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from xapp.errors import InputError
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.summary import block_samples
from xapp.spectrum.tuning import Tuning

log = logging.getLogger(__name__)

_IDENTIFYING_KEYS = {"addr", "mgmt_addr", "resource", "serial"}
_TIMEOUT_S = 0.2
_SETTLING_S = 0.1  # the oscillator and the DC correction settle after tuning
_FAILURES_TO_RESTART = 5
_FAILURES_TO_GIVE_UP = 50
_MAX_DRAINING_READS = 1000


@dataclass(frozen=True, slots=True)
class Usrp:
    device: str  # UHD's device arguments, such as "addr=192.168.40.2"
    antenna: str | None = None
    lo_offset_hz: float = 0.0

    def __post_init__(self) -> None:
        arguments = dict(part.partition("=")[::2] for part in self.device.replace(" ", "").split(","))
        if not any(arguments.get(key) for key in _IDENTIFYING_KEYS):
            raise InputError(
                "name the USRP by its address, as in uhd:addr=192.168.40.2 (or serial= for USB): "
                "without one UHD broadcasts, and takes the first radio that answers"
            )


def receive_usrp(usrp: Usrp, wanted: Tuning) -> Generator[Chunk | None, None, None]:
    """Chunks carry the tuning that the radio reports, which need not be the one that was asked for."""
    try:
        import uhd
    except ImportError as error:
        raise InputError("UHD's Python module is missing: install python3-uhd, or uhd from conda-forge") from error
    try:
        radio = uhd.usrp.MultiUSRP(usrp.device)
        tuning = _tune(uhd, radio, usrp, wanted)
        arguments = uhd.usrp.StreamArgs("fc32", "sc16")
        arguments.channels = [0]
        streamer = radio.get_rx_stream(arguments)
        try:
            yield from _stream(uhd, streamer, tuning)
        finally:
            with contextlib.suppress(RuntimeError):
                _stop(uhd, streamer)
    except RuntimeError as error:  # every UHD exception arrives as this
        raise InputError(f"the USRP at {usrp.device} failed: {error}") from error


def _tune(uhd: Any, radio: Any, usrp: Usrp, wanted: Tuning) -> Tuning:
    radio.set_rx_rate(wanted.sample_rate_hz, 0)
    offset = [usrp.lo_offset_hz] if usrp.lo_offset_hz else []
    radio.set_rx_freq(uhd.types.TuneRequest(wanted.center_hz, *offset), 0)
    radio.set_rx_gain(wanted.gain_db, 0)
    if usrp.antenna:
        radio.set_rx_antenna(usrp.antenna, 0)
    actual = Tuning(radio.get_rx_rate(0), radio.get_rx_freq(0), radio.get_rx_gain(0), wanted.channel_hz)
    if actual.difference(wanted):
        log.warning("the radio runs at %s, not at %s", actual, wanted)
    return actual


def _stream(uhd: Any, streamer: Any, tuning: Tuning) -> Generator[Chunk | None, None, None]:
    codes, rate = uhd.types.RXMetadataErrorCode, tuning.sample_rate_hz
    metadata, length = uhd.types.RXMetadata(), block_samples(rate)
    position, expected_tick, failures, after_gap = -math.ceil(_SETTLING_S * rate), None, 0, False
    _start(uhd, streamer)
    while True:
        buffer = np.empty(length, np.complex64)
        count = streamer.recv(buffer, metadata, _TIMEOUT_S)
        # An overflow is reported only after the samples that were queued before it, so every call is checked.
        if metadata.error_code != codes.none or not count:
            failures = 0 if metadata.error_code == codes.overflow else failures + 1
            if failures == _FAILURES_TO_GIVE_UP:
                raise RuntimeError(f"no samples for {failures} reads in a row ({metadata.strerror()})")
            if failures and failures % _FAILURES_TO_RESTART == 0:
                _stop(uhd, streamer)
                _start(uhd, streamer)
            after_gap = True
            yield None
            continue
        failures = 0
        if metadata.has_time_spec:
            tick = metadata.time_spec.to_ticks(rate)
            if expected_tick is not None and abs(tick - expected_tick) > 1:
                position, after_gap = position + max(tick - expected_tick, 0), True
            expected_tick = tick + count
        yield Chunk(tuning, position, buffer[:count], after_gap) if position >= 0 else None
        position, after_gap = position + count, False


def _start(uhd: Any, streamer: Any) -> None:
    command = uhd.types.StreamCMD(uhd.types.StreamMode.start_cont)
    command.stream_now = True
    streamer.issue_stream_cmd(command)


def _stop(uhd: Any, streamer: Any) -> None:
    streamer.issue_stream_cmd(uhd.types.StreamCMD(uhd.types.StreamMode.stop_cont))
    metadata, buffer = uhd.types.RXMetadata(), np.empty(1 << 18, np.complex64)
    for _ in range(_MAX_DRAINING_READS):
        if (
            not streamer.recv(buffer, metadata, _TIMEOUT_S)
            and metadata.error_code != uhd.types.RXMetadataErrorCode.overflow
        ):
            return
