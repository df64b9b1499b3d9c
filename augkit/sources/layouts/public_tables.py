"""Public data sets as they are published. To add one, add a `Layout`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from augkit.sources.layouts.dcase import NODE_PATTERN
from augkit.sources.layouts.label_studio import is_label_studio
from augkit.tables.table import Table
from augkit.tables.words import name_key


class LabelFile(NamedTuple):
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
    #: Files with a split are read together. Of the others, the first that exists is read.
    files: tuple[LabelFile, ...] = ()
    #: The names of the columns if the tables have no header, and what their first row then looks like.
    unnamed: tuple[str, ...] = ()
    first_row: str = ""
    path: str | None = None
    label: str | None = None
    secondary_labels: str | None = None
    group: str | None = None
    label_kind: str | None = None
    #: Whether the rows of one clip add up, instead of contradicting each other.
    rows_add_up: bool = False
    #: Whether the set is published with rows that have no label.
    optional_labels: bool = False
    #: A column, and its value in rows that are not part of the set.
    ignored: tuple[str, str] = ("", "")
    #: False if start and end columns are not times within the audio file.
    timed: bool = True
    #: Where a row's file lies, if the table gives only its name. Absent files are counted by this folder.
    home: str = ""
    #: Columns to take from the file names that match.
    pattern: str | None = None
    #: Whether evaluation_setup/ lists the folds.
    dcase_setup: bool = False

    def fits(self, table: Table) -> bool:
        """Whether `table` has this layout's columns."""
        if self.signature and set(map(name_key, self.signature.split())) <= set(map(name_key, table.names)):
            return True
        first_row = "\t".join(cells[0] for cells in table.columns if cells)
        return bool(self.unnamed and re.fullmatch(self.first_row, first_row, re.IGNORECASE))

    def named(self, table: Table) -> Table:
        """The table with this layout's names for its columns, if it is published without any."""
        if not self.unnamed or (self.signature and table.has_header):
            return table
        return replace(table, names=list(self.unnamed[: len(table.names)]))


_DESED_HELD_OUT = (
    LabelFile("metadata/validation/validation.tsv", "audio/validation", "val"),
    LabelFile("metadata/eval/public.tsv", "audio/eval", "test"),
)

_COMMON_VOICE_SPLITS = {"train": "train", "dev": "val", "test": "test"}

PLAIN_TABLE = Layout("table")
AUDIOFOLDER = Layout("Hugging Face audiofolder")
PARQUET = Layout("Parquet")
LABEL_STUDIO = Layout("Label Studio")
AUDIOSET = Layout(
    "AudioSet",
    "YTID start_seconds end_seconds positive_labels",
    tuple(
        LabelFile(f"{folder}{name}_segments.csv", split=split)
        for folder in ("", "metadata/")
        for name, split in (("balanced_train", "train"), ("unbalanced_train", "train"), ("eval", "test"))
    ),
    unnamed=("YTID", "start_seconds", "end_seconds", "positive_labels"),
    first_row=r"[\w-]{11}\t[\d.,]+\t[\d.,]+\t/[mtg]/[^\t]+",
    label_kind="multi",
)
_COMMON_VOICE = Layout(
    "Common Voice",
    "client_id path sentence up_votes",
    tuple(LabelFile(f"{name}.tsv", "clips", split) for name, split in _COMMON_VOICE_SPLITS.items()),
    group="client_id",
    optional_labels=True,
)
_FSDKAGGLE = Layout(
    "FSDKaggle2018",
    "fname label manually_verified",
    (
        LabelFile("FSDKaggle2018.meta/train_post_competition.csv", "FSDKaggle2018.audio_train", "train"),
        LabelFile(
            "FSDKaggle2018.meta/test_post_competition_scoring_clips.csv", "FSDKaggle2018.audio_test", "test"
        ),
    ),
    ignored=("usage", "Ignored"),
)
LAYOUTS = (
    AUDIOSET,
    _COMMON_VOICE,
    replace(_COMMON_VOICE, files=(LabelFile("validated.tsv", "clips"),)),
    _FSDKAGGLE,
    replace(
        _FSDKAGGLE,  # as Kaggle has it
        files=(
            LabelFile("train_post_competition.csv", "audio_train", "train"),
            LabelFile("test_post_competition.csv", "audio_test", "test"),
        ),
    ),
    replace(_FSDKAGGLE, signature="fname label usage freesound_id", files=()),
    Layout(
        "DCASE 2018 task 5",
        files=(
            LabelFile("meta.txt"),
            LabelFile("evaluation_setup/evaluate.txt"),
            LabelFile("evaluation_setup/test.txt"),
        ),
        unnamed=("path", "label", "session"),
        first_row=r"[^\t]+\.(wav|flac|ogg|mp3)(\t[^\t]*){0,2}",
        group="session",
        pattern=NODE_PATTERN,
        dcase_setup=True,
    ),
    Layout(
        "ESC-50",
        "filename fold category src_file",
        (LabelFile("meta/esc50.csv", "audio"),),
        label="category",
        group="src_file",
    ),
    Layout(
        "UrbanSound8K",
        "slice_file_name fsID fold class",
        (LabelFile("metadata/UrbanSound8K.csv", "audio"),),
        path="slice_file_name",
        group="fsID",
        home="audio/fold{fold}",
        timed=False,
    ),
    Layout(
        "TAU scenes",
        "filename scene_label identifier",
        (LabelFile("meta.csv"),),
        group="identifier",
        dcase_setup=True,
    ),
    Layout(
        "FSD50K",
        "fname labels mids",
        (
            LabelFile("FSD50K.ground_truth/dev.csv", "FSD50K.dev_audio", "train"),
            LabelFile("FSD50K.ground_truth/eval.csv", "FSD50K.eval_audio", "test"),
        ),
        label_kind="multi",
    ),
    Layout(
        "BirdCLEF",
        "primary_label secondary_labels filename",
        (LabelFile("train_metadata.csv", "train_audio"), LabelFile("train.csv", "train_audio")),
        label="primary_label",
        secondary_labels="secondary_labels",
    ),
    Layout(
        "DESED weak labels",
        "filename event_labels",
        (LabelFile("metadata/train/weak.tsv", "audio/train/weak", "train"), *_DESED_HELD_OUT),
        label_kind="multi",
        rows_add_up=True,
        timed=False,
    ),
    Layout(
        "DESED strong labels",
        "filename onset offset event_label",
        (
            LabelFile("metadata/train/synthetic*/soundscapes.tsv", "audio/train", "train"),
            LabelFile("metadata/train/synthetic*.tsv", "audio/train", "train"),
            LabelFile("metadata/train/audioset_strong.tsv", "audio/train", "train"),
            *_DESED_HELD_OUT,
        ),
        label_kind="events",
    ),
)


def layout_of(table: Table) -> Layout:
    """The layout of a table that is not where its data set keeps it."""
    if known := next((layout for layout in LAYOUTS if layout.signature and layout.fits(table)), None):
        return known
    if Path(table.file).stem == "metadata" and "filename" in map(name_key, table.names):
        return AUDIOFOLDER
    return PARQUET if table.audio_columns else LABEL_STUDIO if is_label_studio(table) else PLAIN_TABLE
