"""Loads rows with their labels, and augments them afresh on the way."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness, key_of, subkeys
from augkit.augmentation.render import Source, render
from augkit.events import EVENT, cut_events, labels_of
from augkit.frontend.normalization import Normalization
from augkit.planning.new_rows import child_labels
from augkit.ragged import Ragged
from augkit.store.store import FeatureStore
from augkit.store.table import RowTable


class Loaded(NamedTuple):
    features: np.ndarray
    labels: Ragged
    events: Ragged | None


class RowSource(NamedTuple):
    """Whole rows, or runs of `frames` from them."""

    store: FeatureStore
    table: RowTable
    frame_seconds: float
    frames: int | None

    def load(
        self, rows: np.ndarray, first: np.ndarray | None, normalization: Normalization | None = None
    ) -> Loaded:
        events = self.table.events and self.table.events.take(rows)
        if events and first is not None and self.frames:
            edges = np.stack([first, first + self.frames], axis=1) * self.frame_seconds
            events = Ragged.from_arrays([cut_events(events[i], *edge) for i, edge in enumerate(edges)], EVENT)
        return Loaded(
            self.store.read(rows, normalization, first, self.frames), self.table.labels.take(rows), events
        )

    def valid(self, rows: np.ndarray, first: np.ndarray | None) -> np.ndarray:
        valid = self.table["valid_frames"][rows].astype(np.int64)
        return valid if first is None else np.clip(valid - first, 0, self.frames)


class FreshAugmenter:
    """Applies one of `methods` to each row. A row's result depends on its names alone, not on its batch."""

    def __init__(self, methods: Sequence[Policy], table: RowTable, layout: Layout, label_kind: str) -> None:
        for method in methods:
            method.require_spectrogram("the reader")
            method.require_keeping(label_kind)
        self._methods, self._layout = methods, layout
        self._main_label = table["label"] + 1
        self._classmates = Ragged.grouped(np.arange(len(table)), self._main_label, 1)

    def load(self, source: RowSource, rows: np.ndarray, first: np.ndarray | None, names: tuple) -> Loaded:
        keys = subkeys(subkeys(key_of(*names), rows), 0 if first is None else first)
        choice = keys % np.uint64(len(self._methods))
        if len(self._methods) == 1 or not len(rows):
            return self._augmented(self._methods[0], source, rows, first, keys)
        groups = [np.flatnonzero(choice == index) for index in np.unique(choice)]
        parts = [
            self._augmented(
                self._methods[choice[own[0]]],
                source,
                rows[own],
                None if first is None else first[own],
                keys[own],
            )
            for own in groups
        ]
        back = np.argsort(np.concatenate(groups))
        events = [part.events for part in parts if part.events is not None]
        return Loaded(
            np.concatenate([part.features for part in parts])[back],
            Ragged.join([part.labels for part in parts]).take(back),
            Ragged.join(events).take(back) if events else None,
        )

    def _augmented(
        self, method: Policy, source: RowSource, rows: np.ndarray, first: np.ndarray | None, keys: np.ndarray
    ) -> Loaded:
        partners = [
            self._partners(rows, kind, subkeys(key_of(nth), keys)) for nth, kind in enumerate(method.partners)
        ]
        parents = np.stack([rows, *partners], 1)
        everyone, starts = parents.T.ravel(), None if first is None else np.tile(first, parents.shape[1])

        def load(places: np.ndarray) -> Loaded:
            return source.load(everyone[places], None if starts is None else starts[places])

        def features(places: np.ndarray) -> Batch:
            valid = source.valid(everyone[places], None if starts is None else starts[places])
            return Batch(load(places).features, valid, self._layout)

        timed = source.table.events is not None
        real = Source(features, events=(lambda place: load(np.array([place])).events[0]) if timed else None)  # type: ignore[index]
        made = render(
            method, real, np.arange(parents.size).reshape(parents.T.shape).T, Randomness.keyed(keys)
        )
        if not timed:
            return Loaded(
                made.values, child_labels(source.table.labels, parents, method, made.record.ran), None
            )
        labels = Ragged.from_numbers(list(map(labels_of, made.events)))
        return Loaded(made.values, labels, Ragged.from_arrays(made.events, EVENT))

    def _partners(self, rows: np.ndarray, kind: str, keys: np.ndarray) -> np.ndarray:
        """A random other row, of the same main label or of any."""
        everyone, offsets, labels = self._classmates.values, self._classmates.offsets, self._main_label[rows]
        start, end = (
            (offsets[labels], offsets[labels + 1]) if kind == "same-class" else (offsets[:1], offsets[-1:])
        )
        picks = everyone[start + (keys % np.maximum(end - start - 1, 1).astype(np.uint64)).astype(np.int64)]
        return np.where(picks == rows, everyone[end - 1], picks)
