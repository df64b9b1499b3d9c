"""Which sample each of a file's packets begins with.

Timestamps cannot tell: recorders leave gaps in them, and WebM rounds them to milliseconds. So the packets'
samples are counted, once for each file, and a seek then looks for a known packet.
"""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator
from itertools import chain
from typing import Any

from augkit.audio.packets import BARE, PACKETS_AFTER_JUNK, Packets

#: In these codecs, packets of one duration hold equally many samples, so most need not be decoded.
_REGULAR = {"aac", "ac3", "alac", "eac3", "flac", "mp3float", "opus", "vorbis"}
#: A seek lands this early, because a packet's sound depends on those before it.
_EARLY_SECONDS = 2
_KEPT_TIMELINES = 32


class Timeline:
    """The timestamp, size and first sample of each packet, up to at least sample `stop`."""

    def __init__(self, packets: Packets, sample_rate: int, stop: int) -> None:
        self._stamps, self._sizes, self._starts = array("q"), array("q"), array("q")
        self._early = _EARLY_SECONDS * sample_rate
        #: False if the count stopped at `stop`, and could go further.
        self.complete = True
        regular, bare = packets.codec.name in _REGULAR, packets.format in BARE
        known: dict[Hashable, int] = {}
        position, skipped = 0, None
        for packet in packets:
            if packet.pts is not None and packet.size:
                self._stamps.append(packet.pts)
                self._sizes.append(packet.size)
                self._starts.append(position)
            if position > stop:
                self.complete = False
                return
            # Among bare packets, only the first bytes tell sound from junk.
            kind = packet.duration, bare and bytes(packet)[:2]
            # The first packets are shortened by the encoder's delay.
            settled = position > sample_rate and packets.good_in_a_row > PACKETS_AFTER_JUNK
            if settled and kind in known:
                position, skipped = position + known[kind], packet
                continue
            if skipped is not None:  # In Vorbis, a packet's samples depend on the packet before it.
                packets.decode(skipped)
            frames, skipped = packets.decode(packet), None
            if any(frame.sample_rate != sample_rate for frame in frames):
                return
            position += (samples := sum(frame.samples for frame in frames))
            if regular and settled and samples and packet.duration:
                known[kind] = samples

    def covers(self, sample: int) -> bool:
        return self.complete or (bool(self._starts) and sample < self._starts[-1])

    def seek(self, packets: Packets, sample: int) -> tuple[Iterator[Any], int] | None:
        """The packets from the one that holds `sample`, and its first sample. None if it is not found."""
        target = bisect_right(self._starts, sample) - 1
        if target < 0:
            return None
        early = bisect_right(self._starts, self._starts[target] - self._early) - 1
        if early < 0:
            return None
        packets.seek(self._stamps[early])
        following = iter(packets)
        for passed, packet in enumerate(following):
            if packet.pts == self._stamps[target] and packet.size == self._sizes[target]:
                return (chain([packet], following), self._starts[target]) if passed else None
            packets.decode(packet)
        return None


_timelines: dict[Hashable, Timeline] = {}


def timeline_of(version: Hashable, reopen: Callable[[], Packets], sample_rate: int, sample: int) -> Timeline:
    """The timeline of one version of a file, as far as `sample`."""
    timeline = _timelines.pop(version, None)
    if timeline is None or not timeline.covers(sample):
        timeline = Timeline(reopen(), sample_rate, 2 * sample)  # Doubling keeps the total work linear.
    _timelines[version] = timeline
    for old in list(_timelines)[:-_KEPT_TIMELINES]:
        _timelines.pop(old, None)
    return timeline
