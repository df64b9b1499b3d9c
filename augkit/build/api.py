"""The three jobs, as functions."""

import os
from typing import Any

from augkit.augmentation.chain import parse_methods
from augkit.build.account.summary import Summary
from augkit.build.job import run_job
from augkit.build.request import Request, place
from augkit.build.running.workers import Progress
from augkit.build.settings import DEFAULT_OUT

Location = str | os.PathLike


def balance(
    source: Location = ".", out: Location = DEFAULT_OUT, *, method: Any = "rayleigh", **options: Any
) -> Summary:
    """Top classes up to `target` rows and write the set to `out`, as `augkit balance` does.

    Parameters
    ----------
    source
        A folder of labelled audio, a label file, or an existing set.
    out
        The set's folder. An unfinished set there is resumed, and a finished one is left alone.
    method
        Text as on the command line, a `Method`, an audiomentations transform or an
        `f(samples, sample_rate)`. The methods of a list share the new rows equally.
    **options
        Any option of the command, with underscores: `target=4800`, `folds=5`, `n_mels=64`, `dry_run=True`.
        Also `client`, a Dask client, and `progress`, an `f(stage, done, total)`.

    Returns
    -------
    Summary
        Print it for the closing table. Notices also go to the logger "augkit".
    """
    return _run("balance", source, out, parse_methods(method), **options)


def expand(
    source: Location = ".", out: Location = DEFAULT_OUT, *, method: Any = "rayleigh", **options: Any
) -> Summary:
    """Make `copies` new rows from every training row with every method. Otherwise like `balance`."""
    return _run("expand", source, out, parse_methods(method), **options)


def extract(
    source: Location = ".", out: Location = DEFAULT_OUT, *, like: Location | None = None, **options: Any
) -> Summary:
    """Store the features of audio, labelled or not, with no new rows. Otherwise like `balance`.

    `like` is a set whose feature settings, window, channels and class order the new one takes.
    """
    return _run("extract", source, out, (), like, **options)


def _run(
    command: str,
    source: Location,
    out: Location,
    methods: tuple,
    like: Location | None = None,
    /,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    if hasattr(options.get("scheduler"), "submit"):
        client = options.pop("scheduler")
    paths = place(source, "source"), place(out, "out")
    request = Request(command, *paths, methods, options, None if like is None else place(like, "like"))
    return run_job(request, client, progress)
