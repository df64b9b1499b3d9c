"""The DCASE sets for sound event localisation and detection: a label file for each recording."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from augkit.audio.files import AUDIO_SUFFIX, list_folder, stem_of, walk
from augkit.errors import DataError, UsageError, some
from augkit.seld.labels import (
    DCASE2019_CLASSES,
    STARSS_CLASSES,
    event_names,
    read_seld_table,
    seld_events,
)
from augkit.sources.assembly.assemble import assemble
from augkit.sources.catalog import Catalog
from augkit.sources.paths.locate import audio_folder, rebase
from augkit.sources.paths.pattern import pattern_columns
from augkit.sources.rows import LabelRows, Reading
from augkit.sources.settings import SourceSettings
from augkit.tables.table import Table

_FOLDER = re.compile(r"(foa|mic|metadata)_(dev|eval)")
_NAME = r"^(split\d_ir(?P<ir>\d+)_ov(?P<ov>\d+)|(?P<room>fold\d+_room\d+))_"
_SPLIT_2019 = re.compile(r"split([1-4])_")
_FOLD_2020 = re.compile(r"fold(\d)_room\d+_mix\d+_ov\d")
_SPLIT_FOLDER = re.compile(r"/dev-(train|val|test)")
_ROLES = ("test", "val", "train", "train")
_LAYOUT_2019, _DURATION_2019 = "DCASE 2019 SELD", 60.0


def find_seld_set(source: Path) -> Path | None:
    """The top folder of the SELD download that `source` is, or is a part of."""
    inside = [part.parent for part in (source, *source.parents[:2]) if _FOLDER.fullmatch(part.name)]
    for top in [source, *inside]:
        if any((top / f"metadata_{part}").is_dir() for part in ("dev", "eval")):
            return top
    return None


def read_seld_set(top: Path, source: Path, settings: SourceSettings, *, labelled: bool) -> Catalog | None:
    """Pair the recordings of one format with their label files. `source` may narrow either down.

    None if `source` has only recordings without labels, and none are needed.
    """
    spatial = _format(top, source, settings)
    given_folder = audio_folder(top, settings)
    audio_top = given_folder or top
    audio = _by_stem(
        audio_top, [""] if given_folder else [f"{spatial}_dev/", f"{spatial}_eval/"], AUDIO_SUFFIX
    )
    labels = _by_stem(top, ["metadata_dev/", "metadata_eval/"], re.compile(r"\.csv$", re.IGNORECASE))
    chosen = {stem for stem, path in labels.items() if (top / path).is_relative_to(source)}
    chosen |= {stem for stem, path in audio.items() if (audio_top / path).is_relative_to(source)}
    stems = sorted(chosen & labels.keys() & audio.keys())
    if not stems:
        if chosen & audio.keys() and not labelled:
            return None
        raise DataError(
            f"{top}: no label file has a recording of the same name in {given_folder or f'{spatial}_dev'}; "
            "unpack the audio there, or pass --audio-root FOLDER. --spatial or --features chooses foa or mic"
        )

    tables = [read_seld_table(top / labels[stem]) for stem in stems]
    layout, classes, events = _read_events(tables)
    rows = LabelRows(
        [audio[stem] for stem in stems], [()] * len(stems), splits=_splits([labels[stem] for stem in stems])
    )
    rows.columns = pattern_columns(_NAME, rows.paths, required=False)
    if layout == "STARSS" and "room" in rows.columns:  # Earlier sets number the rooms anew in each fold.
        rows.columns["room"] = [room.partition("_")[2] for room in rows.columns["room"]]
    reading = Reading(rebase([rows], [audio_top], min(top, source)), f"{layout}, {spatial}", rows)
    reading.empty_classes = classes  # The rows get their labels below, but the names are checked now.
    reading.group_column = "room" if "room" in rows.columns else "none"
    reading.missing = [
        (f"{spatial}_dev/{stem}.wav", f"{top / labels[stem]} labels it, but there is no such file")
        for stem in sorted(chosen - audio.keys())
    ]
    unlabelled = [audio[stem] for stem in sorted(chosen - labels.keys())]
    reading.leave_out("they have no label file", unlabelled)
    other = "mic" if spatial == "foa" else "foa"
    unread = [f"{other}_{part}/" for part in ("dev", "eval") if (source / f"{other}_{part}").is_dir()]
    reading.leave_out(f"{spatial} is read; --spatial {other} reads them instead", unread)

    by_path = dict(zip(rows.paths, events, strict=True))
    catalog = assemble(reading, replace(settings, spatial=spatial, label_kind=None), labelled=False)
    clips = [
        clip._replace(labels=tuple(classes[at] for at in np.unique(found["label"])), events=found)
        for clip in catalog.clips
        for found in [by_path[clip.path]]
    ]
    catalog = replace(catalog, classes=classes, clips=clips, label_kind="directions")
    return (
        replace(catalog, static_sources=True, duration=_DURATION_2019) if layout == _LAYOUT_2019 else catalog
    )


def _format(top: Path, source: Path, settings: SourceSettings) -> str:
    named = [part[:3] for part in source.parts[len(top.parts) :][:1] if part[:3] in ("foa", "mic")]
    if named and settings.spatial not in (None, named[0]):
        raise UsageError(
            f"{source} holds {named[0]} audio, but --spatial or --features asks for {settings.spatial}; "
            f"change that, or name {top} as SOURCE"
        )
    present = [entry.name[:3] for entry in list_folder(top) if _FOLDER.fullmatch(entry.name)]
    usual = "mic" if "mic" in present and "foa" not in present else "foa"
    return settings.spatial or (named[0] if named else usual)


def _by_stem(top: Path, folders: list[str], suffix: re.Pattern) -> dict[str, str]:
    paths: dict[str, str] = {}
    for folder in folders:
        tree = walk(top / folder)
        for path in filter(suffix.search, tree.clips + tree.sidecars):
            if (other := paths.setdefault(stem_of(path), folder + path)) != folder + path:
                raise DataError(
                    f"{top}: {some([other, folder + path])} share a name, which is all that pairs a "
                    "recording with its labels; rename or remove one"
                )
    return paths


def _read_events(tables: list[Table]) -> tuple[str, tuple[str, ...], list[np.ndarray]]:
    """The layout's name, its classes, and each table's events."""
    names = {name for table in tables for name in event_names(table) or () if name}
    classes: tuple[str, ...] = DCASE2019_CLASSES
    if not {name.casefold() for name in names} <= {name.casefold() for name in classes}:
        classes = tuple(sorted(names))
    events = [seld_events(table, classes) for table in tables]
    count = 1 + max(int(found["label"].max(initial=0)) for found in events)
    if names and count <= len(classes):
        return _LAYOUT_2019, classes, events
    if count <= len(STARSS_CLASSES) and any(re.search(r"dev-\w+-(sony|tau)", table.file) for table in tables):
        return "STARSS", STARSS_CLASSES, events
    # The sets of 2020 and 2021 share the format, but number other classes.
    return "SELD frame labels", tuple(map(str, range(count))), events


def _splits(label_files: list[str]) -> list[tuple[str, ...]]:
    """Each file's official splits.

    In 2019, fold K tests on split K, validates on the next and trains on the rest. In 2020, fold 1 tests
    and fold 2 validates. Later sets have a folder for each split.
    """
    folds = range(1, 5) if any(_SPLIT_2019.match(stem_of(path)) for path in label_files) else ()

    def development(path: str) -> tuple[str, ...]:
        if number := _SPLIT_2019.match(stem_of(path)):
            return tuple(f"fold{fold}/{_ROLES[(int(number[1]) - fold) % 4]}" for fold in folds)
        folder, number = _SPLIT_FOLDER.search(path), _FOLD_2020.match(stem_of(path))
        role = folder[1] if folder else _ROLES[min(int(number[1]), 3) - 1] if number else "train"
        return tuple(f"fold{fold}/{role}" for fold in folds) or (role,)

    splits = {path: development(path) for path in label_files if not path.startswith("metadata_eval/")}
    # Scores on the evaluation set are published apart from those on the development set's test part.
    evaluation = ("eval/test",) if ("test",) in splits.values() else ("test",)
    return [splits.get(path, evaluation) for path in label_files]
