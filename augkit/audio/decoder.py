"""What every decoder offers."""

from collections.abc import Iterator
from io import BytesIO, FileIO
from typing import NamedTuple, Protocol

import numpy as np

from augkit.errors import DataError

AudioFile = FileIO | BytesIO


class Header(NamedTuple):
    """What a file says about itself. `seconds` is an estimate: only decoding tells the true length."""

    sample_rate: int
    channels: int
    seconds: float


class Decoder(Protocol):
    """An open audio file. Its errors are `DataError`s that give only the reason."""

    sample_rate: int
    channels: int

    def seconds(self) -> float:
        """The best estimate of the length. The decoder cannot be read afterwards."""

    def blocks(self, first: int, size: int) -> Iterator[np.ndarray]:
        """New (frames, channels) int16 or float32 arrays of about `size` frames, from frame `first` on."""

    def close(self) -> None:
        """Release what the decoder holds, but not the file that it was given."""


def cut_short(found_seconds: float, promised_seconds: float) -> DataError:
    """The error for a file that ends before its header says."""
    return DataError(
        f"cut short: it holds {found_seconds:.2f} s of the {promised_seconds:.2f} s in its header"
    )
