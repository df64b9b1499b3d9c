"""Uncompressed WAV, read straight into arrays. Decoding libraries accept a cut-short WAV without a word."""

import re
import struct
from collections.abc import Iterator

import numpy as np

from augkit.audio.decoder import AudioFile, bytes_are_missing, cut_short
from augkit.errors import DataError

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_TYPES = {
    (_PCM, 1): "u1",
    (_PCM, 2): "<i2",
    (_PCM, 3): "V3",
    (_PCM, 4): "<i4",
    (_FLOAT, 4): "<f4",
    (_FLOAT, 8): "<f8",
}
_MAX_CHUNKS = 10_000


class WavDecoder:
    """Little-endian RIFF and RF64. Use it only where it is `plain`; other encodings are merely checked."""

    def __init__(self, file: AudioFile, head: bytes, file_bytes: int) -> None:
        self._file, self._head = file, head
        form, position, long_size = b"", 12, None
        for _ in range(_MAX_CHUNKS):
            if position + 8 > file_bytes:
                raise DataError("cut short or damaged: the WAV ends before its audio begins")
            name, size = struct.unpack("<4sI", self._bytes(position, 8))
            position += 8
            if name == b"data":
                break
            if name == b"fmt ":
                form = self._bytes(position, min(size, 26))
            elif name == b"ds64":
                long_size = int.from_bytes(self._bytes(position + 8, 8), "little")
            position += size + size % 2
            if size % 2 and self._bytes(position - 1, 4).rstrip().isalpha():  # Some writers do not pad.
                position -= 1
        if name != b"data" or len(form) < 16:
            raise DataError("damaged: the WAV has no format chunk followed by a data chunk")
        tag, self.channels, self.sample_rate, byte_rate, self._frame_bytes, bits = struct.unpack(
            "<HHIIHH", form[:16]
        )
        tag = int.from_bytes(form[24:], "little") if tag == _EXTENSIBLE else tag
        self._width = (bits + 7) // 8
        self._type, self.deep = _TYPES.get((tag, self._width), ""), self._width > 2
        self.plain = bool(self._type) and 0 < self._frame_bytes == self.channels * self._width

        self._start, present = position, file_bytes - position
        if long_size is not None and size == 0xFFFFFFFF:
            size = long_size
        if size > present and bytes_are_missing(size, present, position):
            raise cut_short(present / max(byte_rate, 1), size / max(byte_rate, 1))
        if size > present or (size < present and self._audio_follows(size, present)):
            size = present
        self._frames = size // max(self._frame_bytes, 1)

    def _bytes(self, position: int, count: int) -> bytes:
        if position + count <= len(self._head):
            return self._head[position : position + count]
        self._file.seek(position)
        return self._file.read(count)

    def _audio_follows(self, size: int, present: int) -> bool:
        """Whether the recorder failed to write the final size. In doubt it did, as the libraries assume."""
        if present - size >= 2**32:  # The size has overflowed.
            return True
        after = self._bytes(self._start + size + size % 2, 64)
        chunk_fits = 0 < int.from_bytes(after[4:8], "little") <= present - size
        if not size:
            return not (chunk_fits and re.match(rb"[ -~]{4}", after))
        left_in_riff = min(8 + int.from_bytes(self._head[4:8], "little") - self._start, present) - size
        return left_in_riff > 1024 and any(after) and not chunk_fits and not re.match(rb"\0?[ -~]{3}", after)

    def seconds(self) -> float:
        return self._frames / self.sample_rate

    def blocks(self, first: int, stop: float, size: int) -> Iterator[np.ndarray]:
        stop = int(min(stop, self._frames))
        self._file.seek(self._start + first * self._frame_bytes)
        for frame in range(first, stop, size):
            raw = np.empty(min(size, stop - frame) * self._frame_bytes, np.uint8)
            rest = raw.data
            while rest:
                if not (got := self._file.readinto(rest)):
                    raise DataError("cut short while it was being read")
                rest = rest[got:]
            yield self._converted(raw).reshape(-1, self.channels)

    def _converted(self, raw: np.ndarray) -> np.ndarray:
        if self._type == "u1":
            return (raw.astype(np.int16) - 128) * 256
        if self._type == "V3":
            from augkit.kernels.pcm import unpack_24_bit  # numba is slow to import.

            unpack_24_bit(raw, samples := np.empty(len(raw) // 3, np.float32))
            return samples
        if self._type == "<i4":
            return np.multiply(raw.view("<i4"), 2.0**-31, dtype=np.float32)
        return raw.view(self._type).astype(np.int16 if self._width == 2 else np.float32, copy=False)

    def close(self) -> None:
        pass
