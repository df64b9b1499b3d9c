"""`augkit seld`: scores, post-processing and a reference system for localisation and detection."""

import json
import logging
from pathlib import Path
from typing import Any

import click

from augkit.cli.options import Command, json_option, options_from
from augkit.cli.progress import ProgressBars
from augkit.errors import UsageError, import_extra
from augkit.options import options_of
from augkit.seld.settings import MAX_DRIFT_DEGREES, MISSING_RULES, CrnnSettings, RecipeSettings
from augkit.text_table import text_table

log = logging.getLogger("augkit")

_PATH = click.Path(path_type=Path)
_HEADINGS = ("error rate", "F score", "DOA error", "frame recall", "SELD score")


@click.group()
def seld() -> None:
    """Sound event localisation and detection, as in DCASE 2019 task 3.

    \b
    Example:
      augkit seld score metadata_dev predictions
    """


@seld.command()
@click.argument("references", metavar="REF", type=_PATH)
@click.argument("predictions", metavar="PRED", type=_PATH)
@click.option(
    "--missing",
    type=click.Choice(MISSING_RULES),
    default="error",
    show_default=True,
    help="For a file without a partner: stop, leave it out, or take its predictions as empty.",
)
@click.option(
    "--grid/--no-grid", default=True, help="Floor angles to 10 degrees, as the official script does."
)
@click.option("--classes", metavar="A,B,...", help="Class names in numbered order. [default: DCASE 2019's]")
@json_option
def score(references: Path, predictions: Path, classes: str | None, as_json: bool, **options: Any) -> None:
    """Give the official DCASE 2019 scores of prediction files.

    REF and PRED are two files, or folders whose CSV files pair up by name. Predictions are rows of
    frame,class,azimuth,elevation at 20 ms.

    \b
    Example:
      augkit seld score metadata_dev predictions --missing skip
    """
    from augkit.seld.predictions import seld_score

    if classes:
        options["classes"] = [name.strip() for name in classes.split(",")]
    scores = seld_score(references, predictions, **options)
    if as_json:
        click.echo(json.dumps(scores._asdict()))
    else:
        for heading, value in zip(_HEADINGS, scores, strict=True):
            click.echo(f"{heading:<12} {value:10.6f}")


@seld.command()
@click.argument("predictions", metavar="PRED", type=_PATH)
@click.option("-o", "--out", type=_PATH, required=True, help="A new folder, or a new file if PRED is one.")
@click.option(
    "--max-drift",
    type=click.FloatRange(0, 180),
    default=MAX_DRIFT_DEGREES,
    metavar="DEGREES",
    show_default=True,
    help="Leave an event alone if it moves more than this many degrees. 180 averages every event.",
)
@click.option(
    "--radius",
    type=click.FloatRange(0, 180, min_open=True),
    metavar="DEGREES",
    help="Average only directions this near each other, for a detector that runs sources together. Try 20.",
)
def pkr(predictions: Path, out: Path, max_drift: float, radius: float | None) -> None:
    """Give each detected event its mean direction. For sources that stand still.

    \b
    Example:
      augkit seld pkr predictions -o smoothed
    """
    from augkit.seld.pkr import regularise
    from augkit.seld.predictions import csv_files, read_predictions, write_predictions

    into_folder = predictions.is_dir() or out.is_dir() or out.suffix.lower() != ".csv"
    results = {
        out / f"{name}.csv" if into_folder else out: regularise(read_predictions(path), max_drift, radius)
        for name, path in csv_files(predictions).items()
    }
    for path in filter(Path.exists, results):
        raise UsageError(f"{path} exists, and pkr overwrites nothing; remove it or choose another --out")
    for path, result in results.items():
        write_predictions(path, result.detections)
    averaged, moving = map(sum, zip(*(result[1:] for result in results.values()), strict=True))
    click.echo(f"averaged {averaged:,} events in {len(results):,} files, written to {out}")
    if moving:
        log.warning(f"left {moving:,} events alone, as they move; --max-drift 180 takes them as static")


@seld.command(cls=Command)
@click.argument("source", type=_PATH, default=".")
@click.option("-o", "--out", type=_PATH, default="augkit-seld", show_default=True, help="The run's folder.")
@click.option("--workers", metavar="N", help="Processes that compute features. [default: all CPUs]")
@click.option("--overwrite", is_flag=True, help="Replace an earlier run in the folder.")
@json_option
@options_from(RecipeSettings, CrnnSettings)
def run(source: Path, out: Path, as_json: bool, **options: Any) -> None:
    """Train the two CRNNs, predict, apply PKR and score (extra: train).

    SOURCE is the DCASE 2019 task 3 download: metadata_dev beside foa_dev or mic_dev. OUT receives the
    features, the weights, and prediction files with and without PKR. The same command resumes.

    \b
    Example:
      augkit seld run TAU-2019 --fold 1 --rotations 3 --device cuda
    """
    recipe = RecipeSettings(**_take(options, RecipeSettings))
    settings = CrnnSettings(**_take(options, CrnnSettings))
    import_extra("torch", "train")
    from augkit.evaluation.seld.run import run_system

    with ProgressBars(unit="it") as bars:
        results = run_system(source, out, recipe, settings, progress=bars, **options)
    if as_json:
        plain = {
            part: {stage: one._asdict() for stage, one in both.items()} for part, both in results.items()
        }
        click.echo(json.dumps(plain))
        return
    rows = [
        [f"{part:<6}{stage}", *(f"{value:.4f}" for value in scores)]
        for part, both in results.items()
        for stage, scores in both.items()
    ]
    click.echo("\n".join(text_table([["", *_HEADINGS], *rows])))


def _take(options: dict[str, Any], group: type) -> dict[str, Any]:
    return {one.name: options.pop(one.name) for one in options_of(group) if one.name in options}
