"""The FFT resampler beside soxr's high quality, and both beside sines that are worked out exactly."""

import numpy as np
import pytest
import soxr

from augkit.audio.fft_resampler import FftResampler
from augkit.audio.resample import resample, resampler

USUAL = [(rate, 16000) for rate in (8000, 11025, 22050, 24000, 32000, 44100, 48000, 96000, 192000, 384000)]
USUAL += [(48000, 44100), (44100, 48000), (44100, 32000), (48000, 32000), (16000, 44100), (729, 700)]


def sine(share, low_rate, rate, samples):
    """Its frequency is a share of the Nyquist frequency of `low_rate`."""
    return np.sin(np.pi * share * low_rate / rate * np.arange(samples) + 1)


def error_db(convert, share, from_rate, to_rate):
    """The largest error away from the ends, which holds gain, delay, images and aliases alike."""
    low = min(from_rate, to_rate)
    y = convert(sine(share, low, from_rate, 5000 * from_rate // low).astype(np.float32), from_rate, to_rate)
    wanted = sine(share, low, to_rate, len(y)) * (share < 1)
    return 20 * np.log10(np.abs(y - wanted)[len(y) // 10 : -len(y) // 10].max())


@pytest.mark.parametrize(("from_rate", "to_rate"), USUAL)
def test_the_passband_and_the_aliases_are_as_good_as_soxr(from_rate, to_rate):
    assert isinstance(resampler(from_rate, to_rate), FftResampler)
    passed = np.linspace(0.001, 0.913, 9)
    stopped = np.geomspace(1.001, from_rate / to_rate * 0.999, 9) if from_rate > to_rate else []
    for shares, limit_db in [(passed, -115), (stopped, -120)]:
        ours, theirs = (
            max((error_db(convert, share, from_rate, to_rate) for share in shares), default=-999)
            for convert in (resample, soxr.resample)
        )
        assert ours < limit_db
        assert ours < max(theirs + 3, -125)


@pytest.mark.parametrize(("from_rate", "to_rate"), USUAL)
def test_the_response_and_the_lengths_are_those_of_soxr(from_rate, to_rate):
    impulse = np.zeros(400 * from_rate // min(from_rate, to_rate), np.float32)
    impulse[len(impulse) // 2] = from_rate / to_rate
    ours, theirs = (np.fft.rfft(f(impulse, from_rate, to_rate)) for f in (resample, soxr.resample))
    assert np.abs(ours - theirs).max() < 0.01
    for length in (1, 2, 17, 30, 1001, 4410, 44101):
        x = np.ones(length, np.float32)
        assert len(resample(x, from_rate, to_rate)) == max(1, len(soxr.resample(x, from_rate, to_rate)))


@pytest.mark.parametrize(("from_rate", "to_rate"), [(44100, 16000), (8000, 16000), (44101, 16000)])
def test_the_sizes_and_the_layout_of_blocks_change_nothing(from_rate, to_rate):
    rng = np.random.default_rng(0)
    pcm = rng.integers(-30000, 30000, (300_000, 3), np.int16)
    whole = resample(pcm.T / 32768, from_rate, to_rate).T
    np.testing.assert_allclose(
        whole[200:-200], soxr.resample(pcm / 32768, from_rate, to_rate)[200:-200], atol=0.01
    )
    np.testing.assert_array_equal(resample(pcm[:, 1], from_rate, to_rate), whole[:, 1])
    for cuts in ([0, 1, 1, 7, 299_999], np.sort(rng.integers(len(pcm), size=40))):
        parts = resampler(from_rate, to_rate).stream(np.split(pcm, cuts))
        np.testing.assert_array_equal(np.concatenate(list(parts)), whole)


def test_other_ratios_go_to_soxr():
    x = np.random.default_rng(0).standard_normal(5000).astype(np.float32)
    for from_rate in (44056, 16000 * 2 ** (1 / 12)):
        np.testing.assert_allclose(
            resample(x, from_rate, 16000), soxr.resample(x, from_rate, 16000), atol=1e-5
        )
    assert len(resample(x[:1], 44056, 8000)) == 1
