"""Decoding by FFmpeg through PyAV: MP3, phone and video files, and whatever else libsndfile lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from itertools import chain
from typing import Any

import av
import numpy as np

from augkit.audio.decoder import AudioFile, cut_short, sliced
from augkit.errors import DataError

#: Playlists and other formats that name further files are left out, and no protocol may open anything.
_ONLY_THIS_FILE = {
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,loas,matroska,mov,mp3,"
    "mpc,mpc8,mpeg,mpegts,mxf,nistsphere,ogg,rm,shn,tak,truehd,tta,voc,w64,wav,wv",
}
#: Before version 19, PyAV stops at a tag that is not UTF-8 unless it is told otherwise.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
#: Streams of bare packets. Tags or junk may lie between them, and FFmpeg guesses their length.
_BARE = {"mp3", "aac", "amr", "ac3", "eac3", "loas"}
#: Codecs fill their last frame with padding, which is never more than this.
_MAX_PADDING = 4096
_AMR_PAUSE_BYTES = 7
#: Nearer starts are decoded up to. A seek lands early, because a packet depends on those before it.
_SEEK_BEYOND_SECONDS, _SEEK_EARLY_SECONDS = 20, 2


@contextmanager
def _explained(reason: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise DataError(f"{reason} ({error.strerror})") from error


class FfmpegDecoder:
    """The file's first audio stream. Its rate and channels are those of the first decoded frame."""

    def __init__(self, file: AudioFile, file_bytes: int, chained: bool) -> None:
        self._chained = chained  # Ogg streams joined end to end, each with times of its own.
        file.seek(0)
        # FFmpeg would go by the name before the content.
        nameless = FileIO(file.fileno(), closefd=False) if isinstance(file, FileIO) else file
        with _explained("not audio in any known format, or damaged"):
            self._container = av.open(nameless, "r", container_options=_ONLY_THIS_FILE, **_ANY_TAGS)
        try:
            self._start(file_bytes)
        except BaseException:
            self.close()
            raise

    def _start(self, file_bytes: int) -> None:
        if not self._container.streams.audio:
            raise DataError("holds no audio stream")
        self._stream = stream = self._container.streams.audio[0]
        if stream.codec_context is None:
            raise DataError("holds audio in a codec that FFmpeg cannot decode")
        stream.codec_context.thread_count = 1
        self._format = self._container.format.name.split(",")[0]
        self._stated = float((stream.duration or 0) * (stream.time_base or 0))
        self._frames = self._decode()
        first = next(self._frames, None)
        if first is None:
            raise DataError("holds no audio samples")
        self._first = first
        self.sample_rate, self.channels = first.sample_rate, first.layout.nb_channels
        # A length guessed from the bit rate always fits the file. One from an MP3's own header may not.
        if (
            self._format == "mp3"
            and (needed := self._stated * (stream.codec_context.bit_rate or 0) / 8) > 1.05 * file_bytes + 2048
        ):
            raise cut_short(self._stated * file_bytes / needed, self._stated)

    def _decode(self) -> Iterator[Any]:
        good = bad = 0
        with _explained("damaged"):
            for packet in self._container.demux(self._stream):
                if self._stream.name in ("amrnb", "amrwb") and 0 < packet.size <= _AMR_PAUSE_BYTES:
                    yield self._pause(packet)
                    continue
                try:
                    yield from packet.decode()
                    good += 1
                except av.InvalidDataError:
                    bad += 1
                    if self._format not in _BARE or bad > 3 + good // 100:
                        raise

    def _pause(self, packet: Any) -> Any:
        """20 ms of silence. Phones mark pauses in speech with packets that FFmpeg refuses to decode."""
        codec = self._stream.codec_context
        frame = av.AudioFrame(codec.format.name, codec.layout, codec.sample_rate // 50)
        for plane in frame.planes:
            plane.update(bytes(plane.buffer_size))
        frame.sample_rate, frame.pts, frame.time_base = codec.sample_rate, packet.pts, packet.time_base
        return frame

    def seconds(self) -> float:
        # Only an MP3 with a length header has a start time: the encoder's delay.
        guessed = self._format in _BARE and not (self._format == "mp3" and self._stream.start_time)
        if self._stated and not guessed and not self._chained:
            return self._stated
        if self._format == "matroska" and len(self._container.streams) == 1 and self._container.duration:
            return self._container.duration / av.time_base
        with _explained("damaged"):
            durations = [packet.duration for packet in self._container.demux(self._stream) if packet.size]
        if durations and all(durations) and self._stream.time_base:
            return self._first.samples / self.sample_rate + float(
                sum(filter(None, durations)) * self._stream.time_base
            )
        with _explained("damaged"):
            self._container.seek(0)
        return sum(frame.samples for frame in self._decode()) / self.sample_rate

    def blocks(self, first: int, stop: float, size: int) -> Iterator[np.ndarray]:
        return sliced(self._blocks(first, size), 0, stop - first)

    def _blocks(self, first: int, size: int) -> Iterator[np.ndarray]:
        frames, position = self._seek(first)
        queue = av.AudioFifo()
        # PyAV's converter starts threads, so it is kept for rare formats and for many planes, which it needs.
        usual = self._first.format.packed.name in ("s16", "flt") and self.channels < 8
        converter = None if usual else av.AudioResampler("flt")

        def take(count: int) -> np.ndarray:
            nonlocal position
            with _explained("damaged"):
                frame: Any = converter.resample(queue.read(count))[0] if converter else queue.read(count)
            values = frame.to_ndarray()
            block = values.T if frame.format.is_planar else values.reshape(-1, self.channels)
            position += count
            return block[max(first - position + count, 0) :]

        for frame in frames:
            frame.pts = None
            try:
                queue.write(frame)
            except ValueError as error:
                raise DataError(
                    f"changes from {self.channels} channels at {self.sample_rate} Hz to "
                    f"{frame.layout.nb_channels} at {frame.sample_rate} Hz after "
                    f"{(position + queue.samples) / self.sample_rate:.2f} s"
                ) from error
            while queue.samples >= size + _MAX_PADDING:
                yield take(size)
        rest = queue.samples
        if self._format in ("mov", "flac", "caf", "ogg") and self._stated and not self._chained:
            # MP4 may round its length down to a millisecond.
            excess = position + rest - round((self._stated + 0.001) * self.sample_rate)
            if -excess > max(self.sample_rate * self._stated / 20, _MAX_PADDING):
                raise cut_short((position + rest) / self.sample_rate, self._stated)
            rest -= excess if 0 < excess < min(rest, _MAX_PADDING) else 0
        if rest:
            yield take(rest)

    def _seek(self, first: int) -> tuple[Iterator[Any], int]:
        """Frames that begin at or before sample `first`, and the sample at which they begin."""
        origin, unit = self._first.time, self._stream.time_base
        seconds = first / self.sample_rate
        if seconds < _SEEK_BEYOND_SECONDS or origin is None or not unit or self._chained:
            return chain([self._first], self._frames), 0
        with _explained("cannot be read from the middle"):
            self._container.seek(int((origin + seconds - _SEEK_EARLY_SECONDS) / unit), stream=self._stream)
        frames = self._decode()
        if (frame := next(frames, None)) is None:
            return frames, first
        position = round((frame.time - origin) * self.sample_rate)
        if position > first:
            raise DataError(f"cannot be read from {seconds:.2f} s: its index is damaged")
        return chain([frame], frames), position

    def close(self) -> None:
        self._container.close()
