"""Fills the crop of a short labelled segment with the audio beside it, which only the source holds."""

import math
import re
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Self

import numpy as np

from augkit.audio.embedded import container_of
from augkit.audio.header import read_header
from augkit.audio.load import load_audio
from augkit.audio.windows import pad
from augkit.errors import DataError, counted
from augkit.loader.stored import StoredRows
from augkit.store.manifest import original_shards, read_rows, store_of

_SEGMENT = re.compile(r"#t=([^,]+),([^#]*)")
#: A labelled stretch of a file. `labels` numbers its set of labels, and is -1 outside the split.
_SPAN = np.dtype([("start", float), ("end", float), ("labels", int)])
#: How far fresh audio may be from a stored row, as seeking in a lossy file changes it: in dB for levels,
#: and as a share of their mean size for samples.
_SAME_LEVELS, _SAME_SAMPLES = 0.5, 0.1


class Surroundings:
    """Reads up to the next segment with other labels, and half way to the next one of another split.

    So no moment of a file is heard in both training and held-out crops.
    """

    def __init__(self, stored: StoredRows, rows: np.ndarray) -> None:
        #: The mask of the rows whose crops come from the source.
        self.rows = rows
        self._stored, self._root = stored, Path(stored.manifest["source"]["root"])
        self._label_sets: dict[frozenset[int], int] = {}
        self._spans = self._labelled_spans(set(stored.column("path")[rows]))
        #: The length of each file that has been compared with the set.
        self._seconds: dict[str, float] = {}

    @classmethod
    def of(cls, stored: StoredRows, short: np.ndarray) -> Self | None:
        """For those of the `short` rows that are segments. None if no audio beside them can be used."""
        manifest, paths, ids = stored.manifest, stored.column("path"), stored.column("id")
        rows = short & stored.real
        rows[rows] = [bool(_SEGMENT.match(ids[row], len(paths[row]))) for row in np.flatnonzero(rows)]
        if stored.table.events is not None or not rows.any():  # Events are not labelled outside a segment.
            return None
        root, settings = Path(manifest["source"]["root"]), manifest["settings"]
        if "unstored_segments" not in manifest and (
            settings["growth"].get("cap") or settings["splits"]["fold"]
        ):
            fault = "the set does not say where the segments that it left out lie; make it again"
        elif gone := [path for path in set(paths[rows]) if not Path(container_of(root / path)).is_file()]:
            fault = f"{root / min(gone)} is missing ({counted(len(gone), 'file')} in all); restore the audio"
        else:
            return cls(stored, rows)
        warnings.warn(f"crop pads short segments and cannot use the audio beside them: {fault}", stacklevel=5)
        return None

    def crop(
        self, row: int, start: float, end: float, samples: int, place: float | None, out: np.ndarray
    ) -> int:
        """Fill `out` with `samples` that take in `start` to `end` seconds. Gives the valid steps.

        `place` runs from 0 for the earliest such crop to 1 for the latest. None is the nearest to centred.
        """
        frontend = self._stored.frontend
        seconds, (earliest, latest) = samples / frontend.sample_rate, self._free(row, start, end)
        low, high = max(earliest, end - seconds), min(start, latest - seconds)
        wanted = (start + end - seconds) / 2 if place is None else low + place * (high - low)
        first = max(min(wanted, high), low)
        audio = self._decode(row, first, min(first + seconds, latest))
        frontend.extractor(pad(audio, samples, frontend.rows.padding), out)
        return frontend.extractor.valid_frames(frontend.rows.filled(audio.shape[1], samples), samples)

    def _free(self, row: int, start: float, end: float) -> tuple[float, float]:
        """The stretch around `start` to `end` that a crop may use."""
        path = self._stored.column("path")[row]
        if path not in self._seconds:
            self._require_unchanged(row)
            self._seconds[path] = read_header(self._root / path).seconds
        spans = self._spans[path]
        others = spans[spans["labels"] != self._number(self._stored.table.labels[row])]
        shares = np.where(others["labels"] < 0, 0.5, 1.0)
        before = ((start - others["end"]) * shares)[others["start"] < start].min(initial=start)
        after = ((others["start"] - end) * shares)[others["end"] > end].min(initial=self._seconds[path] - end)
        return start - max(before, 0), end + max(after, 0)

    def _number(self, labels: np.ndarray) -> int:
        return self._label_sets.setdefault(frozenset(labels.tolist()), len(self._label_sets))

    def _labelled_spans(self, paths: set[str]) -> dict[str, np.ndarray]:
        manifest, spans = self._stored.manifest, defaultdict(set)
        for path, start, end in manifest.get("unstored_segments", ()):
            spans[path].add((start, end or math.inf, -1))
        own = set(manifest["splits"][self._stored.split])
        for shard in original_shards(manifest):
            table = read_rows(store_of(self._stored.path, manifest, [shard]), ("id", "path"))
            for row, (name, path) in enumerate(zip(table["id"], table["path"], strict=True)):
                if path in paths:
                    start, end = found.groups() if (found := _SEGMENT.match(name, len(path))) else (0, "")
                    labels = self._number(table.labels[row]) if shard in own else -1
                    spans[path].add((float(start), float(end or math.inf), labels))
        return {path: np.array(list(spans[path]), _SPAN) for path in paths}

    def _decode(self, row: int, start: float, end: float) -> np.ndarray:
        frontend, channel = self._stored.frontend, int(self._stored.column("channel")[row])
        return load_audio(
            self._root / self._stored.column("path")[row],
            sample_rate=frontend.sample_rate,
            channels=frontend.rows.decoded_channels if channel < 0 else channel,
            start=float(start),
            end=float(end),
        )[0]

    def _require_unchanged(self, row: int) -> None:
        stored, frontend = self._stored, self._stored.frontend
        start, window = stored.column("start")[row], frontend.rows.window_samples(frontend.sample_rate)
        audio = self._decode(row, start, start + stored.column("duration")[row])
        old = stored.load(np.array([row])).values[0, : stored.channels]
        new = frontend.extractor(pad(audio, window, frontend.rows.padding))[: stored.channels]
        allowed = _SAME_SAMPLES * np.abs(old).mean() + 2**-15 if stored.waveform else _SAME_LEVELS
        if new.shape != old.shape or np.abs(new - old).mean() > allowed:
            raise DataError(
                f"{self._root / stored.column('path')[row]} is no longer the audio that the set was made "
                "from, and crop reads beside its segments; restore it, or make the set again"
            )
