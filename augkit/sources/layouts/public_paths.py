"""Public data sets whose labels are in the paths of their files. To add one, add a `NamedSet`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, Tree, name_of
from augkit.sources.layouts.folders import has_class_folders, leave_out_unread
from augkit.sources.paths.pattern import pattern_columns, pattern_gives
from augkit.sources.rows import LabelRows, Reading
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.lists import list_files


@dataclass(frozen=True)
class NamedSet:
    """What is particular to one data set."""

    name: str
    #: Searched for in each whole path. Its parts become columns, but for `label`, `split` and `take`.
    #: Files with the same `take` hold the same recording, and one of them is read.
    pattern: str
    #: The folders that hold the files as published. Any others are the user's own classes.
    folders: str
    group: str = "none"
    #: The class that each `label` stands for, where it is a code.
    classes: Mapping[str, str] = field(default_factory=dict)


def _codes(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


NAMED_SETS = (
    NamedSet(
        "RAVDESS",
        r"/0[13]-(?P<take>(?P<vocal_channel>0[12])-(?P<label>0[1-8])-(?P<intensity>0[12])-(?P<statement>0[12])"
        r"-0[12]-(?P<actor>\d\d))\.\w+$",
        r"(?i)actor[-_ ]?\d+",
        "actor",
        _codes("01=neutral 02=calm 03=happy 04=sad 05=angry 06=fearful 07=disgust 08=surprised"),
    ),
    NamedSet(
        "CREMA-D",
        r"/(?P<take>(?P<actor>1\d{3})_(?P<sentence>[A-Z]{3})_(?P<label>ANG|DIS|FEA|HAP|NEU|SAD)"
        r"_(?P<intensity>LO|MD|HI|XX?))\.\w+$",
        "AudioWAV|AudioMP3|VideoFlash",
        "actor",
        _codes("ANG=anger DIS=disgust FEA=fear HAP=happy NEU=neutral SAD=sad"),
    ),
    NamedSet(
        "MIMII",
        r"(?:/(?P<snr>(?:-|min)?\d+)_?dB[^/]*)?/(?P<machine_id>(?P<machine>[^/]+)/id_\d\d)"
        r"/(?P<label>normal|abnormal)/[^/]+$",
        "normal|abnormal",
        "machine_id",
    ),
    NamedSet(
        "DCASE 2020 task 2",
        r"/(?P<machine>[^/]+)/(?P<split>train|test)/(?:(?P<label>normal|anomaly)_)?(?P<id>id_\d\d)_\d+\.\w+$",
        "train|test",
    ),
    NamedSet(
        "DCASE task 2",
        r"/(?P<machine>[^/]+)/(?:source_|target_)?(?P<split>train|test)/section_(?P<section>\d\d)_"
        r"(?:(?P<domain>source|target)_(?:train|test)_(?:(?P<label>normal|anomaly)_)?)?\d+[^/]*$",
        "train|(source_|target_)?test|supplemental",
    ),
)


def read_named_set(root: Path, tree: Tree, settings: SourceSettings, *, need_labels: bool) -> Reading | None:
    """The clips under `root`, if most are named and placed as in one of `NAMED_SETS`."""
    if settings.label_column or pattern_gives(settings.pattern, "label"):
        return None
    # SOURCE may be a part of the download, such as one machine's folder, so the folders above it count.
    top = root.as_posix() + "/"
    audio = [path for path in tree.clips if AUDIO_SUFFIX.search(path)]
    sample = audio[:: len(audio) // 200 + 1]
    for known in NAMED_SETS:
        fitting = [top + path for path in sample if re.search(known.pattern, top + path)]
        if fitting and 2 * len(fitting) >= len(sample):
            folders = {name_of(path.rpartition("/")[0]) for path in fitting}
            if all(re.fullmatch(known.folders, name) for name in folders) or not has_class_folders(tree):
                reading = _read(known, root, tree.clips, need_labels)
                leave_out_unread(reading, tree)
                reading.split_lists = [root / file for file in list_files(tree)]
                return reading
    return None


def _read(known: NamedSet, root: Path, paths: list[str], need_labels: bool) -> Reading:
    top, search = root.as_posix() + "/", re.compile(known.pattern).search
    fitting = [path for path in paths if search(top + path)]
    columns = pattern_columns(known.pattern, [top + path for path in fitting], required=False)
    codes, takes = columns.pop("label", [""] * len(fitting)), columns.pop("take", fitting)
    labels = {code: (known.classes.get(code, code),) if code else () for code in set(codes)}
    reading = Reading(root, known.name, LabelRows(fitting, [labels[code] for code in codes], columns))
    reading.group_column = known.group if len(set(columns.get(known.group, ()))) > 1 else "none"
    reading.leave_out(f"they are not named as in {known.name}", sorted(set(paths) - set(fitting)))

    best_last = sorted(zip(takes, fitting, strict=True), key=lambda pair: (".wav" in pair[1], -len(pair[1])))
    chosen = set(dict(best_last).values())
    reading.keep([path in chosen for path in fitting], "another file holds the same recording")
    if need_labels:
        reading.keep(reading.rows.labels, "their names give no label")
    return reading
