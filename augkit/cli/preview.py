"""`augkit preview`."""

from pathlib import Path
from typing import Any

import click

from augkit.build.settings import DEFAULT_METHOD
from augkit.cli.options import Command, options_from
from augkit.frontend.settings import FeatureSettings
from augkit.report.settings import PreviewSettings

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(cls=Command)
@click.argument("file", type=_FILE)
@click.option(
    "-m",
    "--method",
    multiple=True,
    default=[DEFAULT_METHOD],
    metavar="METHOD",
    help="As for `augkit balance`; repeat it to compare methods or options. [default: auto]",
)
@click.option("--partner", type=_FILE, help="A second clip, for methods that take two parents.")
@click.option(
    "-o",
    "--out",
    type=click.Path(path_type=Path),
    default="augkit-preview",
    show_default=True,
    metavar="FOLDER|FILE.png",
    help="Where the picture goes. Audio goes beside it.",
)
@options_from(PreviewSettings, FeatureSettings)
def preview(file: Path, method: tuple[str, ...], partner: Path | None, out: Path, **options: Any) -> None:
    """Draw one clip before and after each method.

    Waveform methods also give WAV files to listen to, and with --features waveform every method does. Each
    file's path is printed.

    \b
    Examples:
      augkit preview dog/1.wav --draws 4
      augkit preview dog/1.wav -m rayleigh -m rayleigh:max_gain=2 -m pitch --draws 2
      augkit preview dog/1.wav -m mix-shuffle --partner dog/2.wav -o mix.png
    """
    from augkit.report.preview import Preview
    from augkit.report.preview_files import write_preview

    made = Preview(file, method, partner, options)
    for path in write_preview(made, [file, partner or file], out):
        click.echo(click.format_filename(path))
