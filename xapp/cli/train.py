"""`jamwatch train`: learn a site and the supervised detectors from labelled data."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xapp.cli.incident_table import printable
from xapp.cli.reading import Files, read_files, tell, with_reading_options
from xapp.errors import InputError
from xapp.sources.options import ReadOptions
from xapp.sources.wording import counted

if TYPE_CHECKING:
    from xapp.training.runs import LabelledRun

DEFAULT_WINDOW = 10
MAX_ROWS = 5_000_000  # they are held in memory, at about 250 bytes each

Window = Annotated[int, typer.Option("--window", "-k", min=1, max=32, help="Reports that the LSTM reads at once.")]
PairRats = Annotated[
    bool, typer.Option("--pair-rats", help="In NSA, the LSTM reads a UE's LTE and NR reports in turn.")
]
UseLstm = Annotated[bool, typer.Option(help="Fit the LSTM, which needs torch.")]
Background = Annotated[bool, typer.Option(help="Add simulated jammers and benign trouble that your data may lack.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same data and seed give the same result.")]


def register(app: typer.Typer) -> None:
    app.command()(train)


@with_reading_options
def train(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    window: Window = DEFAULT_WINDOW,
    pair_rats: PairRats = False,
    lstm: UseLstm = True,
    background: Background = True,
    start: Annotated[Path | None, typer.Option("--from", metavar="DIR", help="Refine this model's network.")] = None,
    seed: Seed = 0,
    *,
    reading: ReadOptions,
) -> None:
    """Learn each cell's baselines, the forest and the LSTM from recordings with jammed and clean rows."""
    from xapp.explain.network import DEFINITION_FILE
    from xapp.store.model_dir import check_destination, load_model, save_model
    from xapp.training import train as training

    check_destination(out)
    recipe = training.Recipe(window, pair_rats, lstm, background, seed)
    edited = out if (out / DEFINITION_FILE).exists() else None  # training again must not discard an edit
    network = load_model(start or edited).network
    runs = read_labelled(files, reading)
    model, examples = training.train(runs, recipe, network, tell)
    save_model(replace(model, provenance=model.provenance | {"files": [file.name for file in files]}), out)

    detectors = " and ".join(detector.name for detector in model.detectors)
    print(f"Trained {detectors} on {counted(len(examples), 'report')} of {counted(len(runs), 'run')}.")
    if types := sorted(set(examples.jammer[examples.jammed]) - {""}):
        print(f"Jammer types: {printable(', '.join(types[:20]))}{', ...' * (len(types) > 20)}.")
    print(f"Use it with: jamwatch detect FILE --model {out}")


def read_labelled(files: list[Path], reading: ReadOptions) -> list["LabelledRun"]:
    from xapp.training.runs import LabelledRun

    with read_files(files, reading) as data:
        if data.row_count > MAX_ROWS:
            raise InputError(f"{data.row_count:,} rows are more than the limit of {MAX_ROWS:,}: leave out some runs")
        chunks = ((run.name, run.whole()) for run in data.runs())
        return [LabelledRun(name, chunk.reports, chunk.jammed, chunk.jammer) for name, chunk in chunks]
