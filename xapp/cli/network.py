"""`jamwatch network`: check an edited root-cause network."""

from pathlib import Path
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(network)


def network(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A model's network.yaml.")],
) -> None:
    """Check an edited root-cause network, and bring the table beside it up to date."""
    from xapp.errors import InputError
    from xapp.explain.network import DEFINITION_FILE, TABLE_FILE, Network

    table = file.with_name(TABLE_FILE)
    try:
        checked = Network.from_files({DEFINITION_FILE: file.read_bytes()})
        if file.name == DEFINITION_FILE:  # a draft under another name must not touch the table in use
            partial = file.with_name(f".{TABLE_FILE}.partial")
            partial.write_bytes(checked.to_files()[TABLE_FILE])
            partial.replace(table)
    except InputError as error:
        raise InputError(f"{file}: {str(error).removeprefix(f'{DEFINITION_FILE}: ')}") from None
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    print(f"{len(checked.definition.causes)} causes, {len(checked.definition.nodes) - 1} nodes, every check holds:")
    for check, probability in checked.check_results():
        print(f"  jamming {probability:4.0%}  {check.name}")
