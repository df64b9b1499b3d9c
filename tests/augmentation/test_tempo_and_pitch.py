"""The quality of `stretch` and `pitch`, alone and in one pass, beside that of Signalsmith Stretch."""

import numpy as np
import pytest
from scipy import signal

import augkit
from augkit.augmentation.method import Sound
from augkit.augmentation.methods.waveform.pitch import Pitch
from augkit.augmentation.methods.waveform.stretch import Stretch
from tests.augmentation.sounds import RATE, as_sound, hiss, tone

CASES = pytest.mark.parametrize(
    ("rate", "semitones"), [(0.9, 0), (1.1, 0), (1, 2), (1, -2), (0.9, 2), (0.5, 0), (2, 0), (1, 12)]
)
CHORD = np.array([110, 138.6, 164.8, 220, 277.2, 329.6, 440, 554.4])
CLICKS = np.arange(2000, 30000, 3313)


def ours(samples, rate, semitones, sample_rate=RATE):
    steps = [(Stretch(), {"rate": rate}), (Pitch(), {"semitones": semitones})]
    return Stretch.apply_together(steps, Sound(as_sound(samples).samples, sample_rate))


def signalsmith(samples, rate, semitones):
    stretcher = pytest.importorskip("python_stretch").Signalsmith.Stretch(0)
    stretcher.preset(1, RATE)
    stretcher.setTimeFactor(rate)
    stretcher.setTransposeSemitones(semitones)
    return stretcher.process(np.array([samples], np.float32))


def db(power):
    return 10 * np.log10(power)


def purity_db(samples, hz, sample_rate=RATE):
    """The power at these frequencies over that at all others."""
    steady = samples[0, sample_rate // 6 : -sample_rate // 6].astype(float)
    at, power = signal.periodogram(steady, sample_rate, "blackmanharris")
    near = np.abs(at[:, None] - hz).min(axis=1) < 7
    return db(power[near].sum() / power[~near].sum())


def sharpness(samples, rate):
    """The share of the energy above 2 kHz that lies within 1 ms of where a click belongs."""
    power = signal.sosfiltfilt(signal.butter(6, 2000, "high", fs=RATE, output="sos"), samples[0]) ** 2
    return sum(power[at - 16 : at + 17].sum() for at in (CLICKS / rate).astype(int)) / power[500:-500].sum()


@CASES
@pytest.mark.parametrize(("hz", "least_db"), [(np.array([443]), 55), (CHORD, 15)])
def test_tones_keep_their_level_and_stay_pure(rate, semitones, hz, least_db):
    parent, moved = sum(tone(one, 2) for one in hz), hz * 2 ** (semitones / 12)
    child = ours(parent, rate, semitones)
    assert child.shape == (1, round(2 * RATE / rate))
    assert db(child.var() / parent.var()) == pytest.approx(0, abs=0.05)
    assert purity_db(child, moved) > least_db
    assert purity_db(child, moved) > min(purity_db(signalsmith(parent, rate, semitones), moved), 40)


@CASES
@pytest.mark.parametrize("under", [0, 0.3])
def test_clicks_stay_sharp_and_in_place(rate, semitones, under):
    parent = under * tone(443, 2) + hiss(2 * RATE) / 300
    parent[CLICKS] += 1
    sharp = sharpness(ours(parent, rate, semitones), rate)
    assert sharp > 0.95
    assert sharp > sharpness(signalsmith(parent, rate, semitones), rate) - 0.01


@CASES
def test_noise_stays_flat_and_steady_and_keeps_its_level_beside_a_tone(rate, semitones):
    parent = np.concatenate([tone() / tone().std(), hiss(3 * RATE) * 10])

    def faults_db(child):
        tonal, noisy = child[0, 1500 : int(RATE / rate) - 1500], child[0, int(RATE / rate) + 1500 : -1500]
        bands = db(signal.welch(noisy, nperseg=64)[1][2:24])
        moments = db((noisy[: len(noisy) // 400 * 400].reshape(-1, 400) ** 2).mean(axis=1))
        return np.array(
            [abs(db(noisy.var() / tonal.var() * 2 ** max(semitones / 12, 0))), bands.std(), moments.std()]
        )

    faults = faults_db(ours(parent, rate, semitones))
    assert (faults < [1.5, 0.3, 0.7]).all()
    assert (faults < faults_db(signalsmith(parent, rate, semitones)) + 0.3).all()


@CASES
def test_channels_keep_their_gains_signs_and_delays(rate, semitones):
    source = hiss(RATE + 8)
    child = ours([source[8:], -0.1 * source[8:], -source[8:], source[:-8]], rate, semitones)
    np.testing.assert_allclose(child[1:3], [-0.1 * child[0], -child[0]], atol=1e-5)
    likeness = signal.correlate(child[3], child[0]) / np.sum(child[0] ** 2)
    assert likeness.argmax() - (child.shape[1] - 1) == round(8 / 2 ** (semitones / 12))
    assert likeness.max() > 0.9


def test_real_sounds_keep_their_level_and_come_back_from_the_opposite_change(real_data):
    for path in sorted(real_data.glob("esc10/*/*"))[::60]:
        parent, faults = augkit.load_audio(path, sample_rate=RATE)[0][0], []
        for change in (ours, signalsmith):
            child = change(parent, 0.8, 2)[0]
            back = change(child, 1.25, -2)[0]
            # The top bands pass the Nyquist frequency on the way.
            before, after = (augkit.log_mel(y[: 3 * RATE], sample_rate=RATE)[:34] for y in (parent, back))
            gap = np.abs(after - before)[before > before.max() - 40].mean()
            faults.append((abs(db(child.var() / parent.var())), gap))
        assert (np.array(faults[0]) < np.minimum([0.5, 0.8], faults[1])).all(), path


@pytest.mark.parametrize("sample_rate", [1000, 8000, 22050, 44100, 192000])
def test_other_sample_rates(sample_rate):
    parent = np.sin(2 * np.pi * 200 * np.arange(sample_rate) / sample_rate)
    assert purity_db(ours(parent, 0.8, 3, sample_rate), np.array([200 * 2**0.25]), sample_rate) > 45


@pytest.mark.parametrize("gain", [1e-20, 1e15])
def test_the_level_does_not_matter(gain):
    assert purity_db(ours(tone() * gain, 0.9, 0) / gain, np.array([440])) > 55


@pytest.mark.parametrize("length", [1, 2, 100, 3000])
@pytest.mark.parametrize(("rate", "semitones"), [(0.1, 24), (10, -24), (10, 24), (0.1, -24), (1, 0.001)])
def test_the_options_extremes_on_short_clips(length, rate, semitones):
    child = ours(hiss(length), rate, semitones)
    assert child.shape == (1, max(1, round(length / rate))) and np.isfinite(child).all()
