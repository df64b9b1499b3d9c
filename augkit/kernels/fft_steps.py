"""The steps around `fft_pass` that every kernel with an FFT takes."""

from typing import Any

import numpy as np

from augkit.kernels.fft import POINT, fft_pass
from augkit.kernels.jit import helper
from augkit.kernels.lanes import LANES, load, load_splat


@helper(_nrt=False)
def transform(work: np.ndarray, points: int, passes: np.ndarray, twiddles: np.ndarray) -> None:
    """Run an `FftPlan` on the points that begin at `work[points]`."""
    for p in range(len(passes)):
        first, end = points + passes[p, 1] * POINT, points + passes[p, 2] * POINT
        fft_pass(work, passes[p, 0], first, end, passes[p, 3] * POINT, twiddles, passes[p, 4])


@helper(_nrt=False, forceinline=True)
def real_bins(work: np.ndarray, a: int, b: int, turns: np.ndarray, k: int) -> tuple[Any, Any, Any, Any]:
    """Twice bins k and half - k of a real signal, each as its real and imaginary part.

    They come from the same two frequencies, at `a` and `b`, of the FFT of its even and odd samples.
    """
    a_re, a_im, b_re, b_im = load(work, a), load(work, a + LANES), load(work, b), load(work, b + LANES)
    even_re, even_im, odd_re, odd_im = a_re + b_re, a_im - b_im, a_im + b_im, b_re - a_re
    cos, sin = load_splat(turns, 2 * k), load_splat(turns, 2 * k + 1)
    turned_re, turned_im = odd_re * cos - odd_im * sin, odd_re * sin + odd_im * cos
    return even_re + turned_re, even_im + turned_im, even_re - turned_re, turned_im - even_im
