"""The `jamwatch` command. A command's module imports the heavy libraries only when it runs."""

import importlib
import pkgutil
import sys

import typer

from xapp.errors import InputError

app = typer.Typer(help="Detect and explain jamming of 4G and 5G cells.", no_args_is_help=True, add_completion=False)


@app.callback()
def _commands() -> None:
    pass


for _module in pkgutil.iter_modules(__path__):
    if register := getattr(importlib.import_module(f"{__name__}.{_module.name}"), "register", None):
        register(app)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"jamwatch: {error}", file=sys.stderr)
        sys.exit(2)
