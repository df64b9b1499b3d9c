"""Uncompressed WAV, read straight into arrays. Decoding libraries accept a cut-short WAV without a word."""

import re
import struct
from collections.abc import Iterator

import numpy as np

from augkit.audio.decoder import AudioFile, cut_short
from augkit.errors import DataError

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_TYPES = {
    (_PCM, 1): "u1",
    (_PCM, 2): "<i2",
    (_PCM, 3): "<i4",
    (_PCM, 4): "<i4",
    (_FLOAT, 4): "<f4",
    (_FLOAT, 8): "<f8",
}
#: Programs that write to a pipe cannot know the size, and put a number just under 2 or 4 GiB instead.
_UNKNOWN_SIZES = (range(0x7FFF0000, 0x80000001), range(0xFFFF0000, 0x100000000))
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
        self._type = _TYPES.get((tag, self._width), "")
        self.plain = bool(self._type) and 0 < self._frame_bytes == self.channels * self._width

        self._start, present = position, file_bytes - position
        if long_size is not None and size == 0xFFFFFFFF:
            size = long_size
        if size > present:
            known = not any(size in sizes for sizes in _UNKNOWN_SIZES)
            if known and size - present >= max(self._frame_bytes, 2):
                raise cut_short(present / max(byte_rate, 1), size / max(byte_rate, 1))
            size = present
        elif size < present and self._audio_follows(size, present):
            size = present
        self._frames = size // max(self._frame_bytes, 1)

    def _bytes(self, position: int, count: int) -> bytes:
        if position + count <= len(self._head):
            return self._head[position : position + count]
        self._file.seek(position)
        return self._file.read(count)

    def _audio_follows(self, size: int, present: int) -> bool:
        """Whether the recorder stopped before it could write the final size."""
        after = self._bytes(self._start + size, 64)
        if re.match(rb"\0?(ID3|TAG|APETAG)", after):
            return False
        chunk = re.match(rb"(?s)\0?[\w ]{4}(.{4})", after)
        if chunk and int.from_bytes(chunk[1], "little") <= present - size:
            return False
        return size == 0 or (present - size > 1024 and any(after))

    def seconds(self) -> float:
        return self._frames / self.sample_rate

    def blocks(self, first: int, size: int) -> Iterator[np.ndarray]:
        # A 24-bit sample is read as 32 bits, together with the byte before it.
        lead = int(self._width == 3)
        for frame in range(first, self._frames, size):
            count = min(size, self._frames - frame)
            raw = np.empty(lead + count * self._frame_bytes, np.uint8)
            self._file.seek(self._start + frame * self._frame_bytes)
            rest = raw.data[lead:]
            while rest:
                if not (got := self._file.readinto(rest)):
                    raise DataError("cut short while it was being read")
                rest = rest[got:]
            block = np.ndarray((count, self.channels), self._type, raw, 0, (self._frame_bytes, self._width))
            if self._type == "u1":
                yield (block.astype(np.int16) - 128) * 256
            elif self._type == "<i4":
                yield np.multiply(block & -256 if lead else block, 2.0**-31, dtype=np.float32)
            else:
                yield block.astype(np.int16 if self._width == 2 else np.float32, copy=False)

    def close(self) -> None:
        pass
