"""A job's real rows. What the audio decides is kept apart from the labels, so either can change alone."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from augkit.build.folder.record import Inputs
from augkit.events import EVENT, cut_events, labels_of
from augkit.planning.rows import Splits
from augkit.ragged import Ragged
from augkit.store.manifest import SourceEntry
from augkit.store.originals import Originals
from augkit.store.recipe import Recipe
from augkit.store.table import RowTable, own_column, text_column

#: Where a row lies in its clip: which window, which channel (-1 for all), the seconds from the start of the
#: file, the samples before the padding, and the samples after the row that were too few for another.
CUT = np.dtype(
    [
        ("clip", "i8"),
        ("window", "i8"),
        ("channel", "i2"),
        ("start", "f8"),
        ("length", "i8"),
        ("dropped", "i8"),
    ]
)


@dataclass(frozen=True)
class RealRows:
    table: RowTable
    #: The splits that came with the source.
    given: Splits
    #: Rows with the same number share a shard if they share their splits. -1 leaves the choice open.
    batches: np.ndarray
    #: For each row, the `dropped` of its `CUT`.
    dropped: np.ndarray
    #: The rows with their features, and the receipts of their shards. None for rows expected from headers.
    stored: Originals | None = None
    receipts: dict[Path, dict] = field(default_factory=dict)
    #: (path, reason) for each file that could not be used.
    damaged: list[tuple[str, str]] = field(default_factory=list)
    #: Files whose audio is not that of the folder's finished set, though their size and time are.
    rewritten: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.table)


@dataclass(frozen=True)
class SourceRows:
    """What either kind of source gives: labelled audio, or an existing set."""

    recipe: Recipe
    #: One entry for each clip to decode, or None where the source is a set.
    clips: RowTable | None
    #: A set's real rows, or those that the clips will give if their headers are right.
    rows: RealRows
    #: The manifest's account of the source.
    entry: SourceEntry
    notices: list[str]
    inputs: Inputs


def row_table(clips: RowTable, cuts: np.ndarray, recipe: Recipe) -> RowTable:
    """The columns and labels of the rows that `cuts` take from `clips`, but for the `feature_columns`."""
    of_row, rate = cuts["clip"], recipe.features.sample_rate
    columns = {name: clips[name][of_row] for name in ("path", "group", *map(own_column, recipe.column_names))}
    labels, events = clips.labels.take(of_row), None
    if recipe.has_events:
        each = [_events(clips, cut, recipe) for cut in cuts]
        labels, events = Ragged.from_numbers(list(map(labels_of, each))), Ragged.from_arrays(each, EVENT)
    columns |= {
        "id": _ids(clips["id"][of_row], cuts),
        "label": labels.first().astype(np.int64),
        "channel": cuts["channel"].copy(),
        "start": cuts["start"].copy(),
        "duration": cuts["length"] / rate,
        "valid_frames": recipe.valid_frames(cuts["length"]),
    }
    return RowTable(dict(sorted(columns.items())), labels, events)


def _ids(ids: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The clip's id, then only what tells a row from the clip's others."""
    for letter, numbers in (("w", cuts["window"]), ("c", cuts["channel"])):
        several = np.isin(cuts["clip"], cuts["clip"][numbers > 0])
        ids[several] += text_column(f"#{letter}{number}" for number in numbers[several].tolist())
    return ids


def _events(clips: RowTable, cut: np.void, recipe: Recipe) -> np.ndarray:
    """The clip's events that fall in the row, timed from its start."""
    start, seconds = cut["start"] - clips["start"][cut["clip"]], cut["length"] / recipe.features.sample_rate
    events = (
        cut_events(clips.events[cut["clip"]], start, start + seconds) if clips.events else np.empty(0, EVENT)
    )
    return recipe.fit_events(events, int(cut["length"]))
