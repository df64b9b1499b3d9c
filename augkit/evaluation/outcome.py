"""What a comparison found, as data, as text and as a picture."""

import json
import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from augkit.evaluation.plot import plot_results
from augkit.evaluation.tables import results_text
from augkit.store.manifest import AutoEntry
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
    #: By training split, the `policy` that `auto` stood for and the `reasons` for it.
    auto: dict[str, AutoEntry] = field(default_factory=dict)
    #: For each set of held-out rows, and each value of each `by` column: every variant's scores.
    #: Empty after a dry run.
    results: list[dict[str, Any]] = field(default_factory=list)
    #: Each training's variant, seed, fold, number of rows and own scores.
    runs: list[dict[str, Any]] = field(default_factory=list)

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
        return f"{self._auto_text()}{tables}\nWrote results.json and results.png in {self.out}"

    def _auto_text(self) -> str:
        if not self.auto:
            return ""
        split, first = next(iter(self.auto.items()))
        lines = [f"For {split}, auto is: --method {shlex.quote(first['policy'])}", *first["reasons"]]
        if any(own["policy"] != first["policy"] for own in self.auto.values()):
            lines.append("It differs in other folds, and results.json has each one's.")
        return "\n  ".join(lines) + "\n\n"
