"""Options that decide which rows a set holds."""

from dataclasses import dataclass

from augkit import limits
from augkit.errors import UsageError
from augkit.options import Options, option


@dataclass(frozen=True, kw_only=True)
class BalanceSettings(Options):
    """Balancing"""

    target: int | str = option(
        4800,
        "Rows that each class rises to: a number, or the size of the largest or the median class.",
        choices=("max", "median"),
        least=1,
        most=limits.MAX_ROWS,
        metavar="N|max|median",
    )
    threshold: int | None = option(None, "Top up only classes with at most this many rows.", least=0)
    cap: int | None = option(
        None, "Keep at most this many real training rows of a class.", least=1, most=limits.MAX_ROWS
    )
    max_reuse: int | None = option(None, "Make at most this many new rows from one real row.", least=1)
    augment_all: bool = option(
        False, "Give every class new rows, by raising the target to twice the largest class if it is lower."
    )
    min_new_share: float | None = option(
        None,
        "Raise all classes in proportion, until this share of each one is new. With auto, the default is 0.5 "
        "where one class is 20 times another. Otherwise it is 0.",
        least=0,
        most=0.9,
    )

    def check(self) -> None:
        if isinstance(self.target, int) and self.cap is not None and self.cap < self.target:
            raise UsageError(
                f"--cap {self.cap} is under --target {self.target}, so real rows would be dropped only to be "
                f"replaced by new ones; pass --target {self.cap}, or raise --cap"
            )
        for name in ("augment_all", "min_new_share"):
            if getattr(self, name) and self.threshold is not None:
                raise UsageError(
                    f"{self.spell(name)} gives every class new rows and --threshold only some; drop one"
                )


@dataclass(frozen=True, kw_only=True)
class ExpandSettings(Options):
    """Expanding"""

    copies: int = option(help="New rows for each training row and method.", least=1, most=limits.MAX_ROWS)


#: Which new rows a set gets. None keeps the real rows alone.
NewRowSettings = BalanceSettings | ExpandSettings | None


@dataclass(frozen=True, kw_only=True)
class SplitSettings(Options):
    """Splits"""

    folds: int | None = option(
        None, "Make this many stratified folds that keep groups together.", least=2, most=limits.MAX_FOLDS
    )
    fold: str | None = option(None, "Build only this fold.", metavar="K")
    val_fraction: float | None = option(
        None, "Hold out this share of the training groups for validation.", above=0, below=1
    )
    ignore_copies: bool = option(
        False, "Do not search for copies of a recording by their sound, so that a split may divide them."
    )
    seed: int = option(0, "Decides the splits and every new row.", least=0)
