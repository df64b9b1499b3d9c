"""The search for copies, on files whose copies are known because they were planted."""

import numpy as np
import pytest
import soundfile
from scipy.signal import chirp

import augkit
from augkit.copies import landmarks
from augkit.store.copies import StoredAudio
from benchmarks.copies import CHANGES, measure, plant

RATE = 16000
TIME = np.arange(3 * RATE) / RATE


def scene(seed, seconds=3.0, channels=1):
    """Noise that swells at random, under a wandering whistle."""
    rng, count = np.random.default_rng(seed), round(seconds * RATE)
    swell, pitch = (np.interp(np.arange(count), np.linspace(0, count, 20), rng.random(20)) for _ in range(2))
    whistle = 0.05 * np.sin(2 * np.pi * np.cumsum(300 + 2000 * pitch) / RATE)
    return rng.normal(0, 0.1, (count, channels)) * (0.1 + swell[:, None]) + whistle[:, None]


def write(folder, **sounds):
    folder.mkdir(parents=True, exist_ok=True)
    for name, samples in sounds.items():
        soundfile.write(folder / f"{name}.wav", samples, RATE)
    return folder


def joined(source, out, **options):
    """The pairs of file names that are found to be copies."""
    augkit.extract(source, out, workers=1, **options)
    stored = StoredAudio.of_set(out)
    names = stored.table["path"][stored.copies().pairs]
    return {tuple(sorted(name.partition(".")[0] for name in pair)) for pair in names}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("planted"), **{f"a{n}": scene(n) for n in range(8)})
    for number, change in enumerate(CHANGES):
        plant(folder / f"a{number}.wav", folder / f"b{number}", change, np.random.default_rng(number))
    return folder


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_mels": 128, "dtype": "float16"},
        {"n_mels": 10},
        {"features": "stft"},
        {"features": "waveform"},
        {"preset": "whisper"},
        {"duration": 0.7},
        {"duration": 7, "padding": "repeat"},
    ],
    ids=str,
)
def test_planted_copies_and_nothing_else_are_found_with_any_front_end(planted, tmp_path, options):
    options = options if "preset" in options else options | {"sample_rate": RATE}
    assert joined(planted, tmp_path, **options) == {(f"a{n}", f"b{n}") for n in range(len(CHANGES))}


def test_landmarks_that_are_sorted_in_parts_give_the_same(planted, tmp_path, monkeypatch):
    monkeypatch.setattr(landmarks, "_SORTED_AT_ONCE", 100)
    assert joined(planted, tmp_path, sample_rate=RATE) == {(f"a{n}", f"b{n}") for n in range(len(CHANGES))}


@pytest.mark.parametrize("options", [{}, {"channels": "split"}, {"features": "mel-gcc"}], ids=str)
def test_several_channels(tmp_path, options):
    sounds = {"a": scene(0, channels=2), "b": scene(0, channels=2)[777:, ::-1] / 3, "c": scene(1, channels=2)}
    assert joined(write(tmp_path / "in", **sounds), tmp_path / "out", **options) == {("a", "b")}


def test_an_excerpt_is_tied_to_the_windows_that_it_came_from(tmp_path):
    long = scene(0, 20)
    write(tmp_path / "in", long=long, excerpt=long[round(7.3 * RATE) :][: 2 * RATE])
    augkit.extract(tmp_path / "in", tmp_path / "out", duration=2, workers=1)
    stored = StoredAudio.of_set(tmp_path / "out")
    assert set(stored.table["id"][stored.copies().pairs].ravel()) == {
        "excerpt.wav",
        "long.wav#w3",
        "long.wav#w4",
    }


def test_many_copies_of_one_recording_are_all_connected(tmp_path):
    sounds = {f"{n}": scene(0, 2)[n % 2 * 1111 :] / (1 + n / 9) for n in range(40)}
    reached, pairs = {"0"}, joined(write(tmp_path / "in", **sounds), tmp_path / "out")
    for _ in sounds:
        reached |= {name for pair in pairs if reached.intersection(pair) for name in pair}
    assert reached == sounds.keys()


def tones(rng, *hz):
    return (
        sum(np.sin(2 * np.pi * own * TIME + rng.uniform(0, 6)) for own in hz)
        * rng.uniform(0.3, 0.9)
        / len(hz)
    )


ALIKE = {
    "silence": lambda n, rng: rng.integers(-1, 2, len(TIME)) / 2**15 * (n % 2),
    "a tone": lambda n, rng: tones(rng, 440),
    "a fading tone": lambda n, rng: tones(rng, 440) * np.hanning(len(TIME)),
    "a chord": lambda n, rng: tones(rng, 261.6, 329.6, 392),
    "a hum": lambda n, rng: sum(np.sin(2 * np.pi * 59.7 * k * (TIME + n / 7)) / k for k in range(1, 9)) / 9,
    "one sweep in fresh noise": lambda n, rng: (
        chirp(TIME, 300, 3, 3000) / 3 + rng.normal(0, 0.003, len(TIME))
    ),
    "other tones over one noise": lambda n, rng: tones(rng, 300 + 250 * n) / 2 + scene(0)[:, 0] / 5,
    "a jingle at the start": lambda n, rng: np.append(scene(99, 1), scene(n, 2)),
    "clips that overlap by half": lambda n, rng: scene(0, 14)[n * RATE :][: 2 * RATE],
}


@pytest.mark.parametrize("kind", ALIKE)
def test_sounds_that_are_only_alike_are_not_joined(tmp_path, kind):
    rng = np.random.default_rng(0)
    source = write(tmp_path / "in", **{f"{n}": ALIKE[kind](n, rng) for n in range(12)})
    assert not joined(source, tmp_path / "out", duration=1 if "jingle" in kind else None)


def test_real_copies_are_found_and_other_takes_of_a_word_are_not(real_data, tmp_path):
    (tmp_path / "esc").mkdir(), (tmp_path / "fsdd").mkdir()
    *_, found, others = measure(sorted(real_data.glob("esc10/*/3-*"))[::4], 18, tmp_path / "esc", workers=1)
    assert found.sum() >= 17 and not others
    assert not measure(sorted(real_data.glob("fsdd/*/[27]_theo_*")), 1, tmp_path / "fsdd", workers=1)[-1]
