"""The input of each pretrained model, as data.

A preset has two halves. `Analysis` makes levels in dB, which are stored and augmented. `Scaling` and the
axis order then make the model's input from those.
"""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple


class Analysis(NamedTuple):
    """How samples become levels. The defaults are librosa's."""

    window: Literal["hann", "symmetric hann", "povey", "hamming"] = "hann"
    #: Centred frames over zeros or over mirrored samples, or only the frames that lie wholly in the clip.
    framing: Literal["zeros", "reflect", "whole"] = "zeros"
    drop_last_frame: bool = False
    #: Pre-emphasis of 0.97: over the clip, or as Kaldi does it, inside each frame after removing its mean.
    emphasis: Literal["clip", "frame"] | None = None
    mel: Literal["slaney", "kaldi"] = "slaney"
    #: Whether the mel bands add up magnitudes instead of powers.
    magnitude: bool = False
    #: Raises the levels, so that the quietest value that the model can tell from silence is above the floor.
    gain_db: float = 0.0
    #: An FFT in float64, for models that see bands 100 dB under the loudest, where float32's rounding shows.
    double: bool = False


class Scaling(NamedTuple):
    """`(log(max(x, least) + added) - mean) / std` of each mel band's value x."""

    #: The logarithm's base.
    base: float = math.e
    least: float = 0.0
    added: float = 0.0
    mean: float = 0.0
    std: float = 1.0
    #: Levels further than this below an example's highest are raised.
    range_db: float | None = None
    #: A constant that the model's extractor adds to the samples. It shows only in digital silence.
    sample_offset: float = 0.0
    #: Whether short clips are padded with zeros after the logarithm, instead of with silence.
    pads_logarithms: bool = False


class Preset(NamedTuple):
    #: Values of `FeatureSettings`.
    options: Mapping[str, Any]
    analysis: Analysis = Analysis()
    #: For spectrograms a `Scaling` or "pcen". For waveforms "unit variance", "peak" or None.
    scaling: Scaling | Literal["pcen", "unit variance", "peak"] | None = None
    #: The order of Channel, Frequency and Time in one example.
    axes: str = "CFT"
    #: The samples in the model's input, or None where it takes any number.
    samples: int | None = None
    #: The samples from one window to the next, where the model's own windows overlap.
    step: int | None = None
    channels: str = "mean"
    padding: str = "zero"
    #: The bands of the model's other checkpoints.
    other_n_mels: tuple[int, ...] = ()


def _mel(rate: int, window: int, hop: int, n_fft: int, bands: int, low: float, high: float) -> dict[str, Any]:
    return {
        "features": "log-mel",
        "sample_rate": rate,
        "n_fft": n_fft,
        "hop_length": hop,
        "win_length": window,
        "n_mels": bands,
        "fmin": float(low),
        "fmax": float(high),
    }


def _waveform(rate: int) -> dict[str, Any]:
    return {"features": "waveform", "sample_rate": rate}


_EPSILON_32, _EPSILON_64 = 2.0**-23, 2.0**-52
_PCM_GAIN_DB = 20 * math.log10(32768)
_DECIBELS = Scaling(base=10**0.1)

PRESETS = {
    "whisper": Preset(
        _mel(16000, 400, 160, 400, 80, 0, 8000),
        Analysis(framing="reflect", drop_last_frame=True),
        Scaling(base=10, range_db=80, mean=-4, std=4),
        "FT",
        samples=480000,
        other_n_mels=(128,),
    ),
    "ast": Preset(
        _mel(16000, 400, 160, 512, 128, 20, 8000),
        Analysis("symmetric hann", "whole", emphasis="frame", mel="kaldi"),
        Scaling(least=_EPSILON_32, mean=-4.2677393, std=2 * 4.5689974, pads_logarithms=True),
        "TF",
        samples=400 + 1023 * 160,
    ),
    "beats": Preset(
        _mel(16000, 400, 160, 512, 128, 20, 8000),
        Analysis("povey", "whole", emphasis="frame", mel="kaldi", gain_db=_PCM_GAIN_DB, double=True),
        # BEATs takes the logarithm at the scale of 16-bit samples, 2**30 times the power.
        Scaling(least=_EPSILON_32 / 2**30, mean=15.41663 - math.log(2**30), std=2 * 6.55582),
        "TF",
    ),
    "panns": Preset(
        _mel(32000, 1024, 320, 1024, 64, 50, 14000),
        Analysis(framing="reflect", double=True),
        _DECIBELS,
        "CTF",
    ),
    "efficientat": Preset(
        _mel(32000, 800, 320, 1024, 128, 0, 15000),
        Analysis("symmetric hann", "reflect", emphasis="clip", mel="kaldi"),
        Scaling(added=1e-5, mean=-4.5, std=5),
        "FT",
    ),
    "yamnet": Preset(
        _mel(16000, 400, 160, 512, 64, 125, 7500),
        Analysis(framing="whole", mel="kaldi", magnitude=True, gain_db=40, double=True),
        Scaling(added=0.001),
        "TF",
        samples=400 + 95 * 160,
        step=48 * 160,
    ),
    "clap": Preset(
        _mel(48000, 1024, 480, 1024, 64, 50, 14000),
        Analysis(framing="reflect", double=True),
        _DECIBELS,
        "CTF",
        samples=480000,
        padding="repeatpad",
    ),
    "dcase2018": Preset(
        _mel(16000, 640, 320, 1024, 40, 50, 8000),
        Analysis("hamming", magnitude=True, gain_db=160, double=True),
        Scaling(added=_EPSILON_64, sample_offset=_EPSILON_64),
        samples=160000,
        channels="split",
    ),
    "birdnet": Preset(_waveform(48000), axes="T", samples=144000),
    "perch": Preset(_waveform(32000), scaling="peak", axes="T", samples=160000),
    "wav2vec2": Preset(_waveform(16000), scaling="unit variance", axes="T"),
}

#: What holds without a preset: the input is the stored row.
PLAIN = Preset({})
PCEN = Preset({}, Analysis(magnitude=True, gain_db=80), "pcen")
