"""Each model's own extractor, or its published steps in librosa where no light package has it.

Each takes one clip at the model's rate, and gives (windows, ...).
"""

from functools import cache

import librosa
import numpy as np
import scipy.signal
import transformers
from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

EPSILON = 2.0**-52


@cache
def extractor(model, **options):
    return getattr(transformers, f"{model}FeatureExtractor")(**options)


@cache
def kaldi_bank(rate, n_fft, bands, low, high):
    return mel_filter_bank(n_fft // 2 + 1, bands, low, high, rate, None, "kaldi", True).T


@cache
def slaney_bank(rate, n_fft, bands, low, high):
    return librosa.filters.mel(sr=rate, n_fft=n_fft, n_mels=bands, fmin=low, fmax=high)


def whisper(y, n_mels=80):
    return extractor("Whisper", feature_size=n_mels)(
        y, sampling_rate=16000, return_tensors="np"
    ).input_features


def ast(y):
    return extractor("AST")(y, sampling_rate=16000, return_tensors="np").input_values


def clap(y):
    unfused = extractor("Clap", frequency_min=50, truncation="rand_trunc")
    return unfused(y, sampling_rate=48000, return_tensors="np").input_features


def wav2vec2(y):
    return extractor("Wav2Vec2")(y, sampling_rate=16000, return_tensors="np").input_values


def beats(y):
    # transformers' port of torchaudio.compliance.kaldi.fbank. kaldi-native-fbank refuses 128 bands.
    features = spectrogram(
        y * 32768, window_function(400, "povey", periodic=False), 400, 160, 512, power=2.0, center=False,
        preemphasis=0.97, remove_dc_offset=True, mel_filters=kaldi_bank(16000, 512, 128, 20, 8000).T,
        mel_floor=np.finfo(np.float32).eps, log_mel="log",
    )  # fmt: skip
    return (features.T[None] - 15.41663) / (2 * 6.55582)


def panns(y):
    power = np.abs(librosa.stft(y, n_fft=1024, hop_length=320, pad_mode="reflect")) ** 2
    return librosa.power_to_db(slaney_bank(32000, 1024, 64, 50, 14000) @ power, top_db=None).T[None, None]


def efficientat(y):
    window = scipy.signal.windows.hann(800)
    spectra = librosa.stft(
        y[1:] - 0.97 * y[:-1], n_fft=1024, hop_length=320, win_length=800, window=window, pad_mode="reflect"
    )
    return (np.log(kaldi_bank(32000, 1024, 128, 0, 15000) @ np.abs(spectra) ** 2 + 1e-5)[None] + 4.5) / 5


def yamnet(y):
    hops = -(-max(len(y) - 15600, 0) // 7680)
    frames = librosa.util.frame(
        librosa.util.fix_length(y, size=15600 + 7680 * hops), frame_length=400, hop_length=160
    )
    magnitudes = np.abs(np.fft.rfft(frames * scipy.signal.get_window("hann", 400)[:, None], 512, axis=0))
    features = np.log(kaldi_bank(16000, 512, 64, 125, 7500) @ magnitudes + 0.001).T
    return np.stack([features[48 * hop :][:96] for hop in range(hops + 1)])


def dcase2018(y):
    y = librosa.util.fix_length(y, size=160000) + EPSILON
    magnitudes = np.abs(librosa.stft(y, n_fft=1024, hop_length=320, win_length=640, window="hamming"))
    return np.log(slaney_bank(16000, 1024, 40, 50, 8000) @ magnitudes + EPSILON)[None, None]


def birdnet(y):
    return librosa.util.fix_length(y, size=144000)[None]


def perch(y):
    y = librosa.util.fix_length(y, size=160000)
    return 0.25 * librosa.util.normalize(y - y.mean())[None]
