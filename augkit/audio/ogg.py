"""The first and the last page of an Ogg file: they give its length, and show whether it is whole."""

import struct
from typing import NamedTuple

from augkit.audio.decoder import AudioFile, Header
from augkit.errors import DataError

_PAGE = struct.Struct("<4sBBqIIIB")
_MAX_PAGE_BYTES = 65_307
_END_OF_STREAM = 4
#: Under this many bytes a second, the last page's position is more likely an offset into a broadcast.
_LEAST_BYTE_RATE = 1000


class OggEnds(NamedTuple):
    """What the two pages show."""

    #: Whether the file ends with the stream that it began with. libsndfile reads only the first of a chain.
    single: bool
    #: For ordinary Vorbis, whose decoder is slow to start.
    header: Header | None


def read_ogg_ends(file: AudioFile, head: bytes, file_bytes: int) -> OggEnds:
    """Raises `DataError` for a file that was cut short."""
    flags, position, serial = _last_page(file, file_bytes)
    packet = head[_PAGE.size + head[_PAGE.size - 1] :]
    single = serial == _PAGE.unpack_from(head)[4]
    if not (single and packet.startswith(b"\x01vorbis") and len(packet) >= 16):
        return OggEnds(single, None)  # Live recorders often leave the end mark out of Opus.
    if not flags & _END_OF_STREAM:
        raise DataError("cut short: the Ogg stream has no end mark")
    channels, rate = struct.unpack_from("<BI", packet, 11)
    plausible = channels and 0 < position * _LEAST_BYTE_RATE < file_bytes * rate
    return OggEnds(True, Header(rate, channels, position / rate) if plausible else None)


def _last_page(file: AudioFile, file_bytes: int) -> tuple[int, int, int]:
    """Its flags, the samples up to its end, and its stream's number."""
    file.seek(max(0, file_bytes - 2 * _MAX_PAGE_BYTES))
    tail = file.read()
    start = tail.rfind(b"OggS\0")
    if 0 <= start <= len(tail) - _PAGE.size:
        _, _, flags, position, serial, _, _, segments = _PAGE.unpack_from(tail, start)
        body = start + _PAGE.size + segments
        if body + sum(tail[start + _PAGE.size : body]) <= len(tail):
            return flags, position, serial
    raise DataError("cut short: the last Ogg page is incomplete")
