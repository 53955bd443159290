"""What the commands that read KPI files share: their flags, a progress bar, and the reader's notes."""

import functools
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xapp.errors import InputError
from xapp.sources.options import FORMATS, ReadOptions

if TYPE_CHECKING:
    from xapp.sources.dataset import Dataset

Files = Annotated[list[Path], typer.Argument(help="KPI recordings. Each is a run of its own, unless --join is given.")]


def _flag(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Reading files", show_default=False)


def _read_options(
    format_name: Annotated[str | None, _flag("--format", "NAME", f"If not recognised: {', '.join(FORMATS)}.")] = None,
    column_map: Annotated[Path | None, _flag("--map", "YAML", "A column map, for any other table.")] = None,
    labels: Annotated[Path | None, _flag("--labels", "CSV", "Jammed intervals, with columns start and end.")] = None,
    period: Annotated[float | None, _flag("--period", "SECONDS", "Between reports, where the file omits it.")] = None,
    time_format: Annotated[str | None, _flag("--time-format", "LAYOUT", "Such as '%d/%m/%Y %H:%M:%S'.")] = None,
    timezone: Annotated[str, _flag("--timezone", "ZONE", "Of dates that name none; UTC unless given.")] = "UTC",
    decimal: Annotated[str | None, _flag("--decimal", "MARK", "'.' or ',', where numbers leave it open.")] = None,
    join: Annotated[bool, _flag("--join", None, "The files are pieces of one recording.")] = False,
) -> ReadOptions:
    if period is not None and not 0 < period < math.inf:
        raise InputError("--period must be a positive number of seconds")
    if decimal not in (None, ".", ","):
        raise InputError("--decimal must be '.' or ','")
    return ReadOptions(format_name, column_map, labels, period, time_format, timezone, decimal, join)


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the command's `reading: ReadOptions` parameter with the flags that fill it."""
    flags = inspect.signature(_read_options).parameters
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "reading"]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *flags.values())]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        reading = _read_options(**{name: arguments.pop(name) for name in flags})
        command(**arguments, reading=reading)

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the amount done. Draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(label, total=total or None)
        yield lambda done: progress.update(task, completed=done)


@contextmanager
def read_files(files: Sequence[Path], options: ReadOptions) -> Iterator["Dataset"]:
    from xapp.sources.dataset import open_dataset

    with ExitStack() as stack:
        with progress_bar("Reading", sum(file.stat().st_size for file in files if file.is_file())) as advance:
            dataset = stack.enter_context(open_dataset(files, options, advance))
        told = dataset.notes
        tell(*told)
        yield dataset
        tell(*(note for note in dataset.notes if note not in told))


def tell(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)
