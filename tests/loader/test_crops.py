"""Crops, on recordings in which each sample's value tells its time."""

import shutil

import numpy as np
import pytest
import soundfile

import augkit
from tests.miniatures import write_text

RATE = 8000


def clock(path, seconds):
    """Sample n is (n + 1) / 2**20."""
    path.parent.mkdir(exist_ok=True, parents=True)
    soundfile.write(path, np.arange(1, round(seconds * RATE) + 1) / 2**20, RATE, "FLOAT")


def spans(crops):
    """The seconds of the file that each crop holds, which must be one unbroken stretch before any padding."""
    numbers = np.rint(crops[:, 0] * 2**20).astype(int)
    assert ((np.diff(numbers) == 1) | (numbers[:, 1:] == 0)).all()
    return np.stack([numbers[:, 0] - 1, numbers.max(axis=1)], axis=1) / RATE


def make(folder, table, **options):
    options = {"features": "waveform", "sample_rate": RATE, "duration": 1.0} | options
    (augkit.balance if "cap" in options else augkit.extract)(
        write_text(folder / "labels.csv", table), folder / "out", **options
    )
    return folder / "out"


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    clock(folder / "a.wav", 5.5), clock(folder / "b.wav", 3), clock(folder / "c.wav", 0.4)
    return make(folder, "path,label,split\na.wav,x,train\nb.wav,x,test\nc.wav,y,train")


@pytest.mark.parametrize("seconds", [0.5, 1.0, 2.5])
def test_training_crops_fall_anywhere_in_a_recording_and_touch_their_row(long, seconds):
    data = augkit.open_dataset(long, crop=seconds)
    rows = np.repeat(np.flatnonzero(data.column("path") == "a.wav"), 100)
    start, end = spans(data[rows][0]).T
    assert data.shape == (1, seconds * RATE)
    np.testing.assert_allclose(end - start, seconds)
    assert np.histogram(start, 10, (0, 5.5 - seconds))[0].min() > 25
    assert (start < data.column("start")[rows] + 1).all() and (end > data.column("start")[rows]).all()


def test_held_out_crops_are_fixed_and_short_clips_are_padded(long):
    test = augkit.open_dataset(long, "test", crop=2)
    for crops in (test[:][0], test[:][0], next(test.batches(9, epoch=5))[0]):
        assert spans(crops).tolist() == [[0, 2], [0.5, 2.5], [1, 3]]
    for seconds in (0.5, 2):
        train = augkit.open_dataset(long, crop=seconds)
        assert spans(train[train.labels == 1][0]).tolist() == [[0, 0.4]]


def test_a_spectrogram_crop_across_windows_is_that_of_the_recording(tmp_path):
    time = np.arange(3 * 16000) / 16000
    chirp = np.sin(2 * np.pi * (200 * time + 1000 * time**2)) / 2 + np.random.default_rng(0).normal(
        0, 0.01, len(time)
    )
    soundfile.write(tmp_path / "a.wav", chirp, 16000, "FLOAT")
    data = augkit.open_dataset(
        make(tmp_path, "path,label\na.wav,x", features="log-mel", sample_rate=16000), crop=1.5
    )
    whole = np.lib.stride_tricks.sliding_window_view(augkit.Frontend()(tmp_path / "a.wav")[0, 0], 76, axis=1)
    starts = set()
    for crop in data[[0, 1, 2] * 20][0]:
        wrong_frames = (np.abs(whole - crop[0, :, None]).max(axis=0) > 0.01).sum(axis=1)
        assert wrong_frames.min() <= 6  # Three at each seam see a window's edge.
        starts.add(wrong_frames.argmin())
    assert len(starts) > 30


SEGMENTS = """path,start,end,label,split
a.wav,0.2,0.4,x,train
a.wav,3.0,3.2,x,train
a.wav,3.4,3.5,x,train
a.wav,3.9,4.0,y,train
a.wav,6.0,6.2,x,train
a.wav,6.6,6.8,x,test
a.wav,9.7,9.9,y,test
"""


@pytest.fixture
def segments(tmp_path):
    clock(tmp_path / "a.wav", 10)
    return make(tmp_path, SEGMENTS)


def reach(data, start):
    """The earliest and latest moments in many crops of the segment that begins at `start`."""
    row = np.flatnonzero(np.isclose(data.column("start"), start))[0]
    found = spans(data[[row] * 150][0])
    assert (found[:, 0] <= start + 1e-3).all() and (
        found[:, 1] >= start + data.column("duration")[row] - 1e-3
    ).all()
    return found[:, 0].min(), found[:, 1].max(), np.diff(found).min()


def test_a_short_segment_is_heard_with_the_free_audio_beside_it(segments):
    train, test = (augkit.open_dataset(segments, split, crop=1) for split in ("train", "test"))
    near = {"abs": 0.04}
    assert reach(train, 0.2) == pytest.approx((0, 1.2, 1), **near)
    assert reach(train, 3.0) == pytest.approx((2.2, 3.9, 1), **near)  # Through its own class, up to another.
    assert reach(train, 3.9) == pytest.approx((3.5, 4.9, 1), **near)
    assert reach(train, 3.0)[1] <= 3.9 and reach(train, 3.9)[0] >= 3.5
    assert 6.36 < reach(train, 6.0)[1] <= 6.4 <= reach(test, 6.6)[0]  # Each side has half of the gap.
    assert reach(test, 9.7) == pytest.approx((9, 10, 1), abs=1e-3)
    assert reach(augkit.open_dataset(segments, crop=4), 3.9) == pytest.approx((3.5, 5.3, 1.8), abs=1e-3)


@pytest.mark.parametrize("windows", ["tile", "loudest"])
def test_no_moment_is_heard_on_both_sides_of_a_fold_or_under_another_label(tmp_path, windows):
    clock(tmp_path / "a.wav", 40)
    rng = np.random.default_rng(0)
    edges = np.sort(rng.choice(800, 48, replace=False)).reshape(-1, 2) / 20
    labels = rng.integers(2, size=len(edges))
    lines = [f"a.wav,{start},{end},{labels[n]},g{n}" for n, (start, end) in enumerate(edges)]
    out = make(tmp_path, "\n".join(["path,start,end,label,group", *lines]), folds=2, windows=windows)
    for fold in ("fold1", "fold2"):
        sides = []
        for split in ("train", "test"):
            data = augkit.open_dataset(out, f"{fold}/{split}", crop=1.5)
            crops, own = data[list(range(len(data))) * 5]
            sides.append(heard := spans(crops))
            assert not (overlaps(heard, edges) & (own[:, None] != labels)).any()
            assert np.diff(heard).mean() > 1.2 * np.minimum(data.column("duration"), 1.5).mean()
        assert not overlaps(*sides).any()


def overlaps(some, others):
    return np.minimum(some[:, 1:], others[:, 1]) - np.maximum(some[:, :1], others[:, 0]) > 1e-6


def test_segments_that_a_cap_left_out_still_stop_a_crop(tmp_path):
    clock(tmp_path / "a.wav", 4)
    lines = ["1,1.2,y", "1.4,1.6,y", "1.8,2,x", "2.2,2.4,y", "2.6,2.8,y"]
    table = "\na.wav,".join(["path,start,end,label", *lines])
    data = augkit.open_dataset(make(tmp_path, table, cap=1, target=1, method="gain"), crop=1)
    start, end, _ = reach(data, 1.8)
    assert 1.6 <= start < 1.8 and 2 < end <= 2.2


def test_changed_audio_is_refused_and_missing_audio_is_named(segments):
    soundfile.write(segments.parent / "a.wav", np.full(10 * RATE, 0.5), RATE, "FLOAT")
    with pytest.raises(augkit.DataError, match=r"a\.wav is no longer the audio"):
        augkit.open_dataset(segments, crop=1)[0]
    shutil.move(segments.parent / "a.wav", segments.parent / "b.wav")
    with pytest.warns(UserWarning, match=r"a\.wav is missing"):
        data = augkit.open_dataset(segments, crop=1)
    np.testing.assert_array_equal(data[:][0], augkit.open_dataset(segments)[:][0])


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timed")
    clock(folder / "a.wav", 4)
    return make(
        folder, "filename,onset,offset,event_label\na.wav,0.8,1.3,x\na.wav,2.5,2.6,y", label_kind="events"
    )


def test_events_and_labels_follow_a_crop(timed):
    data = augkit.open_dataset(timed, crop=1.5)
    for row in list(range(4)) * 20:
        samples, marks = data[row]
        start = spans(samples[None])[0, 0]
        edges = np.clip(np.array([[0.8, 1.3], [2.5, 2.6]]) - start, 0, 1.5)
        heard = edges[:, 1] - edges[:, 0] > 1e-9
        events = data.events(row)
        np.testing.assert_array_equal(marks, heard)
        np.testing.assert_allclose(np.c_[events["onset"], events["offset"]], edges[heard], atol=1e-6)


def test_events_asked_for_first_are_those_of_the_first_access(timed):
    data = augkit.open_dataset(timed, crop=3.5)
    onset = data.events(1)["onset"][0]
    assert 0.8 - spans(data[[1]][0])[0, 0] == pytest.approx(onset)


def test_frame_targets_follow_crops_waveform_steps_and_the_front_end(tmp_path):
    sound = np.random.default_rng(0).normal(0, 1e-4, 4 * RATE)
    sound[12000:18000] += np.sin(np.arange(6000)) / 2
    soundfile.write(tmp_path / "a.wav", sound, RATE, "FLOAT")
    out = make(tmp_path, "filename,onset,offset,event_label\na.wav,1.5,2.25,x", label_kind="events")
    frontend = augkit.Frontend(sample_rate=RATE, n_fft=256, hop_length=160)
    data = augkit.open_dataset(out, crop=2, augment="stretch+pitch+shift", frontend=frontend)
    for _ in range(5):
        features, targets = next(data.segments(None).batches(4, balanced=True))
        loud = features[:, 0].max(axis=1) > features.max() - 12
        assert targets.activity.any() and (loud != targets.activity[..., 0]).sum(axis=1).max() <= 5


def test_a_loader_gets_each_segment_with_its_own_targets(timed):
    segments = augkit.open_dataset(timed).segments(RATE // 2)
    for index, (samples, targets) in zip((1, 5), segments.__getitems__([1, 5]), strict=True):
        np.testing.assert_array_equal(samples, segments[index][0])
        np.testing.assert_array_equal(targets.activity, segments[index][1].activity)
        assert np.flatnonzero(targets.activity.any(axis=0)).tolist() == [index // 5]
