"""Which examples go in which batch, on which rank."""

from dataclasses import dataclass

import numpy as np

from augkit import limits
from augkit.augmentation.randomness import key_of, subkeys
from augkit.errors import UsageError
from augkit.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Epoch(Options):
    """One rank's pass over a split."""

    batch_size: int = option(least=1)
    shuffle: bool = option(False)
    balanced: bool = option(False)
    seed: int = option(0, least=0)
    epoch: int = option(0, least=0)
    rank: int = option(0, least=0)
    world_size: int = option(1, least=1)
    drop_last: bool = option(False)
    mixup: float | None = option(None, least=0)
    threads: int | None = option(None, least=0, most=limits.MAX_WORKERS)

    def spell(self, name: str) -> str:
        return name

    def check(self) -> None:
        if self.rank >= self.world_size:
            raise UsageError(f"rank is {self.rank}, but with world_size={self.world_size} it must be lower")

    def batches(self, examples: int) -> list[np.ndarray]:
        """This rank's indices. Every rank gets as many batches, or a distributed step would wait for ever."""
        order = np.arange(examples)
        if self.shuffle:
            order = np.argsort(subkeys(key_of(self.seed, "shuffle", self.epoch), order))
        own, size = order[self.rank :: self.world_size], self.batch_size
        if self.drop_last:
            return [
                own[batch * size : (batch + 1) * size] for batch in range(examples // self.world_size // size)
            ]
        batches = [own[first : first + size] for first in range(0, len(own), size)]
        if len(batches) * size * self.world_size < examples:
            # A rank that is one row short divides its last batch, and repeats a row only if it cannot.
            batches[-1:] = (
                np.array_split(batches[-1], 2) if batches and size > 1 else [*batches[-1:], order[:1]]
            )
        return batches
