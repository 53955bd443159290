"""The `jamwatch` command. A command's module imports the heavy libraries only when it runs."""

import os
import sys

import typer

from xapp.cli import (
    calibrate,
    decode,
    demo,
    detect,
    doctor,
    evaluate,
    network,
    run,
    sidecar,
    simulate,
    spectrum,
    train,
    watchdog,
)
from xapp.cli.incident_table import printable
from xapp.errors import InputError

app = typer.Typer(help="Detect and explain jamming of 4G and 5G cells.", no_args_is_help=True, add_completion=False)

for command in (
    demo,
    run,
    doctor,
    detect,
    calibrate,
    train,
    evaluate,
    network,
    simulate,
    decode,
    watchdog,
    sidecar,
    spectrum,
):
    command.register(app)


def main() -> None:
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries the flush again at exit
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error), 1)


def _fail(message: str, status: int) -> None:
    print("jamwatch:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(status)
