"""Options of a comparison."""

from dataclasses import dataclass

from augkit import limits
from augkit.build.settings import OPTIONS_OF
from augkit.evaluation.training_settings import TrainingSettings
from augkit.options import Options, option
from augkit.planning.settings import BalanceSettings

DEFAULT_OUT = "augkit-compare"
#: How many folds are made for a source that holds nothing out.
DEFAULT_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Options):
    """Comparing"""

    seeds: int | None = option(
        None, "Runs of each variant on each fold. [default: 3, or 10 with a single split]", least=1, most=1000
    )
    against: str = option("copy", "The variant that the others are measured against.", metavar="VARIANT")
    evaluate: str | None = option(
        None, "Also score on this labelled source, with the folds' probabilities averaged.", metavar="SOURCE"
    )
    normalize: str = option(
        "standard", "How features are scaled, by their training rows.", choices=("standard", "minmax")
    )


@dataclass(frozen=True, kw_only=True)
class VariantSettings(BalanceSettings):
    """Balancing"""

    target: int | str | None = option(  # type: ignore[assignment]
        None,
        "Rows that each class rises to. [default: max, and with --augment-all if classes are even already]",
        choices=("max", "median"),
        least=1,
        most=limits.MAX_ROWS,
        metavar="N|max|median",
    )


COMPARE_OPTIONS = (CompareSettings, TrainingSettings, VariantSettings, *OPTIONS_OF["extract"])
