"""`jamwatch simulate`: write simulated KPIs, with their labels, as a tidy table."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xapp.errors import InputError
from xapp.sources.wording import counted

if TYPE_CHECKING:
    from xapp.sim.scenario import Scenario

TABLE_I, MIXED = "table-i", "mixed"
MAX_ROWS = 100_000_000
ROWS_AT_ONCE = 50_000

_WHAT = (
    "A scenario file (YAML or JSON); or a cause to draw random scenarios of, such as uplink_jamming, fade or none; "
    f"or '{MIXED}' for every cause; or '{TABLE_I}' for the 13 jammers of Wang et al."
)


def register(app: typer.Typer) -> None:
    app.command()(simulate)


def simulate(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The table to write: .csv, .csv.gz or .parquet.")],
    what: Annotated[str, typer.Argument(metavar="SCENARIO", help=_WHAT)] = "uplink_jamming",
    runs: Annotated[int, typer.Option(min=1, max=10_000, help="Of each cause or jammer, each with another seed.")] = 1,
    seed: Annotated[int | None, typer.Option(min=0, help="Of the first run. 0, or the file's, unless given.")] = None,
    kpis: Annotated[
        str | None, typer.Option(metavar="STACK", help="Only what this stack sends: srsran, oai...")
    ] = None,
    period: Annotated[float | None, typer.Option(metavar="SECONDS", help="Between reports.")] = None,
    ues: Annotated[int | None, typer.Option(metavar="COUNT", help="So many still, busy UEs.")] = None,
) -> None:
    """Simulate a cell with jammers or benign trouble, and write its labelled KPIs."""
    from pydantic import ValidationError

    from xapp.sim.cell import SimulatedCell
    from xapp.sources.tidy import TidyWriter

    given = {name: value for name, value in {"kpis": kpis, "period_s": period, "ues": ues}.items() if value is not None}
    try:
        scenarios = {name: scenario.but(**given) for name, scenario in _scenarios(what, runs, seed)}
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ") for fault in error.errors())
        raise InputError(f"{what}: {'; '.join(faults)}") from error
    if sum(scenario.periods * max(scenario.ue_count, 1) for scenario in scenarios.values()) > MAX_ROWS:
        raise InputError(f"that would be more than the limit of {MAX_ROWS:,} rows")

    rows = jammed = 0
    sent = {kpi for scenario in scenarios.values() for kpi in scenario.kpi_names}
    with TidyWriter(out, sent, runs=len(scenarios) > 1, labels=True) as writer:
        for name, scenario in scenarios.items():
            cell, stride = SimulatedCell(scenario), ROWS_AT_ONCE // (scenario.ue_count + 10)
            for done in range(0, scenario.periods, stride):
                part = cell.advance(min(stride, scenario.periods - done))
                writer.write(part.reports, name, part.jammed, part.jammer)
                rows, jammed = rows + len(part.reports), jammed + int(part.jammed.sum())
    print(f"Wrote {counted(rows, 'simulated row')} ({jammed:,} jammed) of {counted(len(scenarios), 'run')} to {out}.")


def _scenarios(what: str, runs: int, first_seed: int | None) -> Iterator[tuple[str, "Scenario"]]:
    from xapp.sim import draw
    from xapp.sim.scenario import Scenario

    seeds = range(first_seed or 0, (first_seed or 0) + runs)
    if what == TABLE_I:
        drawn = {
            f"{mhz}mhz{dbm:+}dbm-{s}": draw.table_i_scenario(mhz, dbm, s) for s in seeds for mhz, dbm in draw.TABLE_I
        }
    elif what in (MIXED, *draw.CAUSES):
        drawn = {f"{c}-{s}": draw.draw_scenario(c, s) for s in seeds for c in draw.CAUSES if what in (MIXED, c)}
    elif Path(what).is_file():
        scenario = Scenario.model_validate(_read(Path(what)))
        first = scenario.seed if first_seed is None else first_seed
        yield from ((f"seed-{seed}", scenario.but(seed=seed)) for seed in range(first, first + runs))
        return
    else:
        raise InputError(f"{what} is no file, and none of {', '.join((*draw.CAUSES, MIXED, TABLE_I))}")
    # Each drawn scenario is another site, so its cell must not share a baseline with the others.
    yield from ((name, scenario.but(cell=name)) for name, scenario in drawn.items())


def _read(path: Path) -> Any:
    from xapp.yaml_text import read_yaml

    try:
        return read_yaml(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
