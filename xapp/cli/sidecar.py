"""`jamwatch sidecar`: judge the frames of spectrum watchdogs, beside the xApp."""

import json
import logging
import os
import signal
import threading
from pathlib import Path
from typing import Annotated, Any

import typer

from xapp.cli.iq_options import checked, read_secret
from xapp.errors import InputError

log = logging.getLogger(__name__)
PREFIX = "JAMWATCH_SIDECAR_"


def register(app: typer.Typer) -> None:
    app.command()(sidecar)


def _option(setting: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(envvar=PREFIX + setting, help=text, metavar=metavar, show_default=False)


def sidecar(
    listen: Annotated[str | None, _option("LISTEN", "Where clients connect (127.0.0.1:4570).", "HOST:PORT")] = None,
    state: Annotated[Path | None, _option("STATE", "Keeps each watchdog's baseline in DIR/NAME.", "DIR")] = None,
    token_file: Annotated[Path | None, _option("TOKEN_FILE", f"Holds the token, instead of {PREFIX}TOKEN.")] = None,
    watchdog_tokens: Annotated[
        Path | None, _option("WATCHDOG_TOKENS", "JSON file of names and their own tokens. No other may connect.")
    ] = None,
    tls_cert: Annotated[Path | None, _option("TLS_CERT", "PEM file with a certificate and its key.")] = None,
    detector: Annotated[str | None, _option("DETECTOR", "baseline (the default), cnn or cae.")] = None,
    model: Annotated[Path | None, _option("MODEL", "From `spectrum train`, for cnn or cae.", "DIR")] = None,
    learn_s: Annotated[float | None, _option("LEARN_S", "Air time from which a baseline is learned (10).")] = None,
    confirm_s: Annotated[float | None, _option("CONFIRM_S", "Time over which a jammer is confirmed (1).")] = None,
    max_watchdogs: Annotated[int | None, _option("MAX_WATCHDOGS", "Connected at once (64).")] = None,
    max_frames_per_s: Annotated[float | None, _option("MAX_FRAMES_PER_S", "From each watchdog (250).")] = None,
    max_megabytes_per_s: Annotated[float | None, _option("MAX_MEGABYTES_PER_S", "From each watchdog (50).")] = None,
) -> None:
    """Judge what spectrum watchdogs send, and serve the verdicts to the xApp."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from xapp.service.logs import json_logs, set_log_level
    from xapp.spectrum.settings import SidecarSettings
    from xapp.spectrum.sidecar import Sidecar

    try:
        own_tokens = json.loads(watchdog_tokens.read_bytes()) if watchdog_tokens else None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {watchdog_tokens} as JSON: {error}") from error
    settings = checked(
        SidecarSettings,
        listen=listen,
        state=state,
        token=read_secret(f"{PREFIX}TOKEN", token_file),
        watchdog_tokens=own_tokens,
        tls_cert=tls_cert,
        detector=detector,
        model=model,
        learn_s=learn_s,
        confirm_s=confirm_s,
        max_watchdogs=max_watchdogs,
        max_frames_per_s=max_frames_per_s,
        max_megabytes_per_s=max_megabytes_per_s,
    )
    server, stopping = Sidecar(settings), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with json_logs():
        set_log_level("info")
        server.start()
        log.info("listening on %s", server.address)
        if not settings.state and settings.detector == "baseline":
            log.warning("without --state, baselines are learned anew on each start, even while a jammer is on")
        stopping.wait()
        server.stop()
