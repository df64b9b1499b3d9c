"""What every export says about its examples, and what their files are called."""

import csv
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from augkit.augmentation.record import Record
from augkit.errors import counted
from augkit.store.table import ORIGINAL, RowTable, own_column

METADATA, EVENTS = "metadata.csv", "events.csv"
#: BirdNET and augkit read a comma in a folder's name as a list of labels.
_UNSAFE = re.compile(r"""[\x00-\x1f\x7f<>:"/\\|?*,#%\ud800-\udfff]|^[. ~$@-]|^_(?=_)|[. ]$""")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_MOST_NAME_BYTES = 120


class Listing(NamedTuple):
    """The examples of an export. One that is in several splits is listed for each."""

    #: With the columns of a shard's table, and `split`, `parent`, `steps` and `peak_gain`.
    table: RowTable
    classes: Sequence[str]
    column_names: Sequence[str]
    multi_label: bool

    def describe(self, row: int) -> dict[str, Any]:
        """One example's metadata, as plain values."""
        table, names = self.table, [self.classes[label] for label in self.table.labels[row]]
        described = {
            **({"labels": names} if self.multi_label else {"label": names[0] if names else None}),
            **{name: table[name][row] for name in ("split", "group", "id", "method", "parent")},
            "source_path": table["path"][row],
            "source_start": round(float(table["start"][row]), 6),
            "peak_gain": round(float(table["peak_gain"][row]), 6),
            "steps": table["steps"][row],
        }
        for name in self.column_names:
            key = f"source_{name}"
            while key in described:
                key += "_"
            described[key] = table[own_column(name)][row]
        return described

    def events(self, row: int) -> list[dict[str, Any]]:
        assert self.table.events is not None
        return [
            {
                "label": self.classes[label],
                "onset": round(onset, 6),
                "offset": round(offset, 6),
                "source": source,
                "azimuth": None if np.isnan(azimuth) else azimuth,
                "elevation": None if np.isnan(elevation) else elevation,
            }
            for label, source, onset, offset, azimuth, elevation in self.table.events[row].tolist()
        ]

    def turned_down(self) -> str | None:
        """A notice, if any clip would have passed full scale."""
        if not (count := int(np.count_nonzero(self.table["peak_gain"] < 1))):
            return None
        most = -20 * np.log10(self.table["peak_gain"].min())
        return (
            f"{counted(count, 'clip')} would have passed full scale and were turned down to fit, by up to "
            f"{most:.1f} dB; peak_gain in the metadata has each one's gain"
        )

    def file_names(self, suffix: str) -> list[str]:
        """`<split>/<class>/<name>.<suffix>` for each example. They differ in more than letter case."""
        table = self.table
        safe_classes = _distinct(map(safe_name, self.classes))
        sets = [tuple(sorted(table.labels[row].tolist())) for row in range(len(table))]
        kinds = list(dict.fromkeys(sets))
        joined = (_shortened(",".join(safe_classes[label] for label in own)) or "unlabelled" for own in kinds)
        folders = dict(zip(kinds, _distinct(joined), strict=True))
        splits = {name: "/".join(map(safe_name, name.split("/"))) for name in set(table["split"])}
        stems = {path: safe_name(PurePosixPath(path).stem) for path in set(table["path"])}
        paths = [
            f"{splits[split]}/{folders[own]}/{stems[path]}{'' if method == ORIGINAL else '-new'}"
            for split, own, path, method in zip(
                table["split"], sets, table["path"], table["method"], strict=True
            )
        ]
        return [f"{path}.{suffix}" for path in _distinct(paths)]

    def write_tables(self, folder: Path, file_names: Sequence[str]) -> list[str]:
        """Write metadata.csv, and events.csv where the labels have times. Returns their names."""
        rows = list(enumerate(file_names))
        _write_csv(folder / METADATA, ({"file_name": name, **self.describe(row)} for row, name in rows))
        if self.table.events is None or not self.table.events.values.size:
            return [METADATA]
        events = ({"file_name": name, **event} for row, name in rows for event in self.events(row))
        _write_csv(folder / EVENTS, events)
        return [EVENTS, METADATA]


def steps_text(names: Sequence[str], record: Record, example: int) -> str:
    """As JSON, the steps that ran for one example, with what each drew."""
    steps = [
        {"name": names[step], **{name: _plain(value) for name, value in record.drawn(step, example).items()}}
        for step in np.flatnonzero(record.ran[example]).tolist()
    ]
    return json.dumps(steps, separators=(",", ":"), default=str)


def safe_name(text: str) -> str:
    """One part of a path that every system accepts, and that no scan takes for a hidden file."""
    name = _UNSAFE.sub("_", _shortened(unicodedata.normalize("NFC", text))) or "_"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def _shortened(name: str) -> str:
    return name.encode(errors="replace")[:_MOST_NAME_BYTES].decode(errors="ignore")


def _distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that repeats an earlier one."""
    taken, last, result = set[str](), Counter[str](), []
    for name in names:
        key, numbered = name.casefold(), name
        while numbered.casefold() in taken:
            last[key] += 1
            numbered = f"{name}-{last[key] + 1}"
        taken.add(numbered.casefold())
        result.append(numbered)
    return result


def _plain(value: Any) -> Any:
    array = np.asarray(value)
    return (array.astype(np.float64).round(2) if array.ndim and array.dtype.kind == "f" else array).tolist()


def _write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            if not number:
                writer.writerow(row)
            writer.writerow(map(_cell, row.values()))


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. An apostrophe keeps it text."""
    if isinstance(value, list):
        value = ";".join(re.sub(r"([;\\])", r"\\\1", name) for name in value)
    return f"'{value}" if isinstance(value, str) and re.match(r"[=+\-@'\t\r]", value) else value
