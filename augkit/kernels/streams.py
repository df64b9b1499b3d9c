"""SplitMix64 streams, one for each example."""

import numpy as np

from augkit.kernels.jit import helper, kernel

U = np.uint64


@helper(forceinline=True)
def split_mix(key: np.uint64, number: int) -> np.uint64:
    """Output `number` of the SplitMix64 stream that starts at `key`."""
    mixed = key + U(number + 1) * U(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> U(30)) * U(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> U(27)) * U(0x94D049BB133111EB)
    return mixed ^ mixed >> U(31)


@kernel(_nrt=False)
def fill_uniform(keys: np.ndarray, first: int, out: np.ndarray) -> None:
    """Fill (examples, values) with numbers in [0, 1): each key's stream from its output `first` on."""
    for example in range(len(keys)):
        for value in range(out.shape[1]):
            out[example, value] = np.int64(split_mix(keys[example], first + value) >> U(11)) * 2.0**-53
