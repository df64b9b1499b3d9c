"""Opens an audio file with the decoder that its content calls for, whatever its name."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, FileIO
from typing import Self

from augkit import limits
from augkit.audio.decoder import AudioFile, Decoder, Header
from augkit.audio.embedded import container_of, embedded_bytes
from augkit.audio.ogg import read_ogg_ends
from augkit.audio.stream import Resampled
from augkit.audio.wav import WavDecoder
from augkit.errors import DataError

__all__ = ["Header", "open_decoder", "read_header"]

_SNDFILE_MARKS = set(b"RIFF RIFX RF64 riff FORM fLaC OggS .snd dns. caff NIST".split())


def read_header(path: str | os.PathLike, status: os.stat_result | None = None) -> Header:
    """A file's sample rate, channels and estimated length. Raises `DataError` with only the reason."""
    with _Opened(path, status) as opened:
        header = opened.ogg and opened.ogg.header
        if not header:
            decoder = opened.decoder()
            header = Header(decoder.sample_rate, decoder.channels, decoder.seconds())
    _check_limits(header)
    if not header.seconds:
        raise DataError("holds no audio samples")
    return header


@contextmanager
def open_decoder(path: str | os.PathLike) -> Iterator[Decoder]:
    """The file's decoder. Raises `DataError` with only the reason."""
    with _Opened(path) as opened:
        yield opened.decoder()


class _Opened:
    """An open file and its decoder. Leaving closes both, and turns the system's errors into `DataError`s."""

    def __init__(self, path: str | os.PathLike, status: os.stat_result | None = None) -> None:
        self._path, self._status = os.fspath(path), status
        self._open: list[AudioFile | Decoder] = []

    def __enter__(self) -> Self:
        try:
            container = container_of(self._path)
            status = self._status or os.stat(container)
            if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
                raise DataError("not a regular file")
            if not status.st_size:
                raise DataError("the file is empty")
            self._version = self._path, status.st_ino, status.st_size, status.st_mtime_ns
            if container == self._path:
                self._file: AudioFile = FileIO(container)
                self._bytes = status.st_size
            else:
                content = embedded_bytes(self._path, status)
                self._file, self._bytes = BytesIO(content), len(content)
            self._open.append(self._file)
            self._head = head = self._file.read(512)
            self.ogg = read_ogg_ends(self._file, head, self._bytes) if head.startswith(b"OggS") else None
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        while self._open:
            self._open.pop().close()
        if isinstance(error, OSError):
            raise DataError(f"cannot be read ({error.strerror or error})") from error

    def decoder(self) -> Decoder:
        self._open.append(decoder := self._choose_decoder())
        _check_limits(decoder)
        return decoder

    def _choose_decoder(self) -> Decoder:
        """Each library is imported when a file first needs it, because most jobs need at most one."""
        file, head, ogg = self._file, self._head, self.ogg
        is_wav = head[:4] in (b"RIFF", b"RF64") and head[8:12] == b"WAVE"
        if is_wav and (wav := WavDecoder(file, head, self._bytes)).plain:
            return wav
        # FFmpeg decodes Ogg twice as fast and reads joined files, but it reorders surround channels.
        if head[:4] in _SNDFILE_MARKS and (not ogg or (ogg.single and ogg.channels > 2)):
            from augkit.audio.sndfile import open_sndfile

            if decoder := open_sndfile(file):
                return decoder
        from augkit.audio.ffmpeg import FfmpegDecoder

        ffmpeg = FfmpegDecoder(file, self._bytes, self._version, chained=bool(ogg and not ogg.single))
        return Resampled(ffmpeg, ogg.opus_rate) if ogg and 0 < ogg.opus_rate < 48000 else ffmpeg


def _check_limits(audio: Header | Decoder) -> None:
    if not 0 < audio.sample_rate <= limits.MAX_SAMPLE_RATE:
        raise DataError(
            f"its sample rate is {audio.sample_rate:,} Hz, but it must be 1 to {limits.MAX_SAMPLE_RATE:,}"
        )
    if not 0 < audio.channels <= limits.MAX_CHANNELS:
        raise DataError(f"it has {audio.channels:,} channels, but it must have 1 to {limits.MAX_CHANNELS}")
