"""`jamwatch demo`."""

from typing import Annotated

import typer

from xapp.errors import InputError

DASHBOARD_PORT = 8080


def register(app: typer.Typer) -> None:
    @app.command()
    def demo(
        stay: Annotated[bool, typer.Option("--stay", help="Keep the cells and the dashboard running.")] = False,
        port: Annotated[
            int | None, typer.Option(min=0, max=65535, help="Port of the dashboard: 8080 with --stay, else a free one.")
        ] = None,
    ) -> None:
        """Watch a simulated network meet a fade, a load surge and a jammer. Needs no RIC and no radio."""
        import logging

        from rich.console import Console

        from xapp.service.demo.story import run_demo
        from xapp.service.supervisor import until_signalled

        logging.basicConfig(level=logging.ERROR)
        if port is None:
            port = DASHBOARD_PORT if stay else 0
        try:
            as_intended = run_demo(Console(highlight=False, markup=False), port, stay, until_signalled())
        except InputError as error:
            raise InputError(str(error).replace("api.port", "--port")) from None
        raise typer.Exit(0 if as_intended else 1)
