"""`jamwatch run`, and `jamwatch settings`, which shows what it would run with."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

ConfigFile = Annotated[
    Path | None, typer.Option("--config", "-c", help="Settings in YAML or JSON, or an xApp descriptor.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting, such as log_level=debug.")
]


def register(app: typer.Typer) -> None:
    @app.command()
    def run(
        config: ConfigFile = None,
        model: Annotated[Path | None, typer.Option(help="A folder from calibrate or train.")] = None,
        port: Annotated[int | None, typer.Option(help="Port of the API and the dashboard (8080).")] = None,
        state: Annotated[Path | None, typer.Option(help="Folder for incidents and baselines.")] = None,
        overrides: Overrides = None,
    ) -> None:
        """Run the xApp: watch live cells, raise alarms, and serve the API and the dashboard."""
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are tiny

        from xapp.config import Sources
        from xapp.service.supervisor import serve

        flags = {"model": model, "api.port": port, "store.folder": state}
        given = [f"{key}={value}" for key, value in flags.items() if value is not None]
        serve(Sources(config, [*(overrides or []), *given]))

    @app.command()
    def settings(config: ConfigFile = None, overrides: Overrides = None) -> None:
        """Check the settings of `run`, and list each with its value and meaning."""
        from xapp.config import each_setting, load_settings

        for name, value, description in each_setting(load_settings(config, overrides or [])):
            print(f"{name}={json.dumps(value)}\n    {description}")
