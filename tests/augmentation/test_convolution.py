import numpy as np
import pytest
from scipy import signal

from augkit.augmentation.methods.waveform.convolution import convolve, partition
from tests.augmentation.sounds import hiss


@pytest.mark.parametrize("length", [1, 2048, 5000, 16384, 100_001])
@pytest.mark.parametrize("taps", [1, 2048, 2049, 16384, 30000, 70000])
def test_it_equals_scipy(length, taps):
    samples, response = hiss(length), hiss(taps, seed=1)
    expected = signal.fftconvolve(samples.astype(float), response.astype(float))
    for skip in {0, taps // 2, taps - 1}:
        out = np.full(length, np.nan, np.float32)
        convolve(samples, partition(response[None])[0], skip, out)
        np.testing.assert_allclose(out, expected[skip : skip + length], atol=1e-5 * np.abs(expected).max())
