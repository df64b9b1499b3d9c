import av
import numpy as np
import pytest
import soundfile


@pytest.fixture
def sweep():
    """(frames, channels) of a rising tone, which lossy codecs keep and in which any shift shows."""

    def make(seconds, rate=16000, channels=1):
        time = np.arange(round(seconds * rate)) / rate
        tone = 0.5 * np.sin(2 * np.pi * (200 * time + 700 * time**2 / seconds))
        return (tone[:, None] / np.arange(1, channels + 1)).astype(np.float32)

    return make


@pytest.fixture
def write(tmp_path):
    """Writes (frames, channels) with soundfile, or with FFmpeg's `codec` and `gaps` of (time, seconds)."""

    def save(name, frames, rate=16000, codec=None, gaps=(), **options):
        path = tmp_path / name
        if codec is None:
            with soundfile.SoundFile(path, "w", rate, frames.shape[1], **options) as file:
                for first in range(0, len(frames), 50000):  # Long writes overflow libvorbis's stack.
                    file.write(frames[first : first + 50000])
            return path
        layout = {1: "mono", 2: "stereo", 8: "7.1"}[frames.shape[1]]
        with av.open(str(path), "w", options=options) as container:
            stream = container.add_stream(codec, rate, layout=layout)
            stream.codec_context.bit_rate = 64000 * frames.shape[1]
            packets = []
            for first in range(0, len(frames), 1000):
                frame = av.AudioFrame.from_ndarray(frames[first : first + 1000].reshape(1, -1), "flt", layout)
                frame.sample_rate, frame.pts = rate, first
                packets += stream.encode(frame)
            for packet in packets + stream.encode(None):
                time = packet.pts * packet.time_base
                shift = round(sum(seconds for start, seconds in gaps if time >= start) / packet.time_base)
                packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                container.mux(packet)
        return path

    return save
