import os
import socket

import numpy as np
import pytest
import soundfile
import soxr

from augkit import DataError, UsageError, load_audio
from augkit.audio.header import read_header
from augkit.audio.resample import resample


def assert_damaged(path, words):
    with pytest.raises(DataError, match=words) as caught:
        load_audio(path)
    assert str(caught.value).startswith(f"{path}: ")


def test_every_real_format_decodes_whole(real_data):
    files = [path for path in real_data.glob("audio-formats/*/*") if path.suffix not in ("", ".txt")]
    assert len(files) > 60
    beyond_libsndfile = {"22 ": 218666, "45 ": 336410}
    for path in files:
        samples, rate = load_audio(path)
        header = read_header(path)
        assert header[:2] == (rate, len(samples)), path
        assert header.seconds == pytest.approx(samples.shape[1] / rate, abs=0.02), path
        assert load_audio(path, sample_rate=8000)[0].size, path
        if path.parent.name == "transcoded":
            assert 2.698 < samples.shape[1] / rate < 2.75, path
        elif path.name[:3] in beyond_libsndfile:
            assert samples.shape[1] == beyond_libsndfile[path.name[:3]]
        else:
            expected = soundfile.read(path, dtype="float32", always_2d=True)[0]
            np.testing.assert_allclose(samples.T, expected, rtol=0, atol=1e-6 * (path.suffix == ".ogg"))


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
def test_wav_equals_libsndfile(write, sweep, container, subtype):
    path = write("a.wav", sweep(0.3, channels=3), format=container, subtype=subtype)
    expected = soundfile.read(path, dtype="float32")[0].T
    np.testing.assert_array_equal(load_audio(path)[0], expected)
    np.testing.assert_array_equal(load_audio(path, start=0.1, end=0.2)[0], expected[:, 1600:3200])


@pytest.mark.parametrize(
    ("name", "codec", "rate", "channels"),
    [
        ("a.3gp", "aac", 16000, 1),
        ("a.caf", "alac", 44100, 2),
        ("a.caf", "pcm_s16le", 44100, 2),
        ("a.aac", "aac", 44100, 2),
        ("a.mp4", "aac", 48000, 8),
        ("a.mp3", None, 44100, 2),
        ("a.wav", "libmp3lame", 44100, 1),
        ("a.webm", "libopus", 48000, 2),
        ("a.oga", "flac", 48000, 2),
        ("a.wma", "wmav2", 44100, 2),
    ],
)
def test_phone_and_video_formats_decode_whole(write, sweep, name, codec, rate, channels):
    frames = sweep(2, rate, channels)
    path = write(name, frames, rate, codec)
    samples, found_rate = load_audio(path)
    assert (found_rate, len(samples)) == read_header(path)[:2] == (rate, channels)
    assert samples.shape[1] / rate == pytest.approx(2, abs=0.07)
    assert read_header(path).seconds == pytest.approx(samples.shape[1] / rate, abs=0.07)
    np.testing.assert_allclose(samples[:2].std(axis=1), frames.std(axis=0)[:2], rtol=0.3)


@pytest.mark.parametrize(
    ("name", "codec", "tolerance"),
    [
        ("a.wav", None, 0),
        ("a.flac", None, 0),
        ("a.ogg", None, 0),
        ("a.mp3", "libmp3lame", 0),
        ("a.m4a", "aac", 5e-3),
        ("a.opus", "libopus", 1e-4),
        ("a.webm", "libopus", 1e-4),
    ],
)
def test_a_segment_is_a_slice_of_the_whole(write, sweep, name, codec, tolerance):
    own_rate = 48000 if codec == "libopus" else 22050
    path = write(name, sweep(26, own_rate), own_rate, codec)
    for rate in (22050, 16000, 48000):
        whole = load_audio(path, sample_rate=rate)[0]
        for start, end in [(0, 0.5), (0.01, 1), (7.77, 9), (21.234, 23), (25.7, 99)]:
            part = load_audio(path, sample_rate=rate, start=start, end=end)[0]
            np.testing.assert_allclose(
                part, whole[:, round(start * rate) : round(end * rate)], atol=tolerance, rtol=0
            )
    with pytest.raises(DataError, match="ends before 30 s"):
        load_audio(path, start=30)


def test_amr_decodes_whole_with_its_pauses(tmp_path):
    # Any 31 bytes after this frame header are 20 ms of speech. Few builds of FFmpeg can encode AMR.
    rng = np.random.default_rng(0)
    path = tmp_path / "a.amr"
    speech = b"".join(b"\x3c" + rng.bytes(31) for _ in range(40))
    path.write_bytes(b"#!AMR\n" + speech + b"\x44" + rng.bytes(5) + b"\x7c" * 19 + speech)
    assert read_header(path) == (8000, 1, 2.0)
    assert load_audio(path)[0].shape == (1, 16000)


def test_channels_and_resampling(write, sweep):
    frames = sweep(1, 44100, 3)
    path = write("a.wav", frames, 44100, subtype="FLOAT")
    np.testing.assert_allclose(load_audio(path, channels="mean")[0], [frames.mean(axis=1)], atol=1e-7)
    np.testing.assert_array_equal(load_audio(path, channels=[2, 0])[0], frames.T[[2, 0]])
    expected = soxr.resample(frames, 44100, 16000).T
    np.testing.assert_allclose(load_audio(path, sample_rate=16000)[0], expected, atol=1e-4)
    np.testing.assert_allclose(resample(frames.T, 44100, 16000), expected, atol=1e-4)
    np.testing.assert_allclose(resample(frames[:, 0], 44100, 16000), expected[0], atol=1e-4)
    with pytest.raises(DataError, match="no channel 3"):
        load_audio(path, channels=3)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *[(f"a.{suffix}", None) for suffix in ("wav", "ogg", "flac", "aiff", "au", "rf64", "w64")],
        *[("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.opus", "libopus")],
    ],
)
def test_a_file_cut_short_is_damaged(write, sweep, name, codec):
    path = write(name, sweep(5), codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert_damaged(path, "cut short|damaged")


def test_ogg_cut_between_pages_or_with_a_hole_is_damaged(write):
    path = write("a.ogg", np.random.default_rng(0).uniform(-0.5, 0.5, (160000, 1)))
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rfind(b"OggS")])
    assert_damaged(path, "no end mark")
    path.write_bytes(whole[:20000] + bytes(500) + whole[20500:])
    assert_damaged(path, "sound is missing")
    pages = whole.split(b"OggS")
    for lost in (4, len(pages) - 2):
        path.write_bytes(b"OggS".join(pages[:lost] + pages[lost + 1 :]))
        assert_damaged(path, "sound is missing")


def test_names_and_tags_need_not_be_utf8(write, sweep, tmp_path):
    for name, codec in [("a.mp3", "libmp3lame"), ("a.flac", None)]:
        path = tmp_path / os.fsdecode(b"m\xfcde: %d.raw")
        path.write_bytes(
            write(name, sweep(1), codec=codec).read_bytes().replace(b"Lavf", b"\xfc\xe4\xf6\xdf", 1)
        )
        assert load_audio(path)[0].shape[1] >= 16000


def test_what_is_not_audio_is_named(write, tmp_path):
    assert_damaged(write("nan.wav", np.array([[0.0], [np.nan]]), subtype="FLOAT"), "NaN")
    assert_damaged(write("none.wav", np.zeros((0, 1))), "no audio samples")
    assert_damaged(write("wide.wav", np.zeros((9, 65))), "65 channels")
    assert_damaged(tmp_path / "missing.wav", "No such file")
    os.mkfifo(tmp_path / "pipe.wav")
    assert_damaged(tmp_path / "pipe.wav", "not a regular file")
    for content, words in [
        (b"", "empty"),
        (b"notes\n" * 99, "not audio"),
        (b"RIFF\0\0\0\0WAVE", "cut short"),
    ]:
        for name in ("a.wav", "a.mp3", "a.amr"):
            (tmp_path / name).write_bytes(content)
            assert_damaged(tmp_path / name, words)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", None), ("a.ogg", None), ("a.flac", None), ("a.m4a", "aac")]
)
def test_random_damage_gives_finite_audio_or_a_data_error(write, sweep, name, codec):
    path, rng = write(name, sweep(0.2), codec=codec), np.random.default_rng(0)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(60):
        data = whole.copy()
        data[rng.integers(-80, 80, 2)] = rng.choice([0, 255, 77])
        path.write_bytes(data[: rng.choice([len(data), len(data), rng.integers(1, 80)])].tobytes())
        try:
            assert read_header(path).seconds > 0
            assert np.isfinite(load_audio(path)[0]).all()
        except DataError:
            continue


def test_a_playlist_opens_no_other_file_and_no_connection(write, sweep, tmp_path):
    write("real.mp3", sweep(1), codec="libmp3lame")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/real.mp3"
        for target in ("real.mp3", url):
            (tmp_path / "a.m3u8").write_text(
                f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n"
            )
            (tmp_path / "a.wav").write_text(f"ffconcat version 1.0\nfile {target}\n")
            assert_damaged(tmp_path / "a.m3u8", "not audio")
            assert_damaged(tmp_path / "a.wav", "not audio")
        assert_damaged(url, "No such file")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "call", [{"sample_rate": 0}, {"start": -1}, {"start": 2, "end": 1}, {"channels": "left"}]
)
def test_wrong_calls_are_refused(call):
    with pytest.raises(UsageError, match=next(iter(call))):
        load_audio("a.wav", **call)
