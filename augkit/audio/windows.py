"""Cuts a file into windows of one length while it streams."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from augkit.audio.channels import Channels
from augkit.audio.decoder import Decoder
from augkit.audio.header import open_decoder
from augkit.audio.resample import as_float
from augkit.audio.stream import read_blocks

#: A remainder under this share of a window is dropped.
SLIVER = 0.05


class Window(NamedTuple):
    """One row's audio."""

    #: (channels, window_samples) int16 or float32, with any strides. Never written to.
    samples: np.ndarray
    #: Seconds from the beginning of the file.
    start: float
    #: The real samples, before the padding.
    length: int
    #: The samples of a sliver after this window.
    dropped: int


def cut_windows(
    path: str | os.PathLike,
    *,
    sample_rate: int,
    window_samples: int,
    channels: Channels = None,
    start: float = 0.0,
    end: float | None = None,
    choose: str = "tile",
    padding: str = "zero",
) -> Iterator[Window]:
    """The windows of a file, or of its segment from `start` to `end` seconds.

    Audio shorter than a window is padded. Longer audio is tiled, with the last window aligned to the end;
    `choose` "first" or "loudest" keeps one of those tiles. Damage raises `DataError` with only the reason,
    perhaps after some windows.
    """
    with open_decoder(path) as decoder:
        yield from cut_decoded(decoder, sample_rate, window_samples, channels, start, end, choose, padding)


def cut_decoded(
    decoder: Decoder,
    sample_rate: int,
    window_samples: int,
    channels: Channels,
    start: float,
    end: float | None,
    choose: str,
    padding: str,
) -> Iterator[Window]:
    """`cut_windows` for audio that is already open."""
    first = round(start * sample_rate)
    if choose == "first":
        window_end = (first + window_samples) / sample_rate
        end = window_end if end is None else min(end, window_end)
    blocks = read_blocks(decoder, sample_rate, channels, start, end, window_samples)
    windows = (
        Window(pad(frames.T, window_samples, padding), (first + offset) / sample_rate, len(frames), dropped)
        for frames, offset, dropped in _tiles(blocks, window_samples)
    )
    if choose == "loudest":
        yield max(windows, key=_energy)._replace(dropped=0)
    else:
        yield from windows


def pad(samples: np.ndarray, window_samples: int, padding: str) -> np.ndarray:
    """(channels, samples) cut to the window, or filled up with zeros or, for "repeat", with itself.

    "repeatpad" fills it with as many whole repeats as fit, and then with zeros.
    """
    channels, length = samples.shape
    if length >= window_samples:
        return samples[:, :window_samples]
    if padding == "repeat" and length:
        return np.tile(samples, -(-window_samples // length))[:, :window_samples]
    if padding == "repeatpad" and length:
        return pad(np.tile(samples, window_samples // length), window_samples, "zero")
    padded = np.zeros((channels, window_samples), samples.dtype, order="F" if np.isfortran(samples) else "C")
    padded[:, :length] = samples
    return padded


def _tiles(blocks: Iterable[np.ndarray], size: int) -> Iterator[tuple[np.ndarray, int, int]]:
    """Each window's frames, its offset, and the frames dropped after it."""
    pieces = _pieces(blocks, size)
    previous, offset = next(pieces), 0
    for piece in pieces:
        if len(piece) < SLIVER * size:
            yield previous, offset, len(piece)
            return
        yield previous, offset, 0
        offset += len(piece)
        previous = piece if len(piece) == size else np.concatenate([previous[len(piece) :], piece])
    yield previous, offset, 0


def _pieces(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """The same frames in pieces of `size`, and then the rest. A block that fits is not copied."""
    held: list[np.ndarray] = []
    count = 0
    for block in blocks:
        while count + len(block) >= size:
            part, block = block[: size - count], block[size - count :]
            yield np.concatenate([*held, part]) if held else part
            held, count = [], 0
        if len(block):
            held.append(block)
            count += len(block)
    if held:
        yield np.concatenate(held) if len(held) > 1 else held[0]


def _energy(window: Window) -> float:
    samples = as_float(window.samples).ravel("K")
    return float(np.einsum("i,i", samples, samples, dtype=np.float64))
