"""`jamwatch watchdog`: the process at the radio."""

import contextlib
import logging
import os
import signal
import socket
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xapp.cli.iq_options import Bandwidth, Datatype, Frequency, Gain, Rate, Spacing, checked, read_secret
from xapp.errors import InputError

if TYPE_CHECKING:
    from xapp.spectrum.frames_pb2 import Reply
    from xapp.spectrum.iq.recording import Stated
    from xapp.spectrum.iq.stream import Chunk
    from xapp.spectrum.iq.usrp import Usrp

log = logging.getLogger(__name__)
TOKEN_VARIABLE = "JAMWATCH_WATCHDOG_TOKEN"
_SOURCE = "uhd:addr=HOST for a USRP, tcp://HOST:PORT for a GNU Radio ZMQ sink, or a recording to play in real time."


def register(app: typer.Typer) -> None:
    app.command()(watchdog)


def watchdog(
    source: Annotated[str, typer.Argument(help=_SOURCE)],
    name: Annotated[str | None, typer.Option(help="By which the xApp maps it to cells. Default: the host's.")] = None,
    sidecar: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Default: 127.0.0.1:4570.")] = None,
    token_file: Annotated[Path | None, typer.Option(help=f"Holds the token, instead of {TOKEN_VARIABLE}.")] = None,
    tls_ca: Annotated[Path | None, typer.Option(help="Use TLS, and trust this certificate.")] = None,
    relearn: Annotated[bool, typer.Option("--relearn", help="Learn a new baseline, as after a retune.")] = False,
    decision_ms: Annotated[int | None, typer.Option(help="Time between decisions: 5 (the default) to 20.")] = None,
    spectrograms_per_s: Annotated[float | None, typer.Option(help="Sent while nothing is suspected (1).")] = None,
    buffer_megabytes: Annotated[float | None, typer.Option(help="Of frames waiting for the sidecar (16).")] = None,
    antenna: Annotated[str | None, typer.Option(help="A USRP's port, such as RX2.")] = None,
    lo_offset: Annotated[float, typer.Option(metavar="HZ", help="Moves a USRP's DC spike off centre.")] = 0.0,
    pull: Annotated[bool, typer.Option("--pull", help="The ZMQ sink is PUSH, not PUB.")] = False,
    datatype: Datatype = None,
    rate: Rate = None,
    frequency: Frequency = None,
    gain: Gain = None,
    bandwidth: Bandwidth = None,
    spacing: Spacing = None,
) -> None:
    """Watch every sample of a radio or a recording, and report to the sidecar. Prints each change of its verdict."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from xapp.spectrum.iq.recording import Stated
    from xapp.spectrum.iq.usrp import Usrp
    from xapp.spectrum.settings import WatchdogSettings
    from xapp.spectrum.watchdog import Watchdog

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    settings = checked(
        WatchdogSettings,
        name=name or socket.gethostname(),
        sidecar=sidecar,
        token=read_secret(TOKEN_VARIABLE, token_file),
        tls_ca=tls_ca,
        relearn=relearn,
        decision_ms=decision_ms,
        spectrograms_per_s=spectrograms_per_s,
        buffer_megabytes=buffer_megabytes,
    )
    stated = Stated(datatype=datatype, sample_rate_hz=rate, center_hz=frequency, gain_db=gain, channel_hz=bandwidth)
    usrp = Usrp(source.partition(":")[2], antenna, lo_offset) if source.partition(":")[0] == "uhd" else None
    running = Watchdog(settings, spacing, _VerdictPrinter())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(_chunks(source, usrp, stated, pull)) as chunks:
        running.run(chunks)
        if running.uplink.problem:
            raise InputError(running.uplink.problem)
        if not running.frames:
            raise InputError(f"{source} is too short: a decision takes 20 ms of samples")
    log.info(
        "%d frames, %d not delivered; %d gaps; coverage %.0f%%",
        *(running.frames, running.uplink.dropped_frames, running.overflows, 100 * running.coverage),
    )


def _chunks(source: str, usrp: "Usrp | None", stated: "Stated", pull: bool) -> "Generator[Chunk, None, None]":
    from xapp.spectrum.iq.recording import read_recording
    from xapp.spectrum.iq.stream import in_background, in_real_time
    from xapp.spectrum.iq.usrp import receive_usrp
    from xapp.spectrum.tuning import Tuning

    if not usrp and "://" not in source:
        yield from in_real_time(read_recording(Path(source), stated))
        return
    if stated.sample_rate_hz is None or stated.center_hz is None or (usrp and stated.gain_db is None):
        raise InputError("a USRP needs --rate, --frequency and --gain" if usrp else "ZMQ needs --rate and --frequency")
    tuning = Tuning(stated.sample_rate_hz, stated.center_hz, stated.gain_db, stated.channel_hz)
    if usrp:
        yield from in_background(receive_usrp(usrp, tuning))
    else:
        from xapp.spectrum.iq.gnuradio import receive_gnuradio

        yield from in_background(receive_gnuradio(source, tuning, pull=pull))


class _VerdictPrinter:
    def __init__(self) -> None:
        self._shown = ""

    def __call__(self, reply: "Reply") -> None:
        from xapp.cli.incident_table import printable
        from xapp.spectrum.wire import state_name

        state = state_name(reply.verdict)
        if reply.HasField("verdict") and state not in (self._shown, "suspect"):
            self._shown = state
            print(printable(f"{state} {reply.verdict.kind or reply.verdict.note}".strip()), flush=True)
