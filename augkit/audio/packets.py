"""One pass of FFmpeg over a file's first audio stream, which tells harmless junk and gaps from lost sound."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from typing import Any

import av

from augkit.audio.decoder import AudioFile
from augkit.audio.ogg import check_ogg_pages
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
BARE = {"mp3", "aac", "amr", "ac3", "eac3", "loas"}
_TAGS = (b"ID3", b"TAG", b"APETAG", b"LYRICS")
#: Junk can pass for a packet or two, so it has ended only when this many in a row decode.
PACKETS_AFTER_JUNK = 8
#: More junk than this, in the middle of the sound, has replaced some of it.
_MAX_JUNK_BYTES = 2048
_AMR_PAUSE_BYTES = 7


@contextmanager
def explained(reason: str) -> Iterator[None]:
    """Turn FFmpeg's errors into `DataError`s."""
    try:
        yield
    except av.FFmpegError as error:
        raise DataError(f"{reason} ({error.strerror})") from error


class Packets:
    """Iterate for the packets, and `decode` each for its frames."""

    def __init__(self, file: AudioFile) -> None:
        self._file = file
        file.seek(0)
        # FFmpeg would go by the name before the content.
        nameless = FileIO(file.fileno(), closefd=False) if isinstance(file, FileIO) else file
        with explained("not audio in any known format, or damaged"):
            self.container = av.open(nameless, "r", container_options=_ONLY_THIS_FILE, **_ANY_TAGS)
        streams = self.container.streams.audio
        if not streams or streams[0].codec_context is None:
            self.container.close()
            raise DataError("holds audio that FFmpeg cannot decode" if streams else "holds no audio stream")
        self.stream: Any = streams[0]
        self.format, self.codec = self.container.format.name.split(",")[0], self.stream.codec_context
        self.codec.thread_count = 1
        self._pauses = self.codec.name in ("amrnb", "amrwb")
        #: Where the latest packet ended, in the stream's time base.
        self.end: int | None = None
        self.met_tags = self._pages_are_whole = False
        #: How many packets have decoded since the last that did not.
        self.good_in_a_row = 0
        self._good = self._bad = self._junk_bytes = 0
        self._in_tag = self._lost_sync = False

    @property
    def states_length(self) -> bool:
        """Whether the stream's duration comes from a header, and is not a guess from the bit rate."""
        if not self.stream.duration or self.format not in BARE:
            return bool(self.stream.duration)
        # An MP3's header gives the encoder's delay as a start time, and a whole number of samples.
        samples = self.stream.duration * self.stream.time_base * self.codec.sample_rate
        return self.format == "mp3" and bool(self.stream.start_time) and samples.denominator == 1

    def __iter__(self) -> Iterator[Any]:
        longest_step = int(0.02 / self.stream.time_base) if self.format == "ogg" else None
        with explained("damaged"):
            for packet in self.container.demux(self.stream):
                if (start := packet.pts) is not None:
                    if longest_step and self.end is not None and start - self.end > longest_step:
                        self.check_gap()
                    self.end = start + (packet.duration or 0)
                yield packet

    def check_gap(self) -> None:
        """Ogg's timestamps jump both where a recorder paused and where FFmpeg skipped a damaged page."""
        if not self._pages_are_whole:
            check_ogg_pages(self._file)
            self._pages_are_whole = True

    def seek(self, stamp: int) -> None:
        """Go to a packet at or before a timestamp. It and the next few may decode wrongly."""
        with explained("cannot be read from the middle"):
            self.container.seek(stamp, stream=self.stream)
        self.end, self._good = None, 0

    def decode(self, packet: Any) -> list[Any]:
        """The packet's frames. There are none for junk."""
        if self._pauses and 0 < packet.size <= _AMR_PAUSE_BYTES:
            return [self._pause()]
        try:
            frames = self.codec.decode(packet)
        except av.FFmpegError as error:
            if bytes(packet).startswith((b"OpusHead", b"OpusTags")):  # FFmpeg 7 passes on a joined file's.
                return []
            if self.format not in BARE or not isinstance(error, av.InvalidDataError) or self._too_bad(packet):
                raise DataError(f"damaged ({error.strerror})") from error
            return []
        self._good += 1
        self.good_in_a_row += 1
        if self.good_in_a_row == PACKETS_AFTER_JUNK:
            # Without a length to compare with, nothing shows how much was lost with the start of a packet.
            if self._junk_bytes > _MAX_JUNK_BYTES or (self._lost_sync and not self.states_length):
                raise DataError(f"damaged: sound is missing near byte {packet.pos:,}")
            self._junk_bytes, self._in_tag, self._lost_sync = 0, False, False
        return frames

    def _too_bad(self, packet: Any) -> bool:
        content = bytes(packet)
        self.good_in_a_row = 0
        if any(tag in content for tag in _TAGS):
            self.met_tags = self._in_tag = True
        if self._in_tag:
            return False
        self._bad += 1
        if self._good:
            self._junk_bytes += len(content)
            self._lost_sync |= self.format == "mp3" and not content.startswith(b"\xff")
        return self._bad > 3 + self._good // 100

    def _pause(self) -> Any:
        """20 ms of silence. Phones mark pauses in speech with packets that FFmpeg refuses to decode."""
        frame = av.AudioFrame(self.codec.format.name, self.codec.layout, self.codec.sample_rate // 50)
        for plane in frame.planes:
            plane.update(bytes(plane.buffer_size))
        frame.sample_rate = self.codec.sample_rate
        return frame
