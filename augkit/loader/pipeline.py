"""From row numbers to a batch: crop, augment through `render`, and finish for the model."""

import math
from collections.abc import Callable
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
_PART_VALUES = 2**22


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
        kinds = policy.partners if policy else ()
        self._partners = Partners(stored.for_planning(), stored.real, kinds) if kinds else None
        self._lines = math.prod(stored.shape[:-1])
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
        most, augmented = max(1, _PART_VALUES // (self._lines * size)), self._augmented[rows]
        if len(rows) <= most and np.count_nonzero(augmented) in (0, len(rows)):
            return self._part(rows, keys, first, size)
        groups = [
            group[start : start + most]
            for group in (np.flatnonzero(augmented), np.flatnonzero(~augmented))
            for start in range(0, len(group), most)
        ]
        parts = (
            self._part(rows[own], keys[own], None if first is None else first[own], size) for own in groups
        )
        return Loaded.merge(parts, groups)

    def shape(self) -> tuple[int, ...]:
        """Of one example. It is found from a made-up row, so that no file is read."""
        stored, output = self.stored, self.output
        shape = *stored.shape[:-1], self._crops.size if self._crops else stored.shape[-1]
        if output.plain:
            return shape
        tone = np.sin(np.arange(math.prod(shape), dtype=np.float32)).reshape(1, *shape)
        return output.finish(output.levels(tone, np.array(shape[-1:]))).shape[1:]

    def _load(
        self, rows: np.ndarray, keys: np.ndarray, first: np.ndarray | None, size: int, parent: Any = 0
    ) -> Loaded:
        """`parent` counts an example's parents from 0, so that each is cropped at a place of its own."""
        if not self._crops:
            return self.stored.load(rows, first, size)
        if not self._random_crops:
            return self._crops.load(rows, None)
        return self._crops.load(rows, keyed_uniform(subkeys(key_of("crop"), subkeys(keys, parent)))())

    def _part(self, rows: np.ndarray, keys: np.ndarray, first: np.ndarray | None, size: int) -> Loaded:
        policy, output, stored = self.policy, self.output, self.stored
        loaded = self._load(rows, keys, first, size)
        if not (policy and self._augmented[rows[0]]):
            return loaded._replace(values=output.finish(output.levels(loaded.values, loaded.valid)))

        # For `render`, examples are numbered from 0, and each set of partners follows them.
        parents = np.array([rows, *(self._partners.pick(rows, keys) if self._partners else ())])

        def load(numbers: np.ndarray) -> Loaded:
            parent, example = np.divmod(numbers, len(rows))
            starts = None if first is None else first[example]
            return self._load(parents[parent, example], keys[example], starts, size, parent)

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

    def _source(self, loaded: Loaded, load: Callable[[np.ndarray], Loaded]) -> Source:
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

        timed = None if loaded.events is None else events
        if not (stored.waveform and (output.is_audio or cast(Policy, self.policy).on_waveform)):
            return Source(features, events=timed)
        return Source(None, sound, None if output.is_audio else front_end, timed, Window(size))
