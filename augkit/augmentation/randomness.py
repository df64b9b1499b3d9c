"""Random values that depend on names alone, never on the order of work or on numpy's version."""

import math
from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from augkit.augmentation.method import Uniform

_STEP = np.uint64(0x9E3779B97F4A7C15)


def key_of(*names: object) -> np.uint64:
    """A 64-bit key for a tuple of names and numbers."""
    return np.uint64(xxh3_64_intdigest("\0".join(map(str, names)).encode()))


def keys_of(names: Iterable[str]) -> np.ndarray:
    """A key for each name."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, names)), np.uint64)


def subkeys(keys: np.ndarray | np.uint64, numbers: np.ndarray | np.uint64 | int) -> np.ndarray:
    """Output `numbers` of the SplitMix64 streams that start at `keys`. The two broadcast."""
    mixed = keys + (np.array(numbers, np.uint64, ndmin=1) + np.uint64(1)) * _STEP
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)


def keyed_uniform(keys: np.ndarray) -> Uniform:
    """Uniform draws in which each example reads its own stream, whatever batch it is in."""
    used = 0

    def uniform(*shape: int) -> np.ndarray:
        nonlocal used
        first, used = used, used + math.prod(shape)
        bits = subkeys(keys[:, None], np.arange(first, used)) >> np.uint64(11)
        return (bits * 2.0**-53).reshape(len(keys), *shape)

    return uniform
