"""SplitMix64 streams, one for each example."""

import numpy as np

from augkit.kernels.jit import kernel

U = np.uint64


@kernel(_nrt=False)
def fill_uniform(keys: np.ndarray, first: int, out: np.ndarray) -> None:
    """Fill (examples, values) with numbers in [0, 1): each key's stream from its output `first` on."""
    for example in range(len(keys)):
        for value in range(out.shape[1]):
            mixed = keys[example] + U(first + value + 1) * U(0x9E3779B97F4A7C15)
            mixed = (mixed ^ mixed >> U(30)) * U(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ mixed >> U(27)) * U(0x94D049BB133111EB)
            out[example, value] = np.int64((mixed ^ mixed >> U(31)) >> U(11)) * 2.0**-53
