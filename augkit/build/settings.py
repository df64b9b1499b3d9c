"""Options for cutting audio into rows and for running a job, and which options each command takes."""

import re
from dataclasses import dataclass

from augkit import limits
from augkit.errors import UsageError, unknown_name
from augkit.frontend.settings import FeatureSettings
from augkit.options import Options, option
from augkit.planning.settings import BalanceSettings, ExpandSettings, SplitSettings
from augkit.sources.settings import SourceSettings

DEFAULT_OUT = "augkit-out"


@dataclass(frozen=True, kw_only=True)
class RowSettings(Options):
    """Rows"""

    duration: float | None = option(
        None,
        "Seconds in a row. [default: the longest clip, unless it is an outlier or over 30 s]",
        above=0,
        most=limits.MAX_WINDOW_SECONDS,
        metavar="SECONDS",
    )
    windows: str = option(
        "tile", "Which windows of a longer clip become rows.", choices=("tile", "first", "loudest")
    )
    padding: str = option("zero", "What fills up a shorter clip.", choices=("zero", "repeat"))
    channels: str = option(
        "keep",
        "Keep the channels, average them, make a row of each, or pick some by number.",
        metavar="keep|mean|split|0,1",
    )
    dtype: str = option("float32", "float16 halves the storage.", choices=("float32", "float16"))

    def check(self) -> None:
        text = self.channels.lower().replace(" ", "")
        if text not in ("keep", "mean", "split") and not re.fullmatch(r"[0-9]{1,4}(,[0-9]{1,4})*", text):
            raise unknown_name("--channels value", self.channels, ("keep", "mean", "split", "0,1"))
        if text.count(",") >= limits.MAX_CHANNELS:
            raise UsageError(f"--channels names more than {limits.MAX_CHANNELS} channels; pick fewer")
        object.__setattr__(self, "channels", text)


@dataclass(frozen=True, kw_only=True)
class RunSettings(Options):
    """Running"""

    workers: int | None = option(
        None, "Processes. [default: the CPUs this process may use]", least=1, most=limits.MAX_WORKERS
    )
    scheduler: str | None = option(None, "Run on this Dask scheduler (extra: dask).", metavar="ADDRESS")
    dry_run: bool = option(False, "Show the plan, estimated from file headers, and write nothing.")
    overwrite: bool = option(False, "Replace a set that was made with other settings or audio.")
    skip_bad: bool = option(False, "Leave out damaged and missing files, and record them in the manifest.")


_SHARED = (SplitSettings, SourceSettings, FeatureSettings, RowSettings, RunSettings)
OPTIONS_OF: dict[str, tuple[type[Options], ...]] = {
    "balance": (BalanceSettings, *_SHARED),
    "expand": (ExpandSettings, *_SHARED),
    "extract": _SHARED,
}
