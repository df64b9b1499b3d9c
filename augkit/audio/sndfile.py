"""Decoding by libsndfile: FLAC, AIFF, and the rarer kinds of WAV and Ogg."""

import os
import re
from collections.abc import Iterator
from io import FileIO

import numpy as np
import soundfile

from augkit.audio.decoder import AudioFile, bytes_are_missing, cut_short
from augkit.audio.memory import ArrayDecoder
from augkit.audio.ogg import check_ogg_pages
from augkit.errors import DataError

_EXACT_AS_INT16 = {"PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW"}
_DEEP = {"PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ALAC_20", "ALAC_24", "ALAC_32"}
#: libsndfile shortens the audio to what is there, and says so only in its log.
_SHORTENED = re.compile(r"(?m)^\s*(?:data|riff|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)")
#: A FLAC file of up to this many samples may be decoded in one piece.
_MAX_FLAC_AT_ONCE = 2**22
#: The most samples that a page of Vorbis can hold.
_PAGE_FRAMES = 255 * 4096


class _ForwardFile(soundfile.SoundFile):
    """soundfile seeks after each read of a seekable file. That is slow, and papers over a hole in an Ogg."""

    def seekable(self) -> bool:
        return False


class SndfileDecoder:
    """Reads through soundfile."""

    def __init__(self, file: AudioFile, sound: soundfile.SoundFile) -> None:
        self._file, self._sound = file, sound
        self.sample_rate, self.channels = sound.samplerate, sound.channels
        self.deep = sound.subtype in _DEEP

    def seconds(self) -> float:
        return self._sound.frames / self.sample_rate

    def blocks(self, first: int, stop: float, size: int) -> Iterator[np.ndarray]:
        sound, position, stop = self._sound, 0, int(min(stop, self._sound.frames))
        if first >= stop:
            return
        if sound.format == "FLAC" and 2 * (stop - first) > sound.frames and (whole := self._whole_flac()):
            yield from whole.blocks(first, stop, size)
            return
        dtype = "int16" if sound.subtype in _EXACT_AS_INT16 else "float32"
        try:
            # libsndfile lands in the wrong place inside the last page of Vorbis.
            landing = min(first, sound.frames - _PAGE_FRAMES) if sound.subtype == "VORBIS" else first
            if landing > 0 and soundfile.SoundFile.seekable(sound):
                position = sound.seek(landing)
            while position < stop:
                block = sound.read(min(size, stop - position), dtype, always_2d=True)
                if not len(block):
                    break
                yield block[max(first - position, 0) :]
                position += len(block)
        except soundfile.LibsndfileError as error:
            raise DataError(f"damaged or cut short ({error.error_string.rstrip('.')})") from error
        if position < stop and sound.format == "OGG":
            check_ogg_pages(self._file)  # With whole pages, the rest was a gap in the timestamps.
        elif position < stop:
            raise cut_short(position / self.sample_rate, self.seconds())

    def _whole_flac(self) -> ArrayDecoder | None:
        """A short file by miniaudio, which is quicker. It skips damage, which is then left to libsndfile."""
        sound = self._sound
        if sound.frames * self.channels > _MAX_FLAC_AT_ONCE:
            return None
        import miniaudio

        place = self._file.tell()  # libsndfile shares it.
        self._file.seek(0)
        content = self._file.read()
        self._file.seek(place)
        try:
            decoded = (
                miniaudio.flac_read_s16 if sound.subtype in _EXACT_AS_INT16 else miniaudio.flac_read_f32
            )(content)
        except miniaudio.MiniaudioError:
            return None
        if len(decoded.samples) != sound.frames * self.channels:
            return None
        return ArrayDecoder(np.asarray(decoded.samples).reshape(-1, self.channels).T, self.sample_rate)

    def close(self) -> None:
        self._sound.close()


def open_sndfile(file: AudioFile) -> SndfileDecoder | None:
    """None where libsndfile lacks the format or loses audio in it."""
    file.seek(0)
    try:
        sound = _ForwardFile(os.dup(file.fileno()) if isinstance(file, FileIO) else file)
    except soundfile.LibsndfileError:
        return None
    if sound.subtype.startswith("MPEG") or not 0 < sound.frames < 2**62:
        sound.close()
        return None
    sizes = sound.format not in ("FLAC", "OGG") and _SHORTENED.search(sound.extra_info)
    if sizes and bytes_are_missing(int(sizes[1]), int(sizes[2])):
        sound.close()
        raise DataError(f"cut short: it holds {int(sizes[2]):,} of the {int(sizes[1]):,} bytes in its header")
    return SndfileDecoder(file, sound)
