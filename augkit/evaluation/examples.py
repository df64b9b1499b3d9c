"""What a model sees of one fold, through the loader. New rows are made when needed, and never stored."""

import math
from collections.abc import Generator, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augkit.augmentation.method import Batch
from augkit.augmentation.mixup import Mixing, draw_mixing
from augkit.augmentation.policy import Policy, as_policy
from augkit.augmentation.render import Source
from augkit.evaluation.variants import Variant
from augkit.inference import Frontend
from augkit.loader.dataset import Dataset
from augkit.loader.output import Output
from augkit.loader.pipeline import Pipeline
from augkit.loader.policies import checked_policy, choose_auto
from augkit.loader.prefetch import Prefetcher
from augkit.loader.stored import Loaded, StoredRows
from augkit.planning.plan import plan_rows
from augkit.planning.settings import BalanceSettings
from augkit.planning.splits import Division
from augkit.store.manifest import AutoEntry, read_rows
from augkit.store.originals import Originals
from augkit.store.recipe import Recipe

_STEPS_PER_DRAW = 250
_VALUES_PER_PREDICTION = 2**19
#: A run keeps this much decoded audio, so that the parents of a small set are decoded once.
_DECODED_BYTES = 2**28


class Planned(NamedTuple):
    """The rows of a training set: each one's real row, whether it is new, and the key of its draws."""

    parents: np.ndarray
    is_new: np.ndarray
    keys: np.ndarray


class _Levels(Output):
    """A preset's levels, without the padding and the order of axes that only its own model wants."""

    def finish(self, levels: Batch) -> np.ndarray:
        return self.frontend.normalization(levels.values)  # type: ignore[misc]


class Fold:
    """A reference model takes each channel of a spectrogram. The user's `own` takes the loader's examples."""

    def __init__(self, path: Path, split: str, recipe: Recipe, normalize: str | None, own: bool) -> None:
        self.stored = stored = StoredRows(path, split)
        self._recipe, self._own, frontend, rate = recipe, own, None, recipe.features.sample_rate
        if stored.waveform and not own:  # The default log-mel, with its lengths in time kept at any rate.
            frontend = Frontend(
                sample_rate=rate, n_fft=2 ** round(math.log2(rate / 16)), hop_length=rate // 50
            )
        scaled = recipe.features.features == "pcen" or (own and (stored.waveform or recipe.features.preset))
        kind = _Levels if recipe.features.preset and not own else Output
        self._output = kind(stored, frontend, normalize or (None if scaled else "standard"), None)
        self._real = Pipeline(stored, self._output, None, False)
        example = self._real.make(*np.zeros((2, 1), np.int64)).values
        self._channels, self._size = 1 if own else example.shape[1], example.size
        #: What `auto` stands for here, once a policy has needed it.
        self.auto: AutoEntry | None = None
        self.multi_label = stored.multi_hot
        #: Of one example.
        self.shape: tuple[int, ...] = example.shape[1 if own else 2 :]

    def settled(self, policy: Policy) -> Policy:
        """The policy with `auto` chosen on these training rows, and never mixing in what they hold out."""
        if policy.has_auto:
            if not self.auto:
                text, reasons = choose_auto(self.stored, self._output)
                self.auto = {"policy": text, "reasons": list(reasons)}
            policy = policy.with_auto(as_policy(self.auto["policy"]))
        return checked_policy(policy, self.stored, self._output)

    def plan(self, growth: BalanceSettings | None, seed: int) -> Planned:
        """The rows that `balance` would store. Every policy gets the same parents, which pairs the runs."""
        split, every = self.stored.split, np.ones(len(self.stored), bool)
        division, policies = Division({split: every}, set(), ~every), {split: [as_policy("copy")]}
        plan = plan_rows(self.stored.for_planning(), division, growth, policies, seed)
        parents = real = np.flatnonzero(plan.splits[split])
        keys = np.zeros(len(real), np.uint64)
        if new := plan.new.get(split):
            parents, keys = np.append(real, new.parents[:, 0]), np.append(keys, new.keys)
        return Planned(parents, np.arange(len(parents)) >= len(real), keys)

    def batches(
        self, rows: Planned, variant: Variant, size: int, seed: int, threads: int
    ) -> Generator[tuple[np.ndarray, np.ndarray]]:
        """Endless batches of examples with their (size, classes) targets."""
        # Mixup has a generator of its own, so that runs with and without it see the same rows.
        order_rng, mixup_rng = np.random.default_rng(seed).spawn(2)
        policy, classes = variant.policy, len(self._recipe.classes)
        audio = self._audio() if policy and policy.on_waveform and not self.stored.waveform else None
        pipelines = {False: self._real, True: Pipeline(self.stored, self._output, policy, False, audio)}

        def make(job: tuple[np.ndarray, Mixing | None]) -> tuple[np.ndarray, np.ndarray]:
            (chosen, channels), mixing = np.divmod(job[0], self._channels), job[1]
            places = {new: np.flatnonzero(rows.is_new[chosen] == new) for new in set(rows.is_new[chosen])}
            parts = (
                pipelines[new].make(rows.parents[chosen[own]], rows.keys[chosen[own]])
                for new, own in places.items()
            )
            made = Loaded.merge(parts, list(places.values()))
            features = made.values if self._own else made.values[np.arange(size), channels]
            targets = made.labels.marks(classes, np.float32)
            return (mixing.apply(features), mixing.apply(targets)) if mixing else (features, targets)

        if variant.weighted:
            blocks = self._weighted_batches(size, seed, order_rng)
        else:
            blocks = shuffled_batches(len(rows.parents) * self._channels, size, order_rng)
        jobs = (
            (examples, draw_mixing(size, variant.mixup, mixup_rng) if variant.mixup else None)
            for block in blocks
            for examples in block
        )
        return Prefetcher().map(make, jobs, threads)

    def held_out(self, path: Path, split: str) -> Iterator[np.ndarray]:
        """The rows of a split, scaled as the training rows are, in batches of (rows, channels, *shape)."""
        stored, like = StoredRows(path, split), self._output
        frontend, normalize = (None, like.frontend.normalization) if like.as_stored else (like.frontend, None)
        rows = Dataset(Pipeline(stored, type(like)(stored, frontend, normalize, None), None, False), 0)
        for features, _ in rows.batches(max(1, _VALUES_PER_PREDICTION // self._size), threads=0):
            yield features[:, None] if self._own else features

    def _weighted_batches(self, size: int, seed: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        sampler = Dataset(self._real, seed).sampler(_STEPS_PER_DRAW * size)
        while True:
            rows = np.fromiter(sampler, np.int64).reshape(-1, size)
            yield rows * self._channels + rng.integers(self._channels, size=rows.shape)

    def _audio(self) -> Source:
        stored, recipe = self.stored, self._recipe
        table = read_rows(stored.store, ("id", "path", "channel", "start", "duration", "valid_frames"))
        originals = Originals(recipe, table, stored.store, np.arange(len(stored)))
        kept = _DECODED_BYTES // (4 * recipe.channel_count * recipe.window_samples)
        return originals.as_source()._replace(sound=lru_cache(kept)(originals.sound))


def shuffled_batches(count: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless blocks of (batches, size) indices, in which all come once before any comes again."""
    while True:
        epochs = math.ceil(_STEPS_PER_DRAW * size / count)
        order = np.concatenate([rng.permutation(count) for _ in range(epochs)])
        yield order[: len(order) // size * size].reshape(-1, size)
