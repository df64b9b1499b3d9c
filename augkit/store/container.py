"""Lays out a shard's HDF5 file in memory, leaving out the features, which the writer has streamed."""

import io
import math
import os
from collections.abc import Mapping

import h5py
import numpy as np

#: Where the features begin in every shard: one page in, so that memory maps are aligned.
FEATURES_OFFSET = 4096
_MOST_PADDED_BYTES = 512


def bytes_around(shape: tuple[int, ...], dtype: str, arrays: Mapping[str, np.ndarray]) -> bytes:
    """The file that holds features of this shape and `arrays`, without the bytes of the features."""
    gap = math.prod(shape) * np.dtype(dtype).itemsize
    image = _Hollow(gap)
    # In a paged file, the first page holds metadata and the first data set starts on the second.
    with h5py.File(image, "w", fs_strategy="page", fs_page_size=FEATURES_OFFSET) as file:
        early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        features = file.create_dataset("features", shape, dtype, dcpl=early, fill_time="never")
        if gap and features.id.get_offset() != FEATURES_OFFSET:
            raise RuntimeError(f"HDF5 {h5py.version.hdf5_version} put the features at an unexpected offset")
        _write_arrays(file, arrays)
    return image.getvalue()


def _write_arrays(file: h5py.File, arrays: Mapping[str, np.ndarray]) -> None:
    for name, values in arrays.items():
        file.create_dataset(name, data=_encoded(values) if values.dtype.kind in "OU" else values)


def _encoded(values: np.ndarray) -> np.ndarray:
    """UTF-8 of one length, which reads far faster, unless a long text would pad all the others."""
    texts = [text.encode() for text in values.ravel().tolist()]
    longest = max(map(len, texts), default=0)
    length = max(longest, 1) if longest <= _MOST_PADDED_BYTES else None
    return np.array(texts, h5py.string_dtype(length=length)).reshape(values.shape)


class _Hollow(io.BytesIO):
    """A file from which `gap` bytes at `FEATURES_OFFSET` are left out.

    HDF5 needs the number of rows before it gives them a place, but that is known only once they are decoded.
    Without this, each shard would be held in memory whole or written twice.
    """

    def __init__(self, gap: int) -> None:
        super().__init__()
        self._gap = gap

    def _inside(self, offset: int) -> int:
        return offset if offset < FEATURES_OFFSET else offset - self._gap

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        super().seek(self._inside(offset), whence)
        return self.tell()

    def tell(self) -> int:
        offset = super().tell()
        return offset if offset < FEATURES_OFFSET else offset + self._gap

    def truncate(self, size: int | None = None) -> int:
        inside = self._inside(size or 0)
        super().seek(0, os.SEEK_END)
        super().write(bytes(max(inside - super().tell(), 0)))
        return super().truncate(inside)
