"""Reads and writes DCASE 2019 prediction files, and scores a folder of them against its references."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from augkit.audio.files import stem_of, walk
from augkit.errors import AugkitError, DataError, UsageError, some, unknown_name
from augkit.seld.detections import as_detections, malformed
from augkit.seld.labels import (
    DCASE2019_CLASSES,
    event_names,
    frame_values,
    read_seld_table,
    seld_events,
)
from augkit.seld.score import FILE_FRAMES, Scores, score_events
from augkit.seld.settings import MISSING_RULES
from augkit.tables.table import Table

log = logging.getLogger("augkit")

_COLUMNS = ("frame", "class", "azimuth", "elevation")


def read_predictions(path: str | PathLike) -> np.ndarray:
    """Read rows of `frame,class,azimuth,elevation` as (rows,) `DETECTION` records. An empty file has none."""
    # numpy reads a file as programs write it ten times faster. The table reader takes all others.
    with suppress(ValueError, OSError):
        if text := Path(path).read_text(encoding="utf-8-sig").strip():
            return as_detections(np.loadtxt(text.split("\n"), delimiter=",", comments=None, ndmin=2))
    table = read_seld_table(Path(path))
    if not table.lines:
        return as_detections([])
    _require_predictions(table)
    values = frame_values(table, _COLUMNS).T
    for row in np.flatnonzero(malformed(values))[:1].tolist():
        raise DataError(
            f"{table.place(row)}: the frame is {values[row, 0]:g} and the class {values[row, 1]:g}, "
            "but both must be whole numbers from 0"
        )
    return as_detections(values)


def _require_predictions(table: Table) -> None:
    if event_names(table) is not None:
        raise DataError(f"{table.file} holds reference events, not predictions; give the references first")
    if len(table.columns) != len(_COLUMNS):
        later = ". Files of DCASE 2020 onwards have more, and sources that move" * (len(table.columns) > 4)
        raise DataError(
            f"{table.file} has {len(table.columns)} columns, but DCASE 2019 predictions have four: "
            f"{','.join(_COLUMNS)}{later}"
        )


def write_predictions(path: str | PathLike, detections: ArrayLike) -> None:
    """Write rows of frame, class, azimuth and elevation, in whole degrees as the official script needs."""
    rows = as_detections(detections)
    columns = [rows["frame"], rows["label"], np.rint(rows["azimuth"]), np.rint(rows["elevation"])]
    text = "".join(
        map("{},{},{},{}\n".format, *(map(int, column.tolist()) for column in columns), strict=True)
    )
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise AugkitError(f"{path} cannot be written: {error.strerror}") from error


def csv_files(source: Path) -> dict[str, Path]:
    """One file, or the CSV files under a folder, by name without the suffix."""
    if not source.exists():
        raise UsageError(f"{source} does not exist; name a CSV file or a folder of them")
    if not source.is_dir():
        return {source.stem: source}
    files: dict[str, Path] = {}
    for name in walk(source).sidecars:
        if name.lower().endswith(".csv") and files.setdefault(stem_of(name), source / name) != source / name:
            raise DataError(
                f"{files[stem_of(name)]} and {source / name} share a name, which is all that pairs a "
                "prediction with its reference; name the folder that holds just one of them"
            )
    if not files:
        raise DataError(f"{source} holds no .csv file; name the folder with one for each recording")
    return files


def seld_score(
    references: str | PathLike,
    predictions: str | PathLike,
    *,
    missing: str = "error",
    grid: bool = True,
    classes: Sequence[str] = DCASE2019_CLASSES,
) -> Scores:
    """The official DCASE 2019 scores of prediction files, pooled. Notices go to the logger "augkit".

    Parameters
    ----------
    references, predictions
        Two files, or folders whose files pair up by name.
    missing
        What a file without a partner means: an "error"; "skip" it; or, for a reference, "empty" predictions.
    grid
        Clip angles and floor them to 10 degrees, as the official script does.
    classes
        The references' class names, in the order that the predictions number them.
    """
    if missing not in MISSING_RULES:
        raise unknown_name("rule for missing files", missing, MISSING_RULES)
    pairs = _pairs(Path(references), Path(predictions), missing)
    late: list[str] = []

    def contents() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for reference, prediction in pairs:
            events = _read_reference(reference, classes)
            rows = read_predictions(prediction) if prediction else as_detections([])
            for frame, label, *_ in rows[rows["label"] >= len(classes)][:1].tolist():
                raise DataError(
                    f"{prediction}: frame {frame} has class {label}, but the {len(classes)} classes are "
                    f"numbered 0 to {len(classes) - 1}; count from 0, or name your classes with --classes"
                )
            if (rows["frame"] >= FILE_FRAMES).any():
                late.append(reference.name)
            yield events, rows

    scores = score_events(contents(), grid)
    if late:
        log.warning(f"predictions past 60 s (frame {FILE_FRAMES - 1}) are not scored, in {some(late)}")
    return scores


def _pairs(references: Path, predictions: Path, missing: str) -> list[tuple[Path, Path | None]]:
    true, guessed = csv_files(references), csv_files(predictions)
    if not references.is_dir() and not predictions.is_dir():
        return [(references, predictions)]
    if not true.keys() & guessed.keys():
        raise DataError(
            f"no file of {predictions} ({some(list(guessed), 2)}) has a namesake in {references} "
            f"({some(list(true), 2)}); name each prediction file after its reference"
        )
    extra, absent = sorted(guessed.keys() - true.keys()), sorted(true.keys() - guessed.keys())
    if extra and missing != "skip":
        raise DataError(
            f"{references} has no reference for {some(extra)}; remove those or pass --missing skip"
        )
    if absent and missing == "error":
        raise DataError(
            f"{predictions} has no predictions for {some(absent)}; pass --missing skip to score only the "
            "others (one fold, say), or --missing empty if nothing was detected there"
        )
    if extra:
        log.warning(f"left out, as they have no reference: {some(extra)}")
    if absent:
        log.warning(
            f"{'left out' if missing == 'skip' else 'scored as silent'}, without predictions: {some(absent)}"
        )
    return [(path, guessed.get(name)) for name, path in true.items() if name in guessed or missing == "empty"]


def _read_reference(path: Path, classes: Sequence[str]) -> np.ndarray:
    table = read_seld_table(path)
    if table.lines and event_names(table) is None:
        raise DataError(
            f"{path} lacks the header of a DCASE 2019 reference (sound_event_recording,start_time,end_time,"
            "ele,azi,dist). Give the references first; frame labels of later years have other scores"
        )
    return seld_events(table, classes)
