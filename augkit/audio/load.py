"""Reads a whole file, or a segment of one, into an array."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from augkit import limits
from augkit.audio.channels import Channels
from augkit.audio.header import open_decoder
from augkit.audio.resample import PCM_STEP
from augkit.audio.stream import read_blocks
from augkit.errors import DataError, UsageError
from augkit.options import Options, option

_BLOCK_FRAMES = 2**19
_MAX_SECONDS = 10**9


def load_audio(
    path: str | os.PathLike,
    *,
    sample_rate: int | None = None,
    channels: str | int | Sequence[int] | None = None,
    start: float = 0.0,
    end: float | None = None,
) -> tuple[np.ndarray, int]:
    """Decode a file into the same samples that a job takes from it.

    Parameters
    ----------
    path : str or path
        A local audio or video file. Its content decides how it is decoded, not its name.
    sample_rate : int, optional
        Resample to this rate in Hz. By default the file's own rate is kept.
    channels : "keep", "mean", int or sequence of int, optional
        Keep all channels (the default), average them, or pick some, counting from 0.
    start, end : float
        The segment in seconds. Only the part of the file around it is decoded.

    Returns
    -------
    samples : float32 array, shape (channels, samples)
    sample_rate : int

    Raises
    ------
    DataError
        If the file is missing, damaged or not audio.
    """
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"path is of type {type(path).__name__}, but it must be a file's name")
    asked, picked = Segment(sample_rate=sample_rate, start=start, end=end), _channels(channels)
    try:
        with open_decoder(path) as decoder:
            rate = asked.sample_rate or decoder.sample_rate
            blocks = list(read_blocks(decoder, rate, picked, asked.start, asked.end, _BLOCK_FRAMES))
    except DataError as error:
        raise DataError(f"{os.fspath(path)}: {error}") from error
    samples = np.empty((blocks[0].shape[1], sum(map(len, blocks))), np.float32)
    np.concatenate([block.T for block in blocks], axis=1, out=samples)
    if blocks[0].dtype == np.int16:
        samples *= PCM_STEP
    return samples, rate


@dataclass(frozen=True, kw_only=True)
class Segment(Options):
    """A caller's choice of rate and times."""

    sample_rate: int | None = option(None, least=1, most=limits.MAX_SAMPLE_RATE)
    start: float = option(0.0, least=0, most=_MAX_SECONDS)
    end: float | None = option(None, most=_MAX_SECONDS)

    def spell(self, name: str) -> str:
        return name

    def check(self) -> None:
        if self.end is not None and self.end <= self.start:
            raise UsageError(f"end is {self.end:g}, but it must be after start, {self.start:g}")


def _channels(channels: str | int | Sequence[int] | None) -> Channels:
    if channels is None or (isinstance(channels, str) and channels in ("keep", "mean")):
        return "mean" if channels == "mean" else None
    indices = np.atleast_1d(channels).tolist()
    if not indices or not all(isinstance(index, int) and index >= 0 for index in indices):
        raise UsageError(f"channels is {channels!r}, but it must be 'keep', 'mean' or channel numbers from 0")
    return tuple(map(int, indices))
