"""Ogg's pages. The decoders pass over missing and damaged ones without a word."""

import struct
import zlib
from typing import NamedTuple

from augkit.audio.decoder import AudioFile, Header
from augkit.errors import DataError

_MARK = b"OggS\0"
_PAGE = struct.Struct("<4sBBqIIIB")
_MAX_PAGE_BYTES = 65_307
_END_OF_STREAM = 4
#: Under this many bytes a second, the last page's position is more likely an offset into a broadcast.
_LEAST_BYTE_RATE = 1000
_OPUS_RATES = (8000, 12000, 16000, 24000)
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class OggEnds(NamedTuple):
    """What the first and the last page show."""

    #: False if streams may be joined end to end. The last page then gives only the last one's length.
    single: bool
    #: For ordinary Vorbis, whose decoder is slow to start.
    header: Header | None
    #: Of Vorbis and Opus, else 0.
    channels: int
    #: Opus decodes at 48 kHz. This is the rate that holds what was recorded; 0 for other codecs.
    opus_rate: int


def read_ogg_ends(file: AudioFile, head: bytes, file_bytes: int) -> OggEnds:
    """Raises `DataError` for a file that was cut short."""
    file.seek(max(0, file_bytes - 2 * _MAX_PAGE_BYTES))
    tail = file.read()
    flags, position, serial, number = _last_page(tail)
    packet = head[_PAGE.size + head[_PAGE.size - 1] :]
    # A file that is joined to itself keeps its serial number, but has more pages than its last one counts.
    pages = tail.count(_MARK) * (1 if len(tail) == file_bytes else file_bytes / len(tail) / 1.5)
    single = serial == _PAGE.unpack_from(head)[4] and pages <= number + 1
    rate = int.from_bytes(packet[12:16], "little")
    if packet.startswith(b"OpusHead") and len(packet) >= 16:  # Live recorders often leave its end mark out.
        return OggEnds(
            single, None, packet[9], next((each for each in _OPUS_RATES if 0 < rate <= each), 48000)
        )
    if not (packet.startswith(b"\x01vorbis") and len(packet) >= 16):
        return OggEnds(single, None, 0, 0)
    if single and not flags & _END_OF_STREAM:
        raise DataError("cut short: the Ogg stream has no end mark")
    plausible = single and packet[11] and 0 < position * _LEAST_BYTE_RATE < file_bytes * rate
    return OggEnds(single, Header(rate, packet[11], position / rate) if plausible else None, packet[11], 0)


def _last_page(tail: bytes) -> tuple[int, int, int, int]:
    """Its flags, the samples up to its end, its stream's serial number, and its own number."""
    start = tail.rfind(_MARK)
    if 0 <= start <= len(tail) - _PAGE.size:
        _, _, flags, position, serial, number, _, segments = _PAGE.unpack_from(tail, start)
        body = start + _PAGE.size + segments
        if body + sum(tail[start + _PAGE.size : body]) <= len(tail):
            return flags, position, serial, number
    raise DataError("cut short: the last Ogg page is incomplete")


def check_ogg_pages(file: AudioFile) -> None:
    """Raise `DataError` if a page is damaged or missing. The file is left where it was."""
    place, at = file.tell(), file.seek(0)
    expected: dict[int, int] = {}
    while len(head := file.read(_PAGE.size)) == _PAGE.size and not head.startswith(b"TAG"):
        _, _, _, position, serial, number, checksum, segments = _PAGE.unpack(head)
        sizes = file.read(segments)
        page = head[:22] + bytes(4) + head[26:] + sizes + file.read(sum(sizes))
        # Ogg's checksum is zlib's with the bits in the other order, and without its two inversions.
        found = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
        if f"{found:032b}"[::-1] != f"{checksum:032b}" or number > expected.get(serial, number):
            raise DataError(f"damaged: sound is missing near byte {at:,}")
        # A recording of a broadcast starts at any page, after the headers.
        if position > 0 or serial in expected:
            expected[serial] = number + 1
        at += len(page)
    file.seek(place)
