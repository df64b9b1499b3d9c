"""Spatial features.

`augkit.extract_features` on four channels of 10 s.
"""

from functools import partial
from itertools import combinations

import librosa
import numpy as np
import scipy.fft

import augkit
from benchmarks.speed.peers import decibels
from benchmarks.speed.timing import race


def rows(inputs):
    y = inputs.sound(10, 4)
    filters = librosa.filters.mel(sr=16000, n_fft=1024, n_mels=64)
    window = librosa.filters.get_window("hann", 1024).astype(np.float32)
    averages = librosa.filters.mel(sr=16000, n_fft=1024, n_mels=64, norm=1)

    def spectra():
        x = np.array([librosa.stft(channel, n_fft=1024, hop_length=320, window=window) for channel in y])
        return x, np.abs(x) ** 2

    def stft():
        x, power = spectra()
        return np.concatenate([decibels(power), np.angle(x)])

    def mel_iv():
        x, power = spectra()
        intensity = (x[0].conj() * x[1:]).real / (power[0] + power[1:].mean(axis=0) + 1e-10)
        return np.concatenate([decibels(filters @ power), averages @ intensity])

    def mel_gcc():
        x, power = spectra()
        unit = x * (power + 1e-10) ** -0.5
        lags = [scipy.fft.irfft(a.conj() * b, axis=0)[np.arange(-32, 32)] for a, b in combinations(unit, 2)]
        return np.concatenate([decibels(filters @ power), lags])

    for kind, plain in [("stft", stft), ("mel-iv", mel_iv), ("mel-gcc", mel_gcc)]:
        ours = partial(
            augkit.extract_features, y, kind, sample_rate=16000, **({} if kind == "stft" else {"n_mels": 64})
        )
        assert np.percentile(np.abs(ours() - plain()), 99) < 0.01, kind
        yield race(f"`{kind}`", ours, {"librosa and numpy": plain})
