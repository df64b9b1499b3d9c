"""Files as recorders, browsers and `cat` leave them: each is read whole and on one clock, or named."""

import struct

import av
import numpy as np
import pytest
import soundfile

from augkit import DataError, extract, load_audio, open_dataset
from augkit.audio.header import read_header
from augkit.audio.packets import Packets


def sized(wav, riff=None, data=None):
    """A 44-byte header's WAV with other sizes."""
    riff, data = (
        wav[at : at + 4] if size is None else struct.pack("<I", size) for at, size in [(4, riff), (40, data)]
    )
    return wav[:4] + riff + wav[8:40] + data + wav[44:]


def level_db(samples):
    return 10 * np.log10(np.mean(np.square(samples)))


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize(
    "size", [0, 8000, "+36", "+44", 10**9, 2 * 10**9, 2 * 10**9 - 36, 2**31, 2**32 - 1, 0x7FFFF000]
)
def test_a_wav_whose_recorder_wrote_a_wrong_size_decodes_whole(write, sweep, size, subtype):
    path = write("a.wav", sweep(1), subtype=subtype)
    expected, wav = load_audio(path)[0], path.read_bytes()
    path.write_bytes(sized(wav, data=len(wav) - 44 + int(size) if isinstance(size, str) else size))
    np.testing.assert_array_equal(load_audio(path)[0], expected)
    assert read_header(path).seconds == 1


@pytest.mark.parametrize("promised", [33000, 1_234_567_890])
def test_a_wav_that_lacks_sound_is_still_cut_short(write, sweep, promised):
    path = write("a.wav", sweep(1))
    path.write_bytes(sized(path.read_bytes(), data=promised))
    with pytest.raises(DataError, match="cut short"):
        load_audio(path)


@pytest.mark.parametrize(
    ("name", "subtype", "mark", "order"),
    [("a.wav", "ULAW", b"data", "<"), ("a.aiff", "PCM_16", b"SSND", ">")],
)
def test_wrong_sizes_are_forgiven_in_other_encodings_too(write, sweep, name, subtype, mark, order):
    path = write(name, sweep(1), subtype=subtype)
    content = path.read_bytes()
    at = content.index(mark) + 4
    for size in (len(content) - at + 40, 2 * 10**9):
        path.write_bytes(content[:at] + struct.pack(f"{order}I", size) + content[at + 4 :])
        assert load_audio(path)[0].shape == (1, 16000)


@pytest.mark.parametrize(
    ("after", "in_riff"),
    [
        (b"LIST" + struct.pack("<I", 4000) + b"\xfc" * 4000, True),
        (b"LIST" + struct.pack("<I", 9000) + b"\xfc" * 4000, True),
        (b"\xa9x-\x01" + struct.pack("<I", 4000) + b"\xfc" * 4000, True),
        (b"<?xml version='1.0'?>" * 200, True),
        (b"ID3\3" + b"\xfc" * 4000, False),
        (np.random.default_rng(0).bytes(5000), False),
        (bytes(5000), True),
    ],
    ids=["chunk", "cut chunk", "odd name", "xml", "id3", "noise", "zeros"],
)
def test_what_follows_a_wav_is_not_audio(write, sweep, after, in_riff):
    path = write("a.wav", sweep(1))
    wav = path.read_bytes()
    path.write_bytes(sized(wav, riff=len(wav) - 8 + len(after) * in_riff) + after)
    np.testing.assert_array_equal(load_audio(path)[0][0], soundfile.read(path, dtype="float32")[0])
    assert read_header(path).seconds == 1


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.mp4", "aac", 16000),
        ("a.ogg", "libopus", 48000),
        ("a.ogg", "libopus", 16000),
        ("a.webm", "libopus", 48000),
    ],
)
def test_gaps_in_the_timestamps_change_no_sample(write, sweep, name, codec, rate):
    frames = sweep(24, rate)
    options = {"page_duration": "20000"} if name == "a.ogg" else {}
    expected = load_audio(write(f"even-{name}", frames, rate, codec, **options))[0]
    path = write(name, frames, rate, codec, gaps=[(3, 2.5), (9, 0.013), (21.5, 1)], **options)
    whole, found_rate = load_audio(path)
    assert (found_rate, whole.shape[1] / rate) == (rate, pytest.approx(24, abs=0.07))
    np.testing.assert_allclose(whole[:, : 23 * rate], expected[:, : 23 * rate], atol=1e-6)
    for start in (2.5, 19, 21, 22.9):
        part = load_audio(path, start=start, end=start + 1)[0]
        np.testing.assert_allclose(part, whole[:, round(start * rate) :][:, :rate], atol=5e-3)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", None), ("a.ogg", None), ("a.m4a", "aac"), ("a.aac", "aac")]
)
def test_a_far_segment_decodes_little_of_the_file(write, sweep, monkeypatch, name, codec):
    path, decoded, decode = write(name, sweep(60, 8000), 8000, codec), [], Packets.decode
    monkeypatch.setattr(Packets, "decode", lambda *given: decoded.append(1) or decode(*given))
    whole, packets = load_audio(path)[0], len(decoded)
    for start in (55, 25, 59):
        decoded.clear()
        np.testing.assert_allclose(
            load_audio(path, start=start, end=start + 1)[0], whole[:, start * 8000 :][:, :8000], atol=5e-3
        )
        assert len(decoded) < packets / 4


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.aac", "aac")])
@pytest.mark.parametrize(
    "forms", [[(16000, 1), (16000, 2)], [(48000, 2), (32000, 1)], [(32000, 1), (48000, 1), (32000, 1)]]
)
def test_a_change_of_rate_or_channels_midway_is_read(write, name, codec, forms):
    tones = [np.sin(2 * np.pi * 1000 / rate * np.arange(2 * rate, dtype="f4")) / 2 for rate, _ in forms]
    parts = [
        write(name, np.tile(tone[:, None], channels), rate, codec).read_bytes()
        for tone, (rate, channels) in zip(tones, forms, strict=True)
    ]
    path = write(name, np.zeros((9, 1), "f4"), codec=codec)
    path.write_bytes(b"".join(parts))
    samples, rate = load_audio(path)
    assert (rate, len(samples)) == forms[0] == read_header(path)[:2]
    assert samples.shape[1] / rate == pytest.approx(2 * len(forms), abs=0.3)
    for middle in range(1, 2 * len(forms), 2):
        second = samples[-1, middle * rate - rate // 2 :][:rate]
        assert np.abs(np.fft.rfft(second)).argmax() == 1000
        assert level_db(second) == pytest.approx(level_db(tones[0]), abs=1)


@pytest.mark.parametrize(("name", "codec"), [("a.ogg", None), ("a.ogg", "libopus"), ("a.mp3", "libmp3lame")])
@pytest.mark.parametrize("lengths", [(4, 4), (2, 3), (12, 12)])
def test_files_joined_end_to_end_decode_whole(write, sweep, name, codec, lengths):
    paths = {seconds: write(f"{seconds}{name}", sweep(seconds), codec=codec) for seconds in set(lengths)}
    path = paths[lengths[0]].with_name(name)
    path.write_bytes(b"".join(paths[seconds].read_bytes() for seconds in lengths))
    samples, rate = load_audio(path)
    assert samples.shape[1] / rate == pytest.approx(sum(lengths), abs=0.3)
    assert read_header(path).seconds == pytest.approx(sum(lengths), abs=0.3)
    start = sum(lengths) - 1
    np.testing.assert_allclose(load_audio(path, start=start)[0], samples[:, start * rate :], atol=1e-6)


@pytest.mark.parametrize("length_header", ["1", "0"])
@pytest.mark.parametrize(
    "filling", [bytes(4096), np.random.default_rng(0).bytes(4096), b""], ids=["zeros", "noise", "nothing"]
)
def test_an_mp3_with_a_hole_is_damaged(write, sweep, filling, length_header):
    path = write("a.mp3", sweep(4), codec="libmp3lame", write_xing=length_header)
    whole = path.read_bytes()
    path.write_bytes(whole[:12000] + filling + whole[16096:])
    with pytest.raises(DataError, match=r"damaged|cut short"):
        load_audio(path)


def test_an_mp3_with_junk_around_it_is_read(write, sweep):
    path, rng = (
        write("a.mp3", sweep(4), codec="libmp3lame", write_xing="0", id3v2_version="0"),
        np.random.default_rng(0),
    )
    whole = path.read_bytes()
    for content in (whole[100:], whole + bytes(5000), whole + b"APETAGEX" + rng.bytes(50000)):
        path.write_bytes(content)
        assert load_audio(path)[0].shape[1] / 16000 == pytest.approx(4.05, abs=0.15)


def test_a_flac_with_a_hole_is_damaged(write):
    path = write("a.flac", np.random.default_rng(0).uniform(-0.5, 0.5, (80000, 1)))
    whole = path.read_bytes()
    path.write_bytes(whole[:50000] + bytes(40) + whole[50040:])
    with pytest.raises(DataError, match=r"damaged|cut short"):
        load_audio(path)


@pytest.mark.parametrize(("name", "options"), [("a.m4a", {"movflags": "faststart"}), ("a.mka", {})])
def test_a_file_cut_after_its_index_is_cut_short(write, sweep, name, options):
    path = write(name, sweep(6), codec="aac", **options)
    with av.open(str(path)) as container:
        middle = list(container.demux())[40].pos
    path.write_bytes(path.read_bytes()[:middle])
    with pytest.raises(DataError, match="cut short"):
        load_audio(path)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_stereo_in_anti_phase_stays_audible_when_averaged(write, sweep, subtype):
    left = sweep(1, 44100)
    hiss = np.random.default_rng(0).normal(0, 0.01, left.shape)
    for rate in (44100, 16000):
        mono = load_audio(write("mono.wav", left, 44100, subtype=subtype), sample_rate=rate)[0]
        for right, share in [(-left, 1), (hiss - 0.9 * left, 0.95), (left, 1), (-0.5 * left, 0.25)]:
            path = write("a.wav", np.hstack([left, right]), 44100, subtype=subtype)
            np.testing.assert_allclose(
                load_audio(path, sample_rate=rate, channels="mean")[0], share * mono, atol=0.03
            )


def test_a_job_keeps_anti_phase_stereo_as_loud_as_the_mono_beside_it(write, sweep, tmp_path):
    (tmp_path / "in/a").mkdir(parents=True)
    write("in/a/mono.wav", sweep(1), subtype="FLOAT")
    write("in/a/stereo.wav", np.hstack([sweep(1), -sweep(1)]), subtype="FLOAT")
    extract(tmp_path / "in", tmp_path / "out")
    rows = open_dataset(tmp_path / "out")
    np.testing.assert_allclose(rows[0][0], rows[1][0], atol=1e-3)
