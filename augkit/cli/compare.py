"""`augkit compare`."""

import json
from typing import Any

import click

import augkit
from augkit.cli.config import config_option
from augkit.cli.options import Command, json_option, options_from
from augkit.cli.progress import ProgressBars
from augkit.evaluation.settings import COMPARE_OPTIONS, DEFAULT_METHODS, DEFAULT_OUT


@click.command(cls=Command)
@click.argument("source", default=".")
@click.option(
    "-o", "--out", default=DEFAULT_OUT, metavar="OUT", show_default=True, help="Folder for results."
)
@click.option(
    "-m",
    "--method",
    multiple=True,
    default=DEFAULT_METHODS,
    metavar="VARIANT",
    help="A policy, which may end in +mixup; repeat it to compare several. [default: auto and rayleigh]",
)
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Split the results by this column; may be repeated."
)
@config_option
@json_option
@options_from(*COMPARE_OPTIONS)
def compare(as_json: bool, **options: Any) -> None:
    """Measure which policy helps on this data (extra: train).

    Trains a small model on each variant, over paired seeds and folds, and prints F1 with intervals on the
    differences. Three controls are always there: none (no balancing), weighted (a weighted sampler) and copy.
    SOURCE is as for `augkit balance`; if it holds nothing out, five folds are made. Run the command again to
    resume, or to add methods or seeds.

    \b
    Examples:
      augkit compare sounds
      augkit compare clips.csv -m auto -m 'room|specaugment' -m room+mixup --by device
      augkit compare sounds -m room --evaluate field-recordings --seeds 5
    """
    with ProgressBars() as bars:
        comparison = augkit.compare(progress=bars, **options)
    click.echo(json.dumps(comparison.to_dict()) if as_json else comparison)
