"""Options for cutting audio into rows and for running a job, and which options each command takes."""

from dataclasses import dataclass

from augkit import limits
from augkit.errors import UsageError
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.options import Options, option
from augkit.planning.settings import BalanceSettings, ExpandSettings, SplitSettings
from augkit.sources.settings import SourceSettings
from augkit.store.export.settings import FormatSettings

DEFAULT_OUT = "augkit-out"
DEFAULT_METHOD = "auto"


@dataclass(frozen=True, kw_only=True)
class RunSettings(Options):
    """Running"""

    workers: int | None = option(
        None, "Processes. [default: the CPUs this process may use]", least=1, most=limits.MAX_WORKERS
    )
    scheduler: str | None = option(None, "Run on this Dask scheduler (extra: dask).", metavar="ADDRESS")
    dry_run: bool = option(False, "Show the plan, estimated from file headers, and write nothing.")
    update: bool = option(
        False,
        "Bring the set up to date with its source. Old clips keep their splits and are not decoded again.",
    )
    overwrite: bool = option(
        False, "Replace a set that was made with other settings or audio, splits included."
    )
    skip_bad: bool = option(False, "Leave out damaged and missing files, and record them in the manifest.")

    def check(self) -> None:
        if self.update and self.overwrite:
            raise UsageError("--update keeps the set's splits and --overwrite makes new ones; drop one")
        if self.workers and self.scheduler:
            raise UsageError(
                "--workers counts local processes, but --scheduler has its own workers; drop one"
            )


_SHARED = (SplitSettings, SourceSettings, FeatureSettings, RowSettings, FormatSettings, RunSettings)
OPTIONS_OF: dict[str, tuple[type[Options], ...]] = {
    "balance": (BalanceSettings, *_SHARED),
    "expand": (ExpandSettings, *_SHARED),
    "extract": _SHARED,
}
