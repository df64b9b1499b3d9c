"""Decoding by libsndfile: FLAC, Ogg, AIFF and the rarer kinds of WAV."""

import os
import re
from collections.abc import Iterator
from io import FileIO

import numpy as np
import soundfile

from augkit.audio.decoder import AudioFile, cut_short
from augkit.errors import DataError

_EXACT_AS_INT16 = {"PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW"}
#: libsndfile shortens the audio to what is there, and says so only in its log.
_SHORTENED = re.compile(r"(?m)^\s*(?:data|riff|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)")
_LEAST_UNKNOWN_SIZE = 0x7F000000
#: The most samples that a Vorbis packet and a page can hold.
_PACKET_FRAMES, _PAGE_FRAMES = 4096, 255 * 4096


class _ForwardFile(soundfile.SoundFile):
    """soundfile seeks after each read of a seekable file. That is slow, and papers over a hole in an Ogg."""

    def seekable(self) -> bool:
        return False


class SndfileDecoder:
    """Reads through soundfile."""

    def __init__(self, sound: soundfile.SoundFile) -> None:
        self._sound, self.sample_rate, self.channels = sound, sound.samplerate, sound.channels

    def seconds(self) -> float:
        return self._sound.frames / self.sample_rate

    def blocks(self, first: int, size: int) -> Iterator[np.ndarray]:
        sound, position = self._sound, 0
        dtype = "int16" if sound.subtype in _EXACT_AS_INT16 else "float32"
        if first >= sound.frames:
            return
        try:
            # libsndfile lands in the wrong place inside the last page of Vorbis.
            landing = min(first, sound.frames - _PAGE_FRAMES) if sound.subtype == "VORBIS" else first
            if landing > 0 and soundfile.SoundFile.seekable(sound):
                position = sound.seek(landing)
            while position < sound.frames:
                block = sound.read(min(size, sound.frames - position), dtype, always_2d=True)
                if not len(block):
                    break
                yield block[max(first - position, 0) :]
                position += len(block)
        except soundfile.LibsndfileError as error:
            raise DataError(f"damaged or cut short ({error.error_string.rstrip('.')})") from error
        if sound.frames - position > (_PACKET_FRAMES if sound.format == "OGG" else 0):
            raise cut_short(position / self.sample_rate, self.seconds())

    def close(self) -> None:
        self._sound.close()


def open_sndfile(file: AudioFile) -> SndfileDecoder | None:
    """None where libsndfile lacks the format, loses audio in it, or is much slower than FFmpeg."""
    file.seek(0)
    try:
        sound = _ForwardFile(os.dup(file.fileno()) if isinstance(file, FileIO) else file)
    except soundfile.LibsndfileError:
        return None
    # FFmpeg decodes Opus twice as fast, but only at the full rate, and it reorders surround channels.
    full_opus = sound.subtype == "OPUS" and sound.samplerate == 48000 and sound.channels <= 2
    if full_opus or sound.subtype.startswith("MPEG") or not 0 < sound.frames < 2**62:
        sound.close()
        return None
    sizes = sound.format not in ("FLAC", "OGG") and _SHORTENED.search(sound.extra_info)
    if sizes and int(sizes[2]) + 1 < int(sizes[1]) < _LEAST_UNKNOWN_SIZE:
        sound.close()
        raise DataError(f"cut short: it holds {int(sizes[2]):,} of the {int(sizes[1]):,} bytes in its header")
    return SndfileDecoder(sound)
