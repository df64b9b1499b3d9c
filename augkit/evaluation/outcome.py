"""What a comparison found, as data, as text and as a picture."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from augkit.evaluation.plot import plot_results
from augkit.evaluation.tables import results_text
from augkit.store.output import write_whole


@dataclass(frozen=True, repr=False)
class Comparison:
    """`print(comparison)` gives the tables that the command ends with."""

    out: Path
    settings: dict[str, Any]
    classes: list[str]
    variants: list[str]
    against: str
    seeds: list[int]
    #: The training splits.
    folds: list[str]
    notices: list[str]
    #: For each set of held-out rows, and each value of each `by` column: every variant's scores.
    #: Empty after a dry run.
    results: list[dict[str, Any]]
    #: Each training's variant, seed, fold, number of rows and own scores.
    runs: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """The same, ready for JSON."""
        return asdict(self) | {"out": str(self.out)}

    def plot(self) -> Figure:
        """Each variant's difference in macro F1, with its interval."""
        return plot_results(self.results, self.against)

    def save(self) -> None:
        """Write results.json and results.png in `out`."""
        write_whole(self.out / "results.json", [json.dumps(self.to_dict(), indent=1), "\n"])
        self.plot().savefig(self.out / "results.png")

    def __repr__(self) -> str:
        if not self.results:
            variants, seeds, folds = len(self.variants), len(self.seeds), len(self.folds)
            return (
                f"Would train {variants * seeds * folds:,} models for {self.settings['steps']:,} steps each "
                f"(variants: {variants}, seeds: {seeds}, folds: {folds})."
            )
        tables = results_text(self.results, self.against, len(self.seeds))
        return f"{tables}\nWrote results.json and results.png in {self.out}"
