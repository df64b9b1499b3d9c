"""`augkit report`."""

import click

import augkit
from augkit.build.settings import DEFAULT_OUT


@click.command()
@click.argument("out", default=DEFAULT_OUT)
@click.option("-o", "--out", "page", metavar="FILE.html", help="The page. [default: OUT/report.html]")
@click.option("--split", metavar="NAME", help="Take the pictures from this split. [default: the first train]")
def report(out: str, page: str | None, split: str | None) -> None:
    """Write one self-contained HTML page about a set.

    It opens with what needs attention. Then come rows per class, parents beside their children, spectra,
    the leakage audit and the command that rebuilds the set. Its path is printed.

    \b
    Example:
      augkit report augkit-out -o report.html
    """
    click.echo(click.format_filename(augkit.write_report(out, page, split=split)))
