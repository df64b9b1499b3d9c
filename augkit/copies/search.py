"""Finds the rows that hold copies of each other, in time that grows with the audio and not with its square.

Landmarks propose pairs of tracks, and a comparison of their sketches decides. A track is a run of rows that
continue each other, such as the windows of a file, so a shared jingle does not make two files copies.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from augkit.copies.compare import lined_up, same_recording
from augkit.copies.landmarks import LANDMARK, candidates_among
from augkit.copies.sketch import Sketcher
from augkit.kernels.landmarks import SUBSTEPS
from augkit.ragged import Ragged, ranks

#: This much of the shorter track must lie in the other. Clips that overlap by half form no chain.
_LEAST_OVERLAP = 0.55
#: Two long tracks are compared at this many places.
_MOST_PLACES = 16
#: Failed comparisons for each row of a track, after which its weaker candidates are passed over.
_MOST_FAILURES = 2


class Recordings(NamedTuple):
    """Where the rows come from. Arrays have one entry a row."""

    files: np.ndarray
    #: -1 unless each channel is a row of its own.
    channels: np.ndarray
    #: Rows with one owner are not compared.
    owners: np.ndarray
    #: (rows, 2): the start and the end in the file, in seconds.
    spans: np.ndarray


class Copies(NamedTuple):
    #: (n, 2) indices of rows that hold the same audio. Of many copies, enough pairs to connect them.
    pairs: np.ndarray
    #: The mask of the rows whose track is too short, steady or quiet to be recognised by its sound.
    unchecked: np.ndarray


def search(
    recordings: Recordings,
    landmarks: Iterable[np.ndarray],
    sketches: Callable[[np.ndarray], list[np.ndarray]],
    sketcher: Sketcher,
    every_pair: bool = False,
) -> Copies:
    """`landmarks` come in blocks and are held by row indices, and `sketches` gives those of rising rows."""
    tracks, substep = _Tracks(recordings), sketcher.step_seconds / SUBSTEPS
    unchecked = np.ones(len(tracks.rows), bool)
    # Landmarks take 200 bytes for each second of audio, so they wait on disk.
    with tempfile.TemporaryFile() as spool:
        for block in landmarks:
            rows = block["holder"].copy()
            block["holder"] = tracks.of_row[rows]
            block["place"] += np.round(tracks.spans[rows, 0] / substep).astype(np.int32)
            unchecked[block["holder"]] = False
            spool.write(block.tobytes())
        spool.flush()
        candidates = []
        if spool.tell():
            owners = recordings.owners[tracks.rows.first()]
            candidates = candidates_among(np.asarray(np.memmap(spool, LANDMARK, "r")), owners).tolist()

    pairs, linked = [np.empty((0, 2), np.int64)], set[tuple[int, int]]()
    links, failures, clusters = Counter[int](), Counter[int](), dict[int, set[int]]()
    for first, second, lag, _ in candidates:
        ours, theirs = clusters.get(first, {first}), clusters.get(second, {second})
        spare = ours is theirs and min(links[first], links[second]) > 1 and not every_pair
        hopeless = all(
            failures[track] >= _MOST_FAILURES * len(tracks.rows[track]) for track in (first, second)
        )
        if spare or hopeless or (first, second) in linked:
            continue
        if not len(overlapping := tracks.overlapping(first, second, lag * substep)):
            continue
        if not _same(overlapping, tracks.spans, lag * substep, sketches, sketcher):
            failures.update((first, second))
            continue
        pairs.append(overlapping)
        linked.add((first, second))
        links.update((first, second))
        smaller, larger = sorted((ours, theirs), key=len)
        if smaller is not larger:
            larger |= smaller
            clusters |= dict.fromkeys([first, second, *smaller], larger)
    return Copies(np.concatenate(pairs), unchecked[tracks.of_row])


class _Tracks:
    def __init__(self, recordings: Recordings) -> None:
        files, channels, owners, spans = recordings
        order = np.lexsort((spans[:, 0], owners, channels, files))
        opens = np.append(True, spans[order[1:], 0] > spans[order[:-1], 1] + 0.001)
        for keys in (files, channels, owners):
            opens[1:] |= keys[order[1:]] != keys[order[:-1]]
        firsts = np.flatnonzero(opens)
        #: Each track's rows in order of time, and each row's track.
        self.rows, self.of_row = Ragged(order, np.append(firsts, len(order))), np.empty(len(order), np.int32)
        self.of_row[order] = np.cumsum(opens) - 1
        self._files, self._starts = files[order[firsts]], spans[order[firsts], 0]
        #: In seconds from the start of the track.
        self.spans = spans - self._starts[self.of_row, None]
        self._seconds = np.maximum.reduceat(self.spans[order, 1], firsts)
        self._longest_row = np.diff(spans).max()

    def overlapping(self, first: int, second: int, lag: float) -> np.ndarray:
        """The pairs of rows that meet at this lag in seconds, or none unless the tracks could be copies."""
        seconds = self._seconds[first], self._seconds[second]
        common = min(seconds[0], seconds[1] - lag) - max(0, -lag)
        itself = (
            self._files[first] == self._files[second]
            and abs(self._starts[first] - self._starts[second] - lag) < 0.1
        )
        if itself or common < _LEAST_OVERLAP * min(seconds):
            return np.empty((0, 2), np.int64)
        ours, theirs = self.rows[first], self.rows[second]
        starts, ends = (self.spans[ours] + lag).T
        lowest, highest = self.spans[theirs, 0].searchsorted([starts - self._longest_row, ends])
        counts = highest - lowest
        pairs = np.column_stack([ours.repeat(counts), theirs[lowest.repeat(counts) + ranks(counts)]])
        return pairs[self.spans[pairs[:, 1], 1] > starts.repeat(counts)]


def _same(
    pairs: np.ndarray,
    spans: np.ndarray,
    lag: float,
    sketches: Callable[[np.ndarray], list[np.ndarray]],
    sketcher: Sketcher,
) -> bool:
    if len(pairs) > _MOST_PLACES:
        # The longest meeting in each stretch, so that the whole overlap is sampled.
        ours, theirs = spans[pairs[:, 0]] + lag, spans[pairs[:, 1]]
        common = np.minimum(ours[:, 1], theirs[:, 1]) - np.maximum(ours[:, 0], theirs[:, 0])
        pairs = pairs[
            [own[common[own].argmax()] for own in np.array_split(np.arange(len(pairs)), _MOST_PLACES)]
        ]
    rows, places = np.unique(pairs, return_inverse=True)
    levels = sketches(rows)
    lags = (spans[pairs[:, 0], 0] + lag - spans[pairs[:, 1], 0]) / sketcher.step_seconds
    pieces = [
        lined_up(levels[first], levels[second], own)
        for (first, second), own in zip(places.reshape(-1, 2), lags, strict=True)
    ]
    first, second = (np.concatenate(side, axis=1) for side in zip(*pieces, strict=True))
    return same_recording(first, second, sketcher)
