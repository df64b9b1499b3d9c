"""Options of a comparison."""

from dataclasses import dataclass

from augkit.build.settings import OPTIONS_OF
from augkit.options import Options, option
from augkit.planning.settings import BalanceSettings
from augkit.store.export.settings import FormatSettings

DEFAULT_OUT = "augkit-compare"
DEFAULT_METHODS = ("auto", "rayleigh")
#: The most folds that are made for a source that holds nothing out.
DEFAULT_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Options):
    """Comparing"""

    seeds: int | None = option(
        None,
        "Runs of each variant on each fold. [default: 1; 3 with --evaluate; 5 with a single split]",
        least=1,
        most=1000,
    )
    against: str = option("copy", "The variant that the others are measured against.", metavar="VARIANT")
    evaluate: str | None = option(
        None, "Also score on this labelled source, with the folds' probabilities averaged.", metavar="SOURCE"
    )


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(Options):
    """Training"""

    model: str = option(
        "cnn",
        "A small 2-D CNN, the 1-D baseline of DCASE 2018 task 5, or the Rayleigh-ratio paper's large CNN.",
        choices=("cnn", "baseline", "paper"),
    )
    normalize: str | None = option(
        None, "Scale the features by their training rows. [default: standard]", choices=("standard", "minmax")
    )
    steps: int = option(1000, "Adam steps, however many rows there are.", least=1, most=10_000_000)
    batch_size: int = option(32, "Examples in a step. Each channel is an example.", least=2, most=65_536)
    learning_rate: float = option(1e-3, "Adam's learning rate.", above=0, most=1)
    schedule: str = option(
        "cosine",
        "Let the learning rate fall to zero, which steadies the scores, or hold it.",
        choices=("cosine", "constant"),
    )
    device: str = option("cpu", "Where to train: cpu, cuda or cuda:N.")


#: The options that decide the real rows. A comparison writes no audio files.
ROW_OPTIONS = tuple(group for group in OPTIONS_OF["extract"] if group is not FormatSettings)
COMPARE_OPTIONS = (CompareSettings, TrainingSettings, BalanceSettings, *ROW_OPTIONS)
