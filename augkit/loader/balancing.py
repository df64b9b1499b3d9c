"""Draws classes evenly, and recordings evenly within a class."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from augkit.augmentation.randomness import key_of, subkeys
from augkit.loader.batching import Epoch
from augkit.ragged import Ragged

#: A label that comes along with rarer ones keeps this much of a turn, so that its own clips are still heard.
_LEAST_TURN = 0.1
_FITTING_ROUNDS = 30


class Chances(NamedTuple):
    """Examples in order of class and recording, each with its chance. One with several labels recurs."""

    examples: np.ndarray
    cumulative: np.ndarray

    def draw(self, count: int, seed: int, epoch: int) -> np.ndarray:
        """Indices in random order. Each class, and each recording in it, is within one of its share."""
        random = subkeys(key_of(seed, "balanced", epoch), np.arange(count + 1))
        points = (np.arange(count) + float(random[-1]) / 2.0**64) / count * self.cumulative[-1]
        return self.examples[self.cumulative[:-1].searchsorted(points, "right")][np.argsort(random[:-1])]


def even_chances(labels: Ragged, recordings: np.ndarray, real: np.ndarray, silent: np.ndarray) -> Chances:
    """Chances for the `real` examples, among which `silent` ones count only where a class has no others."""
    examples, classes = labels.owners, labels.values.astype(np.int64)
    audible = np.bincount(classes, (real & ~silent)[examples]) > 0
    kept = real[examples] & ~(silent[examples] & audible[classes])
    examples, classes = examples[kept], classes[kept]
    order = np.lexsort((recordings[examples], classes))
    examples, classes = examples[order], np.unique(classes[order], return_inverse=True)[1]

    begins = np.append(True, (np.diff(classes) > 0) | (recordings[examples[1:]] != recordings[examples[:-1]]))
    runs = np.cumsum(begins) - 1
    within_class = 1 / (np.bincount(runs)[runs] * np.bincount(classes[begins])[classes])

    # An example that is drawn for one label brings its others along, so those need fewer turns of their own.
    turns = np.ones(classes.max() + 1)
    for _ in range(_FITTING_ROUNDS if labels.sizes.max() > 1 else 0):
        heard = np.bincount(classes, np.bincount(examples, turns[classes] * within_class)[examples])
        turns /= heard
        turns = np.maximum(turns / turns.max(), _LEAST_TURN)
    return Chances(examples, np.cumsum(turns[classes] * within_class))


class BalancedSampler:
    """Balanced indices for a PyTorch `DataLoader`, new ones in each pass. Make it with `Dataset.sampler`."""

    def __init__(self, chances: Chances, examples: int, plan: Epoch) -> None:
        self._chances, self._plan, self._epoch = chances, plan, plan.epoch
        self._share = -(-examples // plan.world_size)

    def __len__(self) -> int:
        return self._share

    def __iter__(self) -> Iterator[int]:
        # A generator, so that a pass that a loader prepares and never starts does not count.
        plan, epoch, self._epoch = self._plan, self._epoch, self._epoch + 1
        drawn = self._chances.draw(self._share * plan.world_size, plan.seed, epoch)
        yield from drawn[plan.rank :: plan.world_size].tolist()

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass that of this epoch. Only a resumed run needs it."""
        self._epoch = epoch
