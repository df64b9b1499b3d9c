"""The input of pretrained models.

One clip in memory, at the model's rate, on one thread. The peers are each model's own extractor, or its
published steps with the tables made beforehand.
"""

from functools import partial

import numpy as np

import augkit
from benchmarks.speed.timing import race

#: By preset: the clip's seconds, and what its reference in the tests is made of.
CASES = {
    "whisper": (30, "transformers"),
    "ast": (10, "transformers"),
    "beats": (10, "transformers.audio_utils"),
    "panns": (10, "librosa"),
    "efficientat": (10, "librosa"),
    "yamnet": (10, "numpy"),
    "clap": (10, "transformers"),
    "dcase2018": (10, "librosa"),
    "wav2vec2": (10, "transformers"),
}


def rows(inputs):
    import torch

    from tests.frontend import references

    torch.set_num_threads(1)
    in_torch = _torch_peers(torch, references)
    for name, (seconds, library) in CASES.items():
        frontend = augkit.Frontend.preset(name)
        (y,) = inputs.sound(seconds, rate=frontend.sample_rate)
        ours = partial(frontend, y, sample_rate=frontend.sample_rate)
        peers = {library: partial(getattr(references, name), y)}
        np.testing.assert_allclose(ours(), peers[library](), rtol=0, atol=1e-3)
        for peer, function in in_torch.get(name, {}).items():
            peers[peer] = partial(function, torch.from_numpy(y))
            np.testing.assert_allclose(ours(), peers[peer](), rtol=0, atol=0.05)  # These work in float32.
        yield race(f"`{name}`, {seconds} s", ours, peers, rounds=5).published(
            name in ("whisper", "ast", "panns")
        )


def _torch_peers(torch, references):
    """The models that make their features in torch."""
    from torchaudio.compliance import kaldi
    from torchlibrosa import LogmelFilterBank, Spectrogram

    def power(y, window):
        spectra = torch.stft(y, 1024, 320, len(window), window, return_complex=True)
        return spectra.real**2 + spectra.imag**2

    slaney = torch.from_numpy(references.slaney_bank(32000, 1024, 64, 50, 14000))
    kaldi_bank = torch.from_numpy(references.kaldi_bank(32000, 1024, 128, 0, 15000)).float()
    long, short = torch.hann_window(1024), torch.hann_window(800, periodic=False)
    stft = Spectrogram(1024, 320)
    to_levels = LogmelFilterBank(32000, 1024, 64, 50, 14000, top_db=None)

    def beats(y):
        return (kaldi.fbank(y[None] * 2**15, num_mel_bins=128)[None] - 15.41663) / (2 * 6.55582)

    def panns(y):
        return 10 * (slaney @ power(y, long)).clamp(min=1e-10).log10().T[None, None]

    def efficientat(y):
        return ((kaldi_bank @ power(y[1:] - 0.97 * y[:-1], short) + 1e-5).log()[None] + 4.5) / 5

    return {
        "beats": {"torchaudio": beats},
        "panns": {"torchlibrosa, as PANNs has it": lambda y: to_levels(stft(y[None])), "torch.stft": panns},
        "efficientat": {"torch.stft": efficientat},
    }
