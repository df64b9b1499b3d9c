"""Decoding by FFmpeg through PyAV: MP3, Ogg, phone and video files, and whatever libsndfile lacks."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain
from typing import Any

import av
import numpy as np

from augkit.audio.channels import choose_channels
from augkit.audio.decoder import AudioFile, cut_short, sliced
from augkit.audio.packets import Packets, explained
from augkit.audio.resample import as_float, resampler
from augkit.audio.timeline import timeline_of
from augkit.errors import DataError

#: Codecs fill their last frame with padding, which is never more than this.
_MAX_PADDING = 4096
#: Nearer starts are decoded up to.
_SEEK_BEYOND_SECONDS = 20


class FfmpegDecoder:
    """The file's first audio stream, at the rate and with the channels of its first frame."""

    def __init__(self, file: AudioFile, file_bytes: int, version: Hashable, chained: bool = False) -> None:
        """`version` changes with the file. `chained` is for Ogg streams that are joined end to end."""
        self._file, self._version, self._chained = file, version, chained
        self._packets = packets = Packets(file)
        try:
            self._frames = self._decode(packets)
            if (first := next(self._frames, None)) is None:
                raise DataError("holds no audio samples")
            self._first = first
            self.sample_rate, self.channels = first.sample_rate, first.layout.nb_channels
            self.deep = packets.codec.codec.lossless and first.format.bits > 16
            self._stated = self._stated_seconds()
            needed = self._stated * (packets.codec.bit_rate or 0) / 8
            if packets.format == "mp3" and needed > 1.05 * file_bytes + 2048:
                raise cut_short(self._stated * file_bytes / needed, self._stated)
        except BaseException:
            self.close()
            raise

    def _stated_seconds(self) -> float:
        """The length in the file's header, or 0."""
        packets, container = self._packets, self._packets.container
        if packets.states_length and not self._chained:
            return float(packets.stream.duration * packets.stream.time_base)
        alone = packets.format == "matroska" and len(container.streams) == 1
        return (container.duration or 0) / av.time_base if alone else 0.0

    def _decode(self, packets: Iterable[Any]) -> Iterator[Any]:
        return chain.from_iterable(map(self._packets.decode, packets))

    def _reopen(self) -> Packets:
        """A new pass over the file. A seek to the start would not skip the encoder's delay again."""
        self.close()
        self._packets = Packets(self._file)
        return self._packets

    def seconds(self) -> float:
        if self._stated:
            return self._stated
        durations = [packet.duration for packet in self._packets if packet.size]
        if durations and all(durations) and not self._chained:
            return self._first.samples / self.sample_rate + float(
                sum(durations) * self._packets.stream.time_base
            )
        return sum(frame.samples / frame.sample_rate for frame in self._decode(self._reopen()))

    def blocks(self, first: int, stop: float, size: int) -> Iterator[np.ndarray]:
        frames, position = self._seek(first)
        size = int(min(size, stop - position + 1))
        return sliced(self._to_the_end(frames, position, size), first - position, stop - first)

    def _seek(self, first: int) -> tuple[Iterator[Any], int]:
        """Frames that begin at or before sample `first`, and the sample at which they begin."""
        if first < _SEEK_BEYOND_SECONDS * self.sample_rate or self._chained:
            return chain([self._first], self._frames), 0
        timeline = timeline_of(self._version, self._reopen, self.sample_rate, first)
        packets, position = timeline.seek(self._packets, first) or (self._reopen(), 0)
        return self._decode(packets), position

    def _to_the_end(self, frames: Iterator[Any], position: int, size: int) -> Iterator[np.ndarray]:
        """Blocks in the first frame's form, also where an MP3 changes its rate or channels midway."""
        stretches = _Stretches(frames)
        while (frame := stretches.next_frame) is not None:
            blocks = stretches.blocks(size, lambda count: self._padding(position + count))  # noqa: B023
            if frame.layout.nb_channels != self.channels:
                blocks = (choose_channels(block, "mean").repeat(self.channels, axis=1) for block in blocks)
            if frame.sample_rate != self.sample_rate:
                blocks = resampler(frame.sample_rate, self.sample_rate).stream(blocks)
            for block in blocks:
                position += len(block)
                yield (
                    block
                    if self._first.format.packed.name == "s16" == frame.format.packed.name
                    else as_float(block)
                )
        self._check_length(position)

    def _padding(self, samples: int) -> int:
        """How many of the file's decoded samples only fill its last frame."""
        if self._packets.format not in ("mov", "flac", "caf", "ogg") or not self._stated:
            return 0
        # MP4 may round its length down to a millisecond.
        excess = samples - round((self._stated + 0.001 * (self._packets.format == "mov")) * self.sample_rate)
        return excess if 0 < excess < _MAX_PADDING else 0

    def _check_length(self, samples: int) -> None:
        """Raise if sound is missing. A stated length includes gaps in the timestamps, which are no loss."""
        packets, reached, slack = self._packets, samples / self.sample_rate, _MAX_PADDING / self.sample_rate
        if packets.format == "ogg":
            if self._stated - reached > slack:
                packets.check_gap()
            return
        if packets.format in ("mov", "matroska"):
            end = (packets.end or 0) - max(packets.stream.start_time or 0, 0) * (packets.format == "mov")
            reached = max(reached, float(end * packets.stream.time_base))
            # Web pages write a recording's length from their own clock.
            slack = max(slack, self._stated / 20, 1 if packets.format == "matroska" else 0)
        elif packets.format not in ("mp3", "flac", "caf") or packets.met_tags:
            return
        if self._stated - reached > slack:
            raise cut_short(reached, self._stated)

    def close(self) -> None:
        self._packets.container.close()


class _Stretches:
    """Joins frames into blocks, one stretch of equal rate, channels and format at a time."""

    def __init__(self, frames: Iterator[Any]) -> None:
        self._frames, self.next_frame = frames, next(frames, None)

    def blocks(self, size: int, padding: Callable[[int], int]) -> Iterator[np.ndarray]:
        """The next stretch. At the end, `padding` is told how many samples are left, and says how many go."""
        first: Any = self.next_frame
        queue, channels, self.next_frame = av.AudioFifo(), first.layout.nb_channels, None
        # PyAV's converter starts threads, so it is kept for rare formats and for many planes, which it needs.
        usual = first.format.packed.name in ("s16", "flt") and channels < 8
        converter = None if usual else av.AudioResampler("flt")

        def take(count: int) -> np.ndarray:
            with explained("damaged"):
                frame: Any = converter.resample(queue.read(count))[0] if converter else queue.read(count)
            values = frame.to_ndarray()
            return values.T if frame.format.is_planar else values.reshape(-1, channels)

        held, form = 0, (first.sample_rate, channels, first.format.name)
        for frame in chain([first], self._frames):
            # Before version 18.1.1, the queue does not check this itself, and crashes.
            if (frame.sample_rate, frame.layout.nb_channels, frame.format.name) != form:
                self.next_frame = frame
                break
            frame.pts = None
            try:
                queue.write(frame)
            except ValueError:  # The channels are as many, but have other names.
                self.next_frame = frame
                break
            held += frame.samples
            while held >= size + _MAX_PADDING:
                held -= size
                yield take(size)
        else:
            held -= padding(held)
        if held > 0:
            yield take(held)
