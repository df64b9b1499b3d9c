from itertools import product

import numpy as np
import pytest
import soundfile

from augkit import UsageError
from augkit.augmentation.method import Sound
from augkit.augmentation.methods.waveform.rotate import Rotate
from augkit.events import EVENT

RATE = 48000
TURNS = (0, 90, 180, 270)
FOA = [{"turn": t, "mirror": m, "flip": f} for t, m, f in product(TURNS, (False, True), (False, True))]
MIC = [options for options in FOA if (options["turn"] % 180 == 90) == (options["mirror"] != options["flip"])]
DIRECTIONS = [(170, 10), (-33, -52), (71, 24), (-118, 80)]


def unit(azimuth, elevation):
    azimuth, elevation = np.radians(azimuth), np.radians(elevation)
    return np.array(
        [np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)]
    )


CAPSULES = 0.042 * np.array([unit(45, 35), unit(-45, -35), unit(135, -35), unit(-135, 35)])


def plane_wave(spatial, azimuth, elevation):
    noise = np.random.default_rng(0).standard_normal(4096)
    x, y, z = unit(azimuth, elevation)
    if spatial == "foa":
        return np.outer([1, y, z, x], noise)
    leads = CAPSULES @ [x, y, z] / 343
    return np.fft.irfft(
        np.fft.rfft(noise) * np.exp(2j * np.pi * np.outer(leads, np.fft.rfftfreq(4096, 1 / RATE)))
    )


def measured(spatial, samples):
    """From the intensity for FOA, and from the slopes of the phase differences for the array."""
    if spatial == "foa":
        vector = samples[[3, 1, 2]] @ samples[0]
    else:
        spectra, hz = np.fft.rfft(samples)[:, 1:150], np.fft.rfftfreq(samples.shape[1], 1 / RATE)[1:150]
        leads = (np.angle(spectra[1:] / spectra[0]) / (2 * np.pi * hz)).mean(axis=1)
        vector = np.linalg.solve(CAPSULES[1:] - CAPSULES[0], leads)
    return vector / np.linalg.norm(vector)


def rotated(method, samples, spatial, azimuth=0, elevation=0, seed=0, turn=None):
    sound = Sound(samples.astype(np.float32), RATE, spatial, turn=turn)
    drawn = method.draw(np.random.default_rng(seed), sound)
    (event,) = method.move_events(np.array([(3, 1, 0.5, 2, azimuth, elevation)], EVENT), drawn, sound)
    assert event[["label", "source", "onset", "offset"]].tolist() == (3, 1, 0.5, 2)
    return method.apply(sound, drawn), float(event["azimuth"]), float(event["elevation"])


def degrees_apart(first, second):
    return np.degrees(np.arccos(min(first @ second, 1)))


@pytest.mark.parametrize(
    ("spatial", "options"), [("foa", one) for one in FOA] + [("mic", one) for one in MIC], ids=str
)
def test_plane_waves_come_from_where_the_label_says(spatial, options):
    for azimuth, elevation in DIRECTIONS:
        wave = plane_wave(spatial, azimuth, elevation)
        samples, *label = rotated(Rotate(**options), wave, spatial, azimuth, elevation)
        wanted = unit(
            (-azimuth if options["mirror"] else azimuth) + options["turn"],
            -elevation if options["flip"] else elevation,
        )
        assert degrees_apart(unit(*label), wanted) < 0.001
        assert degrees_apart(measured(spatial, samples), unit(*label)) < 0.1


def test_170_turned_by_90_is_minus_100():
    _, *label = rotated(Rotate(turn=90, mirror=False, flip=False), plane_wave("foa", 170, 0), "foa", 170, 0)
    assert label == [-100, 0]


@pytest.mark.parametrize("options", FOA, ids=str)
def test_a_real_cough_stays_as_near_its_label_as_it_was(real_data, options):
    cough = soundfile.read(real_data / "seld/foa-excerpt/foa_dev/split1_ir0_ov1_1.wav", start=17600)[0].T
    before = degrees_apart(measured("foa", cough), unit(-10, -10))
    samples, *label = rotated(Rotate(**options), cough, "foa", -10, -10)
    assert before < 10
    assert degrees_apart(measured("foa", samples), unit(*label)) == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize(("spatial", "others"), [("foa", 15), ("mic", 7)])
def test_children_never_copy_their_parent_and_take_turns(spatial, others):
    wave = plane_wave(spatial, 20, 10)
    drawn = {rotated(Rotate(), wave, spatial, 20, 10, seed=seed)[1:] for seed in range(200)}
    in_turn = {rotated(Rotate(), wave, spatial, 20, 10, turn=turn)[1:] for turn in range(11, 11 + others)}
    assert drawn == in_turn
    assert len(drawn) == others
    assert (20, 10) not in drawn


def test_format_stands_in_for_the_layout():
    samples, *label = rotated(Rotate(format="mic"), plane_wave("mic", 20, 10), None, 20, 10)
    assert degrees_apart(measured("mic", samples), unit(*label)) < 0.1


@pytest.mark.parametrize(
    ("options", "channels", "spatial", "words"),
    [
        ({}, 2, "foa", "this has 2"),
        ({}, 4, None, "rotate:format=foa"),
        ({"format": "foa"}, 4, "mic", "layout says 'mic'"),
        ({"turn": 45}, 4, "foa", "multiple of 90"),
        ({"turn": 90, "mirror": False, "flip": False}, 4, "mic", "capsules"),
    ],
)
def test_refusals(options, channels, spatial, words):
    with pytest.raises(UsageError, match=words):
        Rotate(**options).check_sound(channels, spatial)
