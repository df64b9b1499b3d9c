"""Samples to the bytes of an audio file."""

import io
from pathlib import Path

import numpy as np
import soundfile

from augkit.errors import DataError
from augkit.kernels.storage import round_to_integers

_MOST_FLAC_CHANNELS, _MOST_FLAC_RATE = 8, 655_350


def write_audio(
    target: Path | io.BytesIO,
    samples: np.ndarray,
    sample_rate: int,
    format: str,
    bits: int,
    precision: int = 24,
) -> float:
    """Write (channels, samples) float32 as "wav" or "flac". Integers use at most `precision` of their bits.

    A clip that would pass full scale is turned down, never clipped. Returns that gain, or 1.
    """
    if format == "flac" and (len(samples) > _MOST_FLAC_CHANNELS or sample_rate > _MOST_FLAC_RATE):
        raise DataError(
            f"the audio has {len(samples)} channels at {sample_rate:,} Hz, but FLAC holds at most "
            f"{_MOST_FLAC_CHANNELS} at {_MOST_FLAC_RATE:,} Hz; pass --format wav"
        )
    frames: np.ndarray = np.array(samples.T, np.float32, order="C")
    gain = 1.0
    if bits < 32:
        whole = np.empty(frames.shape, np.int16 if bits == 16 else np.int32)
        used = min(bits, precision)
        gain = round_to_integers(frames.reshape(-1), 2.0 ** (used - 1), whole.reshape(-1))
        frames = whole if bits == 16 else whole << 32 - used
    if np.isnan(gain) or (bits == 32 and not np.isfinite(frames).all()):
        raise DataError("the samples hold NaN or infinity; check the method on silent and short clips")
    subtype = "FLOAT" if bits == 32 else f"PCM_{bits}"
    # libsndfile waits for the disk whenever it closes a file of its own, and hides why a write failed.
    encoded = target if isinstance(target, io.BytesIO) else io.BytesIO()
    soundfile.write(encoded, frames, sample_rate, subtype, format=format.upper())
    if isinstance(target, Path):
        target.write_bytes(encoded.getbuffer())
    return gain


def fits_16_bits(samples: np.ndarray) -> bool:
    """Whether 16 bits hold these samples exactly."""
    steps = samples * 2**15
    return np.array_equal(steps, np.rint(steps))


def audio_bytes(cells: float, files: int, bits: int) -> int:
    """About what this many samples take on disk, without compression."""
    return round(cells * bits / 8) + files * 4096
