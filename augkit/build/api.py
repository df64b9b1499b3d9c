"""The three jobs, as functions. `api.pyi` lists their options for editors."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING
from typing import Any

from augkit.build.executors.executor import Progress, open_executor
from augkit.build.job import run_job
from augkit.build.request import Location, make_request
from augkit.build.settings import DEFAULT_OUT, OPTIONS_OF
from augkit.build.summary import Summary
from augkit.errors import resumable
from augkit.options import options_of

_DOCUMENTATION = """

    Parameters
    ----------
    source : path
        A folder of labelled audio, a label file, or an existing set. By default the current folder, and
        with `update` the set's own source.
    out : path
        The set's folder. An unfinished set there is resumed, and a finished one is left alone.{own}
    client : distributed.Client
        Run on this Dask client.
    progress : callable
        Called as `progress(stage, done, total)`.{options}

    Returns
    -------
    Summary
        Print it for the closing table. Notices also go to the logger "augkit".
    """
_METHOD = """
    method : str, Policy, callable or list
        Text as on the command line, a policy, an audiomentations transform or an `f(samples, sample_rate)`.
        The methods of a list share the new rows equally."""
_LIKE = """
    like : path
        A set whose features, window, channels, class order and training statistics the new one takes."""


def _with_options(job: Callable[..., Summary]) -> Callable[..., Summary]:
    """Spell out the job's options in its signature and docstring, from the classes that declare them."""
    signature, parameter = inspect.signature(job), inspect.Parameter
    fields = [field for group in OPTIONS_OF[job.__name__] for field in options_of(group)]
    keywords = [
        parameter(
            field.name,
            parameter.KEYWORD_ONLY,
            default=None if field.default is MISSING else field.default,
            annotation=field.type | None if field.default is MISSING else field.type,
        )
        for field in fields
    ]
    *named, _ = signature.parameters.values()
    job.__signature__ = signature.replace(parameters=named + keywords)
    options = "".join(f"\n    {field.name}\n        {field.metadata['help']}" for field in fields)
    own = _LIKE if "like" in signature.parameters else _METHOD
    job.__doc__ = (job.__doc__ or "") + _DOCUMENTATION.format(own=own, options=options)
    return job


@_with_options
def balance(
    source: Location | None = None,
    out: Location = DEFAULT_OUT,
    *,
    method: Any = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Top classes up to `target` rows and write the set to `out`, as `augkit balance` does."""
    return _run("balance", source, out, method, None, client, progress, options)


@_with_options
def expand(
    source: Location | None = None,
    out: Location = DEFAULT_OUT,
    *,
    method: Any = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Make `copies` new rows from every training row with every method, as `augkit expand` does."""
    return _run("expand", source, out, method, None, client, progress, options)


@_with_options
def extract(
    source: Location | None = None,
    out: Location = DEFAULT_OUT,
    *,
    like: Location | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Store the features of audio, labelled or not, with no new rows, as `augkit extract` does."""
    return _run("extract", source, out, None, like, client, progress, options)


def _run(
    command: str,
    source: Location | None,
    out: Location,
    method: Any,
    like: Location | None,
    client: Any,
    progress: Progress | None,
    options: dict[str, Any],
) -> Summary:
    if hasattr(options.get("scheduler"), "submit"):
        client = options.pop("scheduler")
    hint = "; every worker must see the same paths" if client is not None or options.get("scheduler") else ""
    with resumable(out, "shards", hint):
        request = make_request(command, source, out, method, like, options)
        with open_executor(request.running, client, progress) as executor:
            if request.writes_audio:
                from augkit.build.audio_job import run_audio_job  # Most jobs need no encoder.

                return run_audio_job(request, executor)
            return run_job(request, executor)
