"""Cuts a file or an array into the windows that a front end takes."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from augkit import limits
from augkit.audio.decoder import Decoder
from augkit.audio.header import open_decoder
from augkit.audio.load import Segment
from augkit.audio.memory import ArrayDecoder
from augkit.audio.stream import read_blocks
from augkit.audio.windows import Window, cut_decoded, pad
from augkit.errors import DataError, UsageError
from augkit.frontend.log_mel import as_waveform
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings

_BLOCK_FRAMES = 2**20


class Audio(NamedTuple):
    """A caller's arguments, not yet checked."""

    source: Any
    sample_rate: int | None
    start: float
    end: float | None


def windows_of(audio: Audio, features: FeatureSettings, rows: RowSettings) -> Iterator[Window]:
    """The windows of a set where `rows` has a duration, and else those of the preset's model.

    The whole clip is one window where the model takes any length. So it is where the model's windows
    overlap: they share their frames, and are cut from the levels.
    """
    asked = Segment(sample_rate=audio.sample_rate, start=audio.start, end=audio.end)
    rate, model, channels = features.sample_rate, features.model, rows.decoded_channels
    size = rows.window_samples(rate) if rows.duration else model.samples
    step = overlapping_step(features, rows)
    is_file = isinstance(audio.source, str | os.PathLike)
    try:
        with (
            open_decoder(audio.source) if is_file else _in_memory(audio.source, asked.sample_rate) as decoder
        ):
            if asked.sample_rate not in (None, decoder.sample_rate):
                raise UsageError(
                    f"sample_rate is {asked.sample_rate}, but {audio.source} has {decoder.sample_rate}; "
                    "leave it out, since a file is resampled from its own rate"
                )
            if size and not step:
                yield from cut_decoded(
                    decoder, rate, size, channels, asked.start, asked.end, rows.windows, rows.padding
                )
                return
            blocks = list(read_blocks(decoder, rate, channels, asked.start, asked.end, _BLOCK_FRAMES))
    except DataError as error:
        raise DataError(f"{audio.source if is_file else 'the waveform'}: {error}") from error
    clip = (blocks[0] if len(blocks) == 1 else np.concatenate(blocks)).T
    length = clip.shape[1]
    if size and step:
        clip = pad(clip, size + -(-max(length - size, 0) // step) * step, rows.padding)
    yield Window(clip, asked.start, length, 0)


def overlapping_step(features: FeatureSettings, rows: RowSettings) -> int | None:
    """The samples between the model's own overlapping windows, where those are wanted."""
    return None if rows.duration or rows.windows != "tile" else features.model.step


def _in_memory(waveform: Any, sample_rate: int | None) -> AbstractContextManager[Decoder]:
    samples = np.atleast_2d(as_waveform(waveform))
    if samples.ndim > 2 or not 0 < len(samples) <= limits.MAX_CHANNELS:
        raise UsageError(
            f"the waveform's shape is {samples.shape}, but it must be (samples,) or (channels, samples); "
            "pass one clip at a time"
        )
    if sample_rate is None:
        raise UsageError("an array does not know its rate; pass it in Hz, as in sample_rate=44100")
    return nullcontext(ArrayDecoder(samples.astype("f4") if samples.itemsize == 8 else samples, sample_rate))
