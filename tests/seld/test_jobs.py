"""Whole jobs on sets with event labels: what is stored must match what can be measured in it."""

from collections import Counter

import numpy as np
import pytest

import augkit
from augkit import UsageError
from augkit.seld.geometry import degrees_between, to_vectors
from augkit.seld.symmetries import CAPSULES
from tests import seld_scenes
from tests.sets import class_folders, manifest_of

SMALL = {"sample_rate": 8000, "n_fft": 256, "hop_length": 160, "n_mels": 32, "workers": 1}
MASKS = [f"specaugment:axes={axes},per_channel=true" for axes in ("frequency", "time", "both")]


@pytest.fixture(scope="module")
def foa(tmp_path_factory):
    return seld_scenes.dcase2019(tmp_path_factory.mktemp("foa"))


def expanded(source, out, method, copies=1, split="fold1/train", **options):
    fold = {"fold": 1} if split.startswith("fold") else {}
    bands = {"n_mels": None} if options.get("features") == "stft" else {}
    augkit.expand(source, out, method=method, copies=copies, **SMALL | fold | bands | options)
    return augkit.open_dataset(out, split)


def parent_row(dataset, row):
    return list(dataset.ids).index(dataset.column("parents")[row][0])


def new_rows(dataset):
    return np.flatnonzero(dataset.column("method") != "original")


def bins_of(dataset, label, shrink=1):
    low, high = seld_scenes.BANDS_HZ[dataset.classes[label]]
    hz = np.array(dataset.manifest["band_hz"])
    return (hz > low * shrink) & (hz < high / shrink)


def inside(event):
    return slice(round(event["onset"] * 50) + 2, round(event["offset"] * 50) - 2)


def test_the_papers_expansion_takes_100_training_files_to_700(tmp_path):
    source = seld_scenes.dcase2019(tmp_path / "tau", files_per_split=50, seconds=0.5)
    train = expanded(source, tmp_path / "set", MASKS, copies=2)
    assert len(train) == 700
    assert Counter(Counter(train.column("parents")[new_rows(train), 0]).values()) == {6: 100}
    assert {name[:14] for name in train.column("path")} == {"foa_dev/split3", "foa_dev/split4"}
    for split in ("fold1/val", "fold1/test"):
        assert list(augkit.open_dataset(tmp_path / "set", split).column("method")) == ["original"] * 50
    channels_differ = 0
    for row in new_rows(train)[::10]:
        parent = parent_row(train, row)
        np.testing.assert_array_equal(train.events(row), train.events(parent))
        masked = train[row][0] != train[parent][0]
        assert masked.any(axis=(1, 2)).all()
        channels_differ += (masked != masked[0]).any()
    assert channels_differ > 55


def test_stored_intensity_points_where_the_rotated_labels_say(foa, tmp_path):
    train = expanded(foa, tmp_path, "rotate", copies=15, features="mel-iv")
    assert len({train[row][0].tobytes() for row in range(len(train))}) == 4 * 16
    for row in range(len(train)):
        features, targets = train[row][0], train.frame_targets(row)
        for event in train.events(row):
            y, z, x = features[4:, bins_of(train, event["label"], 1.1), inside(event)].sum(axis=(1, 2))
            wanted = targets.direction[inside(event), event["label"]]
            assert degrees_between(np.array([x, y, z]) / np.linalg.norm([x, y, z]), wanted).max() < 1


def test_stored_phases_of_the_array_point_where_the_rotated_labels_say(tmp_path):
    source = seld_scenes.dcase2019(tmp_path / "tau", files_per_split=1, spatial="mic")
    train = expanded(source, tmp_path / "set", "rotate", copies=7, features="stft")
    assert len({train[row][0].tobytes() for row in range(len(train))}) == 2 * 8
    capsules, hz = to_vectors(*np.transpose(CAPSULES)), np.array(train.manifest["band_hz"])
    for row in range(len(train)):
        for event in train.events(row):
            bins = bins_of(train, event["label"], 1.1)
            phases = train[row][0][4:, bins, inside(event)]
            leads = np.angle(np.exp(1j * (phases[1:] - phases[0])).sum(axis=2)) / hz[bins]
            found = np.linalg.solve(capsules[1:] - capsules[0], leads.mean(axis=1))
            wanted = to_vectors(event["azimuth"], event["elevation"])
            assert degrees_between(found / np.linalg.norm(found), wanted) < 1


@pytest.mark.parametrize("features", ["stft", "mel-iv"])
def test_other_planes_share_a_mask_of_zeros_and_take_no_gain(foa, tmp_path, features):
    train = expanded(foa, tmp_path, [MASKS[2], "rayleigh"], features=features)
    for row in new_rows(train):
        child, parent = train[row][0], train[parent_row(train, row)][0]
        assert (child[:4] != parent[:4]).any()
        masked = (child[4:] != parent[4:]).any(axis=0)
        assert masked.any() == train.column("method")[row].startswith("specaugment")
        assert not child[4:, masked].any()


def assert_events_match_the_sound(dataset, row):
    levels, activity = dataset[row][0][0], dataset.frame_targets(row).activity
    # A frame hears a little beyond its centre, and a cut clicks in every band, so edges prove nothing.
    edges = np.diff(activity, axis=0, prepend=0, append=0).any(axis=1)
    settled = np.convolve(edges, np.ones(7), "same")[:-1] == 0
    for label in map(dataset.classes.index, seld_scenes.BANDS_HZ):
        heard = levels[bins_of(dataset, label, 1.25)].mean(axis=0) > -45
        wanted = activity[:, label] > 0
        assert wanted.any() == heard.any()
        assert np.count_nonzero((heard != wanted) & settled) <= 1


@pytest.mark.parametrize(
    "method",
    ["shift", "speed", "stretch", "mix-shuffle", "specaugment:warp_frames=20,freq_masks=0,time_masks=0"],
)
def test_events_move_with_the_sound(tmp_path, method):
    train = expanded(seld_scenes.desed(tmp_path / "desed"), tmp_path / "set", method, copies=3, split="train")
    moved = 0
    for row in new_rows(train):
        assert_events_match_the_sound(train, row)
        moved += train.events(row)["onset"].tolist() != train.events(parent_row(train, row))["onset"].tolist()
    assert moved > 6


def test_mixing_joins_the_events_of_both_parents(tmp_path):
    train = expanded(seld_scenes.desed(tmp_path / "desed"), tmp_path / "set", "mix-shuffle", split="train")

    def seconds(row):
        return (train.events(row)["offset"] - train.events(row)["onset"]).sum()

    for row in new_rows(train):
        parents = [list(train.ids).index(parent) for parent in train.column("parents")[row]]
        assert seconds(row) == pytest.approx(sum(map(seconds, parents)), abs=0.05)


def test_a_method_that_would_spoil_directions_is_refused_before_any_work(foa, tmp_path):
    with pytest.raises(UsageError, match="cannot keep"):
        expanded(foa, tmp_path / "set", lambda samples, sample_rate: samples[::-1])
    with pytest.raises(UsageError, match="rotate"):
        expanded(foa, tmp_path / "set", "rotate", channels="mean")
    with pytest.raises(UsageError, match="rotate"):
        expanded(foa, tmp_path / "set", "rotate", channels="0,3,1,2")
    assert not (tmp_path / "set/manifest.json").exists()


def test_overlaps_of_one_class_survive_rotation_and_segmenting(tmp_path):
    method = "rotate:turn=90,mirror=false,flip=true"
    train = expanded(seld_scenes.starss(tmp_path / "starss"), tmp_path / "set", method, split="train")
    (row,) = new_rows(train)
    whole = train.frame_targets(row, tracks=2)
    np.testing.assert_allclose(whole.angles[27, :, 0], [[115, -10], [-30, -10]], atol=1e-3)
    segments = train.segments(frames=32, tracks=2)
    for index in np.flatnonzero(segments.rows == row):
        frames = slice(segments.first_frames[index], segments.first_frames[index] + 32)
        features, targets = segments[index]
        np.testing.assert_array_equal(features, train[row][0][..., frames])
        np.testing.assert_allclose(
            targets.direction.sum(axis=1), whole.direction[frames].sum(axis=1), atol=1e-6
        )


def test_events_after_the_end_of_their_audio_are_named(tmp_path):
    class_folders(tmp_path, a=2)
    (tmp_path / "events.csv").write_text("path,label,start,end\na/0.wav,b,100,200\na/1.wav,b,0,0.1\n")
    augkit.extract(tmp_path / "events.csv", tmp_path / "out", label_kind="events")
    assert any(
        "a/0.wav" in notice and "seconds" in notice for notice in manifest_of(tmp_path / "out")["notices"]
    )
