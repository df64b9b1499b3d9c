"""Opens an audio file with the decoder that its content calls for, whatever its name."""

import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO, FileIO

from augkit import limits
from augkit.audio.decoder import AudioFile, Decoder, Header
from augkit.audio.embedded import container_of, embedded_bytes
from augkit.audio.ogg import read_ogg_ends
from augkit.audio.wav import WavDecoder
from augkit.errors import DataError

__all__ = ["Header", "open_decoder", "read_header"]

_SNDFILE_MARKS = {
    b"RIFF",
    b"RIFX",
    b"RF64",
    b"riff",
    b"FORM",
    b"fLaC",
    b"OggS",
    b".snd",
    b"dns.",
    b"caff",
    b"NIST",
}


def read_header(path: str | os.PathLike, status: os.stat_result | None = None) -> Header:
    """A file's sample rate, channels and estimated length. Raises `DataError` with only the reason."""
    with _opened(path, status) as (file, head, file_bytes):
        if head.startswith(b"OggS") and (header := read_ogg_ends(file, head, file_bytes).header):
            _check_limits(header)
            return header
        with closing(_choose_decoder(file, head, file_bytes)) as decoder:
            _check_limits(decoder)
            header = Header(decoder.sample_rate, decoder.channels, decoder.seconds())
    if not header.seconds:
        raise DataError("holds no audio samples")
    return header


@contextmanager
def open_decoder(path: str | os.PathLike) -> Iterator[Decoder]:
    """The file's decoder. Raises `DataError` with only the reason."""
    with _opened(path) as opened, closing(_choose_decoder(*opened)) as decoder:
        _check_limits(decoder)
        yield decoder


@contextmanager
def _opened(
    path: str | os.PathLike, status: os.stat_result | None = None
) -> Iterator[tuple[AudioFile, bytes, int]]:
    """The file, its first bytes and its size."""
    try:
        path, container = os.fspath(path), container_of(path)
        status = status or os.stat(container)
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
            raise DataError("not a regular file")
        if not status.st_size:
            raise DataError("the file is empty")
        if path == container:
            with FileIO(path) as file:
                yield file, file.read(512), status.st_size
        else:
            content = embedded_bytes(path, status)
            yield BytesIO(content), content[:512], len(content)
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror or error})") from error


def _choose_decoder(file: AudioFile, head: bytes, file_bytes: int) -> Decoder:
    mark = head[:4]
    if (
        mark in (b"RIFF", b"RF64")
        and head[8:12] == b"WAVE"
        and (wav := WavDecoder(file, head, file_bytes)).plain
    ):
        return wav
    chained = mark == b"OggS" and not read_ogg_ends(file, head, file_bytes).single
    # Each library is imported when a file first needs it, because most jobs need at most one.
    if mark in _SNDFILE_MARKS and not chained:
        from augkit.audio.sndfile import open_sndfile

        if decoder := open_sndfile(file):
            return decoder
    from augkit.audio.ffmpeg import FfmpegDecoder

    return FfmpegDecoder(file, file_bytes, chained)


def _check_limits(audio: Header | Decoder) -> None:
    if not 0 < audio.sample_rate <= limits.MAX_SAMPLE_RATE:
        raise DataError(
            f"its sample rate is {audio.sample_rate:,} Hz, but it must be 1 to {limits.MAX_SAMPLE_RATE:,}"
        )
    if not 0 < audio.channels <= limits.MAX_CHANNELS:
        raise DataError(f"it has {audio.channels:,} channels, but it must have 1 to {limits.MAX_CHANNELS}")
