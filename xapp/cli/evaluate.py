"""`jamwatch evaluate`: train on some runs, test on the others, and write a report."""

import json
from pathlib import Path
from typing import Annotated

import typer

from xapp.cli.reading import Files, tell, with_reading_options
from xapp.cli.train import DEFAULT_WINDOW, Background, PairRats, Seed, UseLstm, Window, read_labelled
from xapp.errors import InputError
from xapp.sources.options import ReadOptions

SHIPPED = "shipped"
HTML_FILE, JSON_FILE = "evaluation.html", "evaluation.json"


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


@with_reading_options
def evaluate(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help=f"Gets {HTML_FILE} and {JSON_FILE}.")] = Path("evaluation"),
    model: Annotated[
        str | None, typer.Option(metavar="DIR", help=f"Test this model, or '{SHIPPED}', on every run. Trains nothing.")
    ] = None,
    test_share: Annotated[float, typer.Option(min=0.05, max=0.95, help="Of the runs of each jammer type.")] = 0.25,
    window: Window = DEFAULT_WINDOW,
    pair_rats: PairRats = False,
    lstm: UseLstm = True,
    background: Background = True,
    poisoning: Annotated[bool, typer.Option(help="Also calibrate on data with jammed rows hidden in it.")] = True,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the JSON in place of the summary.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Measure each detector on labelled runs that it was not trained on, and write an HTML report and JSON."""
    import numpy as np

    from xapp.store.model_dir import load_model
    from xapp.training.evaluation import evaluate as evaluation
    from xapp.training.evaluation.report import as_html, as_text
    from xapp.training.train import Recipe, train

    if np.isnan(test_share):
        raise InputError("--test-share must be a number")
    tested = load_model(None if model is None or model == SHIPPED else Path(model))
    test, rng = read_labelled(files, reading), np.random.default_rng(seed)
    training, test = evaluation.split_by_run(test, test_share, rng) if model is None else ([], test)
    examples = None
    _write(out, {})  # find a bad destination before the work, not after
    if training:
        tested, examples = train(training, Recipe(window, pair_rats, lstm, background, seed), tested.network, tell)
    results = evaluation.evaluate(tested, test, rng, training=training, examples=examples, poison=poisoning, tell=tell)
    results["files"] = [file.name for file in files]
    document = json.dumps(results, allow_nan=False)
    _write(out, {JSON_FILE: document + "\n", HTML_FILE: as_html(results)})
    print(document if as_json else as_text(results))
    tell(f"Wrote {out / HTML_FILE} and {out / JSON_FILE}.")


def _write(folder: Path, texts: dict[str, str]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8", "replace")
    except OSError as error:
        raise InputError(f"the report cannot be written to the folder {folder}: {error.strerror}") from error
