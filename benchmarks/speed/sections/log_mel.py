"""Log-mel.

`augkit.log_mel` on 10 s at 16 kHz, beside librosa, torchaudio, audioFlux and lhotse. Each peer makes its
window and filters beforehand, in float32.
"""

from functools import partial

import numpy as np

import augkit
from benchmarks.speed.peers import LOG_MELS, with_librosa
from benchmarks.speed.timing import race

#: FFT size, hop and mel bands. The first are augkit's defaults.
SIZES = [(1024, 320, 40), (400, 160, 80), (2048, 441, 128), (512, 160, 64), (882, 441, 64), (550, 220, 64)]


def log_mel_row(what, y, n_fft=1024, hop_length=320, n_mels=40, rounds=7):
    settings = {"n_fft": n_fft, "hop_length": hop_length, "n_mels": n_mels}
    ours = partial(augkit.log_mel, y, sample_rate=16000, **settings)
    peers = {}
    for name, make in LOG_MELS.items():
        if name != "audioFlux" or n_fft.bit_count() == 1:
            log_mel = make(**settings)
            peers[name] = lambda log_mel=log_mel: log_mel(np.ascontiguousarray(y, np.float32))
            if name == "lhotse":  # Kaldi's bands and edges give other values, from the same amount of work.
                np.testing.assert_allclose(peers[name]().shape, ours().shape, atol=1)
            else:
                htk = name == "audioFlux" and with_librosa(**settings, htk=True)(y.astype(np.float32))
                np.testing.assert_allclose(peers[name](), ours() if htk is False else htk, atol=0.1)
    return race(f"{what}FFT {n_fft}, hop {hop_length}, {n_mels} mels", ours, peers, rounds=rounds)


def rows(inputs):
    for size in SIZES:
        yield log_mel_row("", inputs.sound(10), *size).published(size in SIZES[:2])
    yield log_mel_row("Half a second, ", inputs.sound(0.5))
    yield log_mel_row("Ten minutes, ", np.tile(inputs.sound(10), inputs.scaled(60)), rounds=3)
    yield log_mel_row("float64, ", inputs.sound(10).astype(np.float64))
    yield log_mel_row("Six interleaved channels, ", np.asfortranarray(inputs.sound(10, 6)))
