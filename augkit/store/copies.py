"""Searches a set's stored rows for copies: of each other, and in files that methods mix in."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from augkit.audio.header import read_header
from augkit.audio.stream import Channels
from augkit.audio.windows import cut_windows
from augkit.augmentation.randomness import keys_of
from augkit.copies.landmarks import landmarks_of
from augkit.copies.search import Copies, Recordings, search
from augkit.copies.sketch import Sketcher, Sketches
from augkit.limits import usable_cpus
from augkit.store.manifest import read_manifest
from augkit.store.originals import Originals, read_originals
from augkit.store.store import FeatureStore

#: Calls a function on each item, perhaps on other machines, and gives the results in order.
Map = Callable[[Callable, Sequence], Iterable]

_TASK_BYTES = 2**25
_NOISE_WINDOW_SECONDS = 10


class StoredAudio:
    """Real rows, with their `PLANNING_COLUMNS`, as the search for copies sees them."""

    def __init__(self, originals: Originals) -> None:
        self._store, self._places, self.table = originals.store, originals.places, originals.table
        recipe, table = originals.recipe, originals.table
        self._features, self._extractor, self._channels = (
            recipe.features,
            recipe.extractor,
            recipe.channel_count,
        )
        self._sketcher = Sketcher(recipe.features, self._channels)
        spans = np.column_stack([table["start"], table["start"] + table["duration"]])
        self._recordings = Recordings(
            keys_of(table["path"]), table["channel"], keys_of(table["group"]), spans
        )

    @classmethod
    def of_set(cls, folder: Path) -> Self:
        """All real rows of a finished set."""
        return cls(read_originals(folder, read_manifest(folder))[0])

    def copies(self, workers: int | None = None, map: Map | None = None) -> Copies:
        """The rows of different groups that hold the same recording. `map` reads them in place of threads."""
        with ThreadPoolExecutor(workers or min(usable_cpus(), 16)) as pool:
            return search(self._recordings, self._landmarks(map or pool.map), self._sketches, self._sketcher)

    def copies_in(self, files: Sequence[Path]) -> np.ndarray:
        """(n, 2): the index of one of `files`, and that of a row which holds the same recording."""
        count, windows = len(self._places), list[tuple[int, float, float]]()
        with ThreadPoolExecutor(min(usable_cpus(), 16)) as pool:
            blocks = []
            for file, (own_spans, found) in enumerate(pool.map(self._file_landmarks, files)):
                found["holder"] += count + len(windows)
                blocks.append(found)
                windows += [(file, *span) for span in own_spans]
            numbers, spans = np.array([window[0] for window in windows]), np.array(windows)[:, 1:]
            ours = self._recordings
            recordings = Recordings(
                np.append(ours.files, numbers.astype(np.uint64)),
                np.append(ours.channels, np.full(len(windows), -1)),
                np.arange(count + len(windows)) >= count,
                np.concatenate([ours.spans, spans]),
            )

            def sketches(rows: np.ndarray) -> list[np.ndarray]:
                heard = (
                    next(self._windows(files[numbers[row]], *spans[row]))
                    for row in rows[rows >= count] - count
                )
                return self._sketches(rows[rows < count]) + [own.each()[0] for _, own in heard]

            landmarks = chain(self._landmarks(pool.map), blocks)
            pairs = search(recordings, landmarks, sketches, self._sketcher, every_pair=True).pairs
        return np.column_stack([numbers[pairs.max(axis=1) - count], pairs.min(axis=1)])

    def _sketches(self, rows: np.ndarray) -> list[np.ndarray]:
        return self._sketcher(self._store.read(self._places[rows]), self.table["duration"][rows]).each()

    def _landmarks(self, map: Map) -> Iterator[np.ndarray]:
        step = max(1, _TASK_BYTES // self._store.row_format.row_bytes)
        tasks = [
            (
                first,
                *self._store.holding(self._places[first : first + step]),
                self.table["duration"][first : first + step],
            )
            for first in range(0, len(self._places), step)
        ]
        yield from map(partial(_stored_landmarks, self._sketcher), tasks)

    def _file_landmarks(self, file: Path) -> tuple[list[tuple[float, float]], np.ndarray]:
        spans, blocks = [], []
        for number, (span, sketches) in enumerate(self._windows(file)):
            spans.append(span)
            blocks.append(landmarks_of(sketches, self._sketcher.detail_bands, number))
        return spans, np.concatenate(blocks)

    def _windows(
        self, file: Path, start: float = 0.0, end: float | None = None
    ) -> Iterator[tuple[tuple[float, float], Sketches]]:
        """The start, the end and the sketch of each window of a file, made as the set's rows were."""
        rate = self._features.sample_rate
        channels: Channels = None if read_header(file).channels == self._channels else "mean"
        size = _NOISE_WINDOW_SECONDS * rate
        for window in cut_windows(
            file, sample_rate=rate, window_samples=size, channels=channels, start=start, end=end
        ):
            samples = np.broadcast_to(window.samples, (self._channels, size))[
                :, : window.length + (self._features.n_fft or 0)
            ]
            seconds = window.length / rate
            yield (
                (window.start, window.start + seconds),
                self._sketcher(self._extractor(samples)[None], np.array([seconds])),
            )


def _stored_landmarks(
    sketcher: Sketcher, task: tuple[int, FeatureStore, np.ndarray, np.ndarray]
) -> np.ndarray:
    first, store, places, seconds = task
    return np.concatenate(
        [
            landmarks_of(
                sketcher(store.read(places[block]), seconds[block]),
                sketcher.detail_bands,
                first + block.start,
            )
            for block in store.row_format.blocks(len(places))
        ]
    )
