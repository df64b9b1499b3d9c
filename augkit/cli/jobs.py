"""`augkit balance`, `augkit expand` and `augkit extract`."""

import gc
import json
from collections.abc import Callable
from typing import Any

import click

import augkit
from augkit.build.settings import DEFAULT_METHOD, DEFAULT_OUT, OPTIONS_OF
from augkit.cli.config import config_option
from augkit.cli.options import Command, json_option, options_from
from augkit.cli.progress import ProgressBars

_method_option = click.option(
    "-m",
    "--method",
    multiple=True,
    metavar="METHOD",
    help="A method, or a policy such as 'speed+rayleigh:p=0.5' or 'room|gaussian'. Repeat it to share the "
    "new rows among several. `augkit methods` lists them. "
    f"[default: {DEFAULT_METHOD}]",
)
_like_option = click.option(
    "--like", metavar="SET", help="Take the features, window, channels and class order of this set."
)


def _job(own_option: Callable[..., Any]) -> Callable[[Callable[..., Any]], click.Command]:
    def decorate(function: Callable[..., Any]) -> click.Command:
        out = click.option(
            "-o", "--out", default=DEFAULT_OUT, metavar="OUT", show_default=True, help="The set's folder."
        )
        declared = options_from(*OPTIONS_OF[function.__name__])
        for add in (
            declared,
            json_option,
            config_option,
            own_option,
            out,
            click.argument("source", required=False),
        ):
            function = add(function)
        return click.command(cls=Command)(function)

    return decorate


def _run(name: str, as_json: bool, **options: Any) -> None:
    # The libraries' objects live as long as the process, so they are never searched for cycles.
    gc.disable()
    job = getattr(augkit, name)
    gc.freeze()
    gc.enable()
    if options.get("method") == ():  # An update then takes its set's.
        del options["method"]
    with ProgressBars() as bars:
        summary = job(progress=bars, **options)
    click.echo(json.dumps(summary.to_dict()) if as_json else summary)


@_job(_method_option)
def balance(**options: Any) -> None:
    """Top classes up to a target with augmented rows.

    SOURCE is a folder of class folders, a data set's folder, a table of paths and labels, or a set that
    augkit made. It defaults to the current folder. Run the same command again to resume.

    \b
    Examples:
      augkit balance --target 4800
      augkit balance clips.csv -o set --target max --folds 5 --dry-run
      augkit balance set -o set2 --target max -m room -m rayleigh+specaugment
      augkit balance -o set --update
    """
    _run("balance", **options)


@_job(_method_option)
def expand(**options: Any) -> None:
    """Make N copies of every training row with each method.

    SOURCE is as for `augkit balance`.

    \b
    Example:
      augkit expand sounds -o set --copies 2 -m room -m specaugment
    """
    _run("expand", **options)


@_job(_like_option)
def extract(**options: Any) -> None:
    """Store the features of audio, labelled or not, with no new rows.

    \b
    Example:
      augkit extract field-recordings -o field --like augkit-out
    """
    _run("extract", **options)
