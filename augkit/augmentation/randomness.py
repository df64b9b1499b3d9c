"""Random values that depend on names alone, never on the order of work or on numpy's version."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from xxhash import xxh3_64_intdigest

from augkit.augmentation.method import Uniform

# SplitMix64's constants, as arrays, which numpy takes sooner than numbers.
_STEP = np.array(0x9E3779B97F4A7C15, np.uint64)
_SHIFTS = [np.array(bits, np.uint64) for bits in (30, 27, 31)]
_FACTORS = [np.array(factor, np.uint64) for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)]
_CHOICES = np.uint64(0x9E3779B97F4A7C15 * 2**40 % 2**64)


def key_of(*names: object) -> np.uint64:
    """A 64-bit key for a tuple of names and numbers."""
    return np.uint64(xxh3_64_intdigest("\0".join(map(str, names)).encode()))


def keys_of(names: Iterable[str]) -> np.ndarray:
    """A key for each name."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, names)), np.uint64)


def subkeys(keys: np.ndarray | np.uint64, numbers: np.ndarray | np.uint64 | int) -> np.ndarray:
    """Output `numbers` of the SplitMix64 streams that start at `keys`. The two broadcast."""
    mixed = keys + (np.array(numbers, np.uint64, ndmin=1) * _STEP + _STEP)
    mixed = (mixed ^ mixed >> _SHIFTS[0]) * _FACTORS[0]
    mixed = (mixed ^ mixed >> _SHIFTS[1]) * _FACTORS[1]
    return mixed ^ mixed >> _SHIFTS[2]


def keyed_uniform(keys: np.ndarray) -> Uniform:
    """Uniform draws in which each example reads its own stream, whatever batch it is in."""
    from augkit.kernels.streams import fill_uniform  # Planning needs keys, but not numba.

    used, keys = 0, np.ascontiguousarray(keys)

    def uniform(*shape: int) -> np.ndarray:
        nonlocal used
        values = np.empty((len(keys), math.prod(shape)))
        fill_uniform(keys, used, values)
        used += values.shape[1]
        return values.reshape(len(keys), *shape)

    return uniform


class Randomness(NamedTuple):
    """Where a batch's draws come from. Each use reads on, so it serves one `render`."""

    #: For the choice of steps, for spectrogram methods, and for each example's waveform methods.
    choices: Uniform
    uniform: Uniform
    generator: Callable[[int], np.random.Generator]
    #: Each example's `Sound.turn`.
    turns: np.ndarray | None = None

    @classmethod
    def keyed(cls, keys: np.ndarray, turns: np.ndarray | None = None) -> Self:
        """Each example draws from its own key alone."""
        # Far along the same stream, so that the choice of steps changes no method's draws.
        choices = keyed_uniform(keys + _CHOICES)
        return cls(choices, keyed_uniform(keys), lambda example: np.random.default_rng(keys[example]), turns)

    @classmethod
    def shared(cls, rng: Any, examples: int) -> Self:
        """All examples draw from whatever `numpy.random.default_rng` makes of `rng`."""
        generator = np.random.default_rng(rng)

        def uniform(*shape: int) -> np.ndarray:
            return generator.random((examples, *shape))

        return cls(uniform, uniform, lambda example: generator)
