"""Decoding and resampling.

`augkit.load_audio` gives 10 s at 16 kHz. Each peer decodes, and then resamples with soxr at its high quality.
"""

from functools import partial

import av
import numpy as np
import soxr

import augkit
from augkit.audio.resample import resample
from benchmarks.speed.peers import DECODERS
from benchmarks.speed.timing import race


def _peer(decoder, path):
    frames, rate = DECODERS[decoder](path)
    return (frames if rate == 16000 else soxr.resample(frames, rate, 16000)).T


def _write_aac(path, y, rate):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(y, "flt", "mono")
        frame.sample_rate = rate
        container.mux(stream.encode(frame) + stream.encode(None))


def _resampling_row(inputs, rate, to_rate):
    y = inputs.sound(10, 1, rate)[0]
    ours, theirs = partial(resample, y, rate, to_rate), partial(soxr.resample, y, rate, to_rate)
    np.testing.assert_allclose(ours(), theirs(), atol=0.005)
    return race(f"Resampling alone, {rate / 1000:g} to {to_rate / 1000:g} kHz", ours, {"soxr": theirs})


def rows(inputs):
    for what, name, channels, rate, subtype, decoders in [
        ("WAV, 44.1 kHz", "a.wav", 1, 44100, "PCM_16", ["soundfile"]),
        ("WAV, 48 kHz, 24-bit stereo", "a.wav", 2, 48000, "PCM_24", ["soundfile"]),
        ("WAV, 16 kHz, four channels", "a.wav", 4, 16000, "PCM_16", ["soundfile"]),
        ("FLAC, 44.1 kHz", "a.flac", 1, 44100, "PCM_16", ["soundfile", "miniaudio"]),
        ("MP3, 44.1 kHz", "a.mp3", 1, 44100, "MPEG_LAYER_III", ["soundfile", "PyAV"]),
        ("Ogg Vorbis, 44.1 kHz", "a.ogg", 1, 44100, "VORBIS", ["soundfile", "PyAV"]),
        ("Ogg Opus, 48 kHz", "a.ogg", 1, 48000, "OPUS", ["soundfile", "PyAV"]),
        ("AAC, 44.1 kHz", "a.m4a", 1, 44100, None, ["PyAV"]),
    ]:
        path = inputs.scratch / name
        if subtype:
            inputs.write(path, 10, channels, rate, subtype)
        else:
            _write_aac(path, inputs.sound(10, 1, rate), rate)
        ours = partial(augkit.load_audio, path, sample_rate=16000)
        peers = {decoder: partial(_peer, decoder, path) for decoder in decoders}
        for peer in peers.values():  # AAC's padding is augkit's alone to remove.
            assert np.percentile(np.abs(peer()[:, :160_000] - ours()[0][:, :160_000]), 99) < 0.01, what
        yield race(what, ours, peers)
    for rate, to_rate in [(44100, 16000), (48000, 16000), (32000, 16000), (8000, 16000), (48000, 44100)]:
        yield _resampling_row(inputs, rate, to_rate)
