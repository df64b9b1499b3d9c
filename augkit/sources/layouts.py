"""Public data sets as they are published. To add one, add a `Layout`."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from augkit.audio.files import AUDIO_SUFFIX
from augkit.sources.dcase import NODE_PATTERN
from augkit.tables.table import Table
from augkit.tables.words import name_key


class Home(NamedTuple):
    """Where a download keeps one table, relative to its top folder."""

    glob: str
    #: The folder that holds the table's audio, directly or further down.
    audio: str = ""
    #: The split of the table's rows, unless they give their own.
    split: str = ""


@dataclass(frozen=True)
class Layout:
    """What is particular to one data set. Columns that it does not name are found as in any table."""

    name: str
    #: The columns by which its tables are recognised.
    signature: str = ""
    #: Homes with a split are read together. Of the others, the first that exists is read.
    homes: tuple[Home, ...] = ()
    #: The names of the columns, if the tables have no header.
    unnamed: tuple[str, ...] = ()
    path: str | None = None
    label: str | None = None
    secondary_labels: str | None = None
    group: str | None = None
    label_kind: str | None = None
    #: False if start and end columns are not times within the audio file.
    timed: bool = True
    #: Columns to take from the file names that match.
    pattern: str | None = None
    #: Whether evaluation_setup/ lists the folds.
    dcase_setup: bool = False

    def fits(self, table: Table) -> bool:
        """Whether `table` has this layout's columns."""
        if self.unnamed:
            narrow = 0 < len(table.names) <= len(self.unnamed) and len(table.lines) > 0
            return narrow and AUDIO_SUFFIX.search(table.columns[0][0]) is not None
        return set(map(name_key, self.signature.split())) <= set(map(name_key, table.names))


_DESED_HELD_OUT = (
    Home("metadata/validation/validation.tsv", "audio/validation", "val"),
    Home("metadata/eval/public.tsv", "audio/eval", "test"),
)

PLAIN_TABLE = Layout("table")
AUDIOFOLDER = Layout("Hugging Face audiofolder")
LAYOUTS = (
    Layout(
        "DCASE 2018 task 5",
        homes=(Home("meta.txt"), Home("evaluation_setup/evaluate.txt"), Home("evaluation_setup/test.txt")),
        unnamed=("path", "label", "session"),
        group="session",
        pattern=NODE_PATTERN,
        dcase_setup=True,
    ),
    Layout(
        "ESC-50",
        "filename fold category src_file",
        (Home("meta/esc50.csv", "audio"),),
        label="category",
        group="src_file",
    ),
    Layout(
        "UrbanSound8K",
        "slice_file_name fsID fold class",
        (Home("metadata/UrbanSound8K.csv", "audio"),),
        path="slice_file_name",
        group="fsID",
        timed=False,
    ),
    Layout(
        "TAU scenes",
        "filename scene_label identifier",
        (Home("meta.csv"),),
        group="identifier",
        dcase_setup=True,
    ),
    Layout(
        "FSD50K",
        "fname labels mids",
        (
            Home("FSD50K.ground_truth/dev.csv", "FSD50K.dev_audio", "train"),
            Home("FSD50K.ground_truth/eval.csv", "FSD50K.eval_audio", "test"),
        ),
        label_kind="multi",
    ),
    Layout(
        "BirdCLEF",
        "primary_label secondary_labels filename",
        (Home("train_metadata.csv", "train_audio"), Home("train.csv", "train_audio")),
        label="primary_label",
        secondary_labels="secondary_labels",
    ),
    Layout(
        "DESED weak labels",
        "filename event_labels",
        (Home("metadata/train/weak.tsv", "audio/train/weak", "train"), *_DESED_HELD_OUT),
        label_kind="multi",
        timed=False,
    ),
    Layout(
        "DESED strong labels",
        "filename onset offset event_label",
        (
            Home("metadata/train/synthetic*/soundscapes.tsv", "audio/train", "train"),
            Home("metadata/train/synthetic*.tsv", "audio/train", "train"),
            Home("metadata/train/audioset_strong.tsv", "audio/train", "train"),
            *_DESED_HELD_OUT,
        ),
        label_kind="events",
    ),
)


def layout_of(table: Table) -> Layout:
    """The layout of a table that is not where its data set keeps it."""
    is_metadata = Path(table.file).stem == "metadata" and "filename" in map(name_key, table.names)
    known = (layout for layout in LAYOUTS if layout.signature and layout.fits(table))
    return next(known, AUDIOFOLDER if is_metadata else PLAIN_TABLE)
