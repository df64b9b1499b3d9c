"""What a source holds, whatever its layout."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Clip(NamedTuple):
    """A labelled file, or a labelled segment of one. Equal tuples are shared, to keep millions small."""

    #: With forward slashes, relative to `Catalog.root`. The ids of the clip's rows start with it.
    path: str
    #: Class names, the main one first. Empty for unlabelled audio. With events: every class among them.
    labels: tuple[str, ...]
    #: Clips of one group stay on one side of any split that augkit makes. Empty: the file is its own group.
    group: str = ""
    #: The given splits that hold the clip, such as ("fold1/test", "fold2/train"). The last part of each
    #: is "train", "val" or "test". A source without splits puts every clip in ("train",).
    splits: tuple[str, ...] = ("train",)
    #: The segment, in seconds. `end` is None for the rest of the file.
    start: float = 0.0
    end: float | None = None
    #: Other columns' values, in the order of `Catalog.column_names`.
    columns: tuple[str, ...] = ()
    #: `augkit.events.EVENT` records whose labels index `Catalog.classes`, where the source has them.
    events: np.ndarray | None = None


@dataclass(frozen=True)
class Catalog:
    """Clips sorted by (path, start, end), each once, so that the order of a label file never matters."""

    root: Path
    #: What was recognised, as a phrase: "class folders", "ESC-50 (meta/esc50.csv)".
    layout: str
    #: Sorted, unless the layout fixes an order.
    classes: tuple[str, ...]
    clips: list[Clip]
    column_names: tuple[str, ...] = ()
    #: "class" (one label a clip), "multi", "events" (with times), "directions" (with angles too) or "none".
    label_kind: str = "class"
    #: "foa" or "mic" where the layout fixes the meaning of the four channels.
    spatial: str | None = None
    #: Whether each event has one direction, as in DCASE 2019. In later sets sources may move.
    static_sources: bool = False
    #: The window in seconds, where the layout has a customary one.
    duration: float | None = None
    #: Files that the labels name but that do not exist, as (path, reason with the table's line).
    missing: list[tuple[str, str]] = field(default_factory=list)
    #: For each reason, the other files and table rows that give no clip.
    left_out: dict[str, list[str]] = field(default_factory=dict)
    #: Where the groups come from, such as "the column 'speaker'". Empty if each file is its own group.
    groups_from: str = ""
    #: If the source may have groups but does not say which: the error for a job that would make a split.
    group_doubt: str = ""
    #: The files that augkit made, if the source is its audio export. See `new_files.without_new_files`.
    new_files: frozenset[str] = frozenset()
    #: Things the user should know, such as repeated rows or files that were not taken as audio.
    notices: list[str] = field(default_factory=list)
