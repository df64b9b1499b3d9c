"""`augkit verify`."""

import json
import sys

import click

import augkit
from augkit.build.settings import DEFAULT_OUT
from augkit.cli.options import json_option


@click.command()
@click.argument("out", default=DEFAULT_OUT)
@click.option(
    "--sample",
    type=click.IntRange(0),
    default=200,
    metavar="N",
    show_default=True,
    help="Rows of each method to make again.",
)
@json_option
def verify(out: str, sample: int, as_json: bool) -> None:
    """Check a set's checksums, counts, values, ancestry and leakage.

    It searches the splits afresh for shared groups, overlapping segments and copies of a recording, and says
    what it could not check.

    Exits with 1 if anything is wrong. To mend a set, delete the damaged shards and run the command that
    made it again. Only those shards are made afresh.

    \b
    Example:
      augkit verify augkit-out
    """
    result = augkit.verify(out, sample)
    click.echo(json.dumps(result.to_dict()) if as_json else result)
    sys.exit(0 if result else 1)
