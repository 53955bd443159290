"""Options and settings that the spectrum commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from xapp.errors import InputError

if TYPE_CHECKING:
    from pydantic import BaseModel

Settings = TypeVar("Settings", bound="BaseModel")
_SAMPLES = "Samples"


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=_SAMPLES, show_default=False)


Recording = Annotated[Path, typer.Argument(metavar="FILE", help="A SigMF recording, or raw samples such as x.cf32.")]
Datatype = Annotated[str | None, _option("--datatype", "TYPE", "cf32, ci16, ci8 or any other SigMF datatype.")]
Rate = Annotated[float | None, _option("--rate", "HZ", "Sample rate, such as 122.88e6.")]
Frequency = Annotated[float | None, _option("--frequency", "HZ", "Centre frequency.")]
Gain = Annotated[float | None, _option("--gain", "DB", "The receiver's fixed gain.")]
Bandwidth = Annotated[float | None, _option("--bandwidth", "HZ", "The cell's channel. What lies outside is ignored.")]
Spacing = Annotated[float | None, _option("--spacing", "HZ", "Subcarrier spacing. Found in the signal unless given.")]


def checked(model: type[Settings], /, **given: Any) -> Settings:
    """Settings from the options that were given; the rest keep the model's defaults."""
    from pydantic import ValidationError

    try:
        return model(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ") for fault in error.errors())
        raise InputError("; ".join(faults).replace("Value error, ", "")) from error


def read_secret(variable: str, file: Path | None) -> str:
    """Never from the command line, which other users of the machine can read."""
    try:
        secret = file.read_text("utf-8-sig") if file else os.environ.get(variable)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read {file}: {error}") from error
    if not secret:
        raise InputError(f"a token is needed: set {variable}, or give --token-file")
    return secret
