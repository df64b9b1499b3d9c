"""From row numbers to a batch: crop, augment through `render`, and finish for the model."""

import math
from typing import Any, cast

import numpy as np

from augkit.augmentation.method import Batch, Sound
from augkit.augmentation.policy import Policy
from augkit.augmentation.randomness import Randomness, key_of, keyed_uniform, subkeys
from augkit.augmentation.render import Source, render
from augkit.augmentation.window import Window
from augkit.loader.crops import Crops
from augkit.loader.output import Output
from augkit.loader.partners import Partners
from augkit.loader.stored import Loaded, StoredRows
from augkit.planning.new_rows import child_labels
from augkit.planning.rows import role_of
from augkit.ragged import Ragged

#: A batch goes through its steps in parts of this many values, which stay in the processor's cache.
_PART_VALUES = 2**20


class Pipeline:
    """An example depends on its row and its key alone, never on its batch.

    `audio` lets waveform steps run on whole rows of a set of spectrograms: it decodes a row's sound again.
    """

    def __init__(
        self,
        stored: StoredRows,
        output: Output,
        policy: Policy | None,
        reaugment: bool,
        audio: Source | None = None,
    ) -> None:
        self.stored, self.output, self.policy, self._audio = stored, output, policy, audio
        self._crops = Crops(stored, output.crop) if output.crop else None
        self._random_crops = bool(self._crops) and role_of(stored.split) == "train"
        self._augmented = (stored.real | reaugment) & (policy is not None)
        self._partners = Partners(stored.for_planning(), stored.real) if policy and policy.partners else None
        #: Whether examples need keys.
        self.is_random = self._random_crops or policy is not None
        #: Whether a batch is no more than one read.
        self.is_plain = output.plain and not (policy or self._crops)

    def make(
        self, rows: np.ndarray, keys: np.ndarray, first: np.ndarray | None = None, steps: int = 0
    ) -> Loaded:
        """The model's inputs, from whole or cropped rows, or from `steps` of each from `first` on."""
        if self.is_plain:
            return self.stored.load(rows, first, steps, self.output.frontend.normalization)
        if not len(rows):  # Only an example can tell the shape.
            zero = np.zeros(1, np.int64)
            return self.make(zero, zero.view(np.uint64), None if first is None else zero, steps).take(rows)
        size = steps or (self._crops.size if self._crops else self.stored.shape[-1])
        most, augmented = (
            max(1, _PART_VALUES // (math.prod(self.stored.shape[:-1]) * size)),
            self._augmented[rows],
        )
        groups = [
            group[start : start + most]
            for group in (np.flatnonzero(augmented), np.flatnonzero(~augmented))
            for start in range(0, len(group), most)
        ]
        parts = (
            self._part(rows[own], keys[own], None if first is None else first[own], size) for own in groups
        )
        return Loaded.merge(parts, groups) if groups[1:] else next(parts)

    def shape(self) -> tuple[int, ...]:
        """Of one example. It is found from a made-up row, so that no file is read."""
        stored, output = self.stored, self.output
        shape = *stored.shape[:-1], self._crops.size if self._crops else stored.shape[-1]
        if output.plain:
            return shape
        tone = np.sin(np.arange(math.prod(shape), dtype=np.float32)).reshape(1, *shape)
        return output.finish(output.levels(tone, np.array(shape[-1:]))).shape[1:]

    def _load(self, rows: np.ndarray, keys: np.ndarray, first: np.ndarray | None, size: int) -> Loaded:
        if not self._crops:
            return self.stored.load(rows, first, size)
        places = keyed_uniform(subkeys(key_of("crop"), keys))() if self._random_crops else None
        return self._crops.load(rows, places)

    def _part(self, rows: np.ndarray, keys: np.ndarray, first: np.ndarray | None, size: int) -> Loaded:
        policy, output, stored = self.policy, self.output, self.stored
        if not (policy and self._augmented[rows[0]]):
            loaded = self._load(rows, keys, first, size)
            return loaded._replace(values=output.finish(output.levels(loaded.values, loaded.valid)))

        # For `render`, examples are numbered from 0, and each set of partners follows them.
        picked = [
            cast(Partners, self._partners).pick(rows, kind, keys, nth)
            for nth, kind in enumerate(policy.partners)
        ]
        parents = np.stack([rows, *picked])
        all_keys = subkeys(keys, np.arange(len(parents))[:, None]).ravel()
        loaded = self._load(rows, all_keys[: len(rows)], first, size)

        def load(numbers: np.ndarray) -> Loaded:
            starts = None if first is None else first[numbers % len(rows)]
            return self._load(parents.ravel()[numbers], all_keys[numbers], starts, size)

        source = self._source(loaded, load)
        if (audio := self._audio) and (sound := audio.sound):
            source = audio._replace(
                features=source.features,
                events=source.events,
                sound=lambda number: sound(rows[number]),
                name=lambda number: audio.name(rows[number]),
            )
        numbers = np.arange(parents.size).reshape(parents.shape).T
        made = render(policy, source, numbers, Randomness.keyed(keys))
        levels = made.batch or output.levels_of_sounds(made.audio, size)
        if loaded.events is not None:
            return Loaded.with_events(output.finish(levels), levels.valid, made.events)
        labels = (
            child_labels(stored.table.labels, parents.T, policy, made.record.ran)
            if stored.multi_hot
            else loaded.labels
        )
        return Loaded(output.finish(levels), levels.valid, labels, None)

    def _source(self, loaded: Loaded, load: Any) -> Source:
        """Serves the examples from `loaded`, and their partners from `load`."""
        stored, output, size = self.stored, self.output, loaded.values.shape[-1]
        unused = [loaded]

        def one(number: int) -> tuple[Loaded, int]:
            return (loaded, number) if number < len(loaded.values) else (load(np.array([number])), 0)

        def features(numbers: np.ndarray) -> Batch:
            # `render` asks for the examples first, and writes over them.
            return output.levels(*(unused.pop() if unused else load(numbers))[:2])

        def sound(number: int) -> Sound:
            batch, place = one(number)
            samples = batch.values[place, :, : max(batch.valid[place], 1)]
            samples.flags.writeable = False
            return Sound(samples, stored.frontend.sample_rate, stored.manifest["spatial"])

        def events(number: int) -> np.ndarray:
            batch, place = one(number)
            return cast(Ragged, batch.events)[place]

        def front_end(sounds: Any) -> Batch:
            return output.levels_of_sounds(sounds, size)

        source = Source(events=None if loaded.events is None else events, window=Window(size))
        if not (stored.waveform and (output.is_audio or cast(Policy, self.policy).on_waveform)):
            return source._replace(features=features)
        return source._replace(sound=sound, front_end=None if output.is_audio else front_end)
