"""`augkit export`."""

import json
from typing import Any

import click

import augkit
from augkit.build.settings import DEFAULT_OUT
from augkit.cli.options import Command, json_option, options_from
from augkit.cli.progress import ProgressBars
from augkit.store.export.settings import ExportSettings


@click.command(cls=Command)
@click.argument("source", default=DEFAULT_OUT, metavar="[SET]")
@click.option(
    "-o", "--out", required=True, metavar="OUT", help="A new or empty folder, or an earlier export."
)
@json_option
@options_from(ExportSettings)
def export(as_json: bool, **options: Any) -> None:
    """Write a set as audio folders, Parquet or WebDataset.

    Audio comes from a set made with --features waveform. Of any other set, Parquet and WebDataset hold the
    stored features.

    \b
    Example:
      augkit export waves -o waves-parquet --format parquet
    """
    with ProgressBars() as bars:
        result = augkit.export(progress=bars, **options)
    click.echo(json.dumps(result.to_dict()) if as_json else result)
