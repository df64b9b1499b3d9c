import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from operator import getitem

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import augkit
from augkit.kernels.storage import round_to_half
from augkit.loader.batching import Epoch
from tests.sets import class_folders, manifest_of, stored_rows


def plain(out, split="train"):
    rows = stored_rows(out, split).values()
    return np.array([row["features"] for row in rows]), np.array([row["label"] for row in rows])


def test_every_way_of_indexing_agrees_with_h5py(built):
    data, (x, y) = augkit.open_dataset(built), plain(built)
    assert list(data.ids) == list(stored_rows(built))
    for index in (7, -1, np.int32(3), [7, 2, 7], slice(3, None, 5), y == 1, np.array([], int)):
        features, labels = data[index]
        np.testing.assert_array_equal(features, x[index], strict=True)
        np.testing.assert_array_equal(labels, y[index], strict=True)
    assert [label for _, label in data.__getitems__([40, 0])] == [y[40], y[0]]
    assert len(list(data)) == len(x)
    for wrong in (len(x), [0, -len(x) - 1], 1.5):
        with pytest.raises(IndexError):
            data[wrong]
    assert f"{len(x)} rows (16 new)" in repr(data)


def test_normalisation_comes_from_training_rows_alone(built):
    train, val = plain(built)[0].astype(float), plain(built, "val")[0]
    for name, shift, scale in (
        ("minmax", train.min(), np.ptp(train)),
        ("standard", train.mean(), train.std()),
    ):
        data = augkit.open_dataset(built, "val", normalize=name)
        np.testing.assert_allclose(data[:][0], (val - shift) / scale, atol=1e-5)
        np.testing.assert_array_equal(data.normalization(val), data[:][0])


def test_class_weights_are_scikit_learns(built):
    from sklearn.utils.class_weight import compute_class_weight

    expected = compute_class_weight("balanced", classes=np.arange(3), y=plain(built)[1])
    np.testing.assert_allclose(augkit.open_dataset(built).class_weights(), expected, rtol=1e-6)


def test_batches_shuffle_by_seed_and_epoch_and_mixup_gives_soft_targets(built):
    data, (x, _) = augkit.open_dataset(built), plain(built)

    def epoch(**options):
        return [np.concatenate(part) for part in zip(*data.batches(16, shuffle=True, **options), strict=True)]

    assert sorted(map(bytes, epoch()[0])) == sorted(map(bytes, x))
    np.testing.assert_array_equal(epoch(epoch=3)[0], epoch(epoch=3)[0])
    assert not np.array_equal(epoch(epoch=3)[0], epoch(epoch=4)[0])
    soft = epoch(mixup=1.0)[1]
    np.testing.assert_allclose(soft.sum(axis=1), np.ones(len(x)), rtol=1e-6)
    assert (soft.max(axis=1) < 0.99).any()


@given(st.integers(1, 200), st.integers(1, 20), st.integers(1, 9))
def test_ranks_share_the_rows_in_equal_numbers_of_batches(rows, size, world):
    ranks = [
        Epoch(batch_size=size, shuffle=True, rank=rank, world_size=world).batches(rows)
        for rank in range(world)
    ]
    assert len(set(map(len, ranks))) == 1
    assert all(1 <= len(batch) <= size for batches in ranks for batch in batches)
    seen = np.concatenate([batch for batches in ranks for batch in batches])
    assert set(seen) == set(range(rows))
    assert len(seen) == rows or size == 1 or rows < world


def test_fresh_mixing_stays_within_the_class(built):
    features, labels = augkit.open_dataset(built, augment="mix-shuffle")[:]
    x, y = plain(built)
    spectra = np.array([x[y == label].mean(axis=(0, 1, 3)) for label in range(3)])
    for label, own in enumerate(spectra.argmax(axis=1)):
        foreign = np.delete(spectra.argmax(axis=1), label)
        means = features[labels == label].mean(axis=(1, 3))
        assert (means[:, own, None] > means[:, foreign] + 5).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda out: augkit.open_dataset(out, "valid"), "Did you mean 'val'"),
        (lambda out: augkit.open_dataset(out, "val", augment="room"), "held-out"),
        (lambda out: augkit.open_dataset(out, "val").batches(4, mixup=0.2), "held-out"),
        (lambda out: augkit.open_dataset(out, augment="speed"), "waveform"),
        (lambda out: augkit.open_dataset(out, normalize="standart"), "Did you mean 'standard'"),
        (lambda out: augkit.open_dataset(out).batches(4, rank=2, world_size=2), "rank is 2"),
        (lambda out: augkit.open_dataset(out, "val").batches(4, balanced=True), "held-out"),
        (lambda out: augkit.open_dataset(out, frontend="whisper"), "--features waveform"),
        (lambda out: augkit.open_dataset(out, crop=0), "crop is 0"),
        (lambda out: augkit.open_dataset(out).set_epoch(-1), "epoch is -1"),
        (lambda out: augkit.open_dataset(out).sampler(0), "examples is 0"),
        (lambda out: augkit.open_dataset(out).column("grup"), "Did you mean 'group'"),
    ],
)
def test_wrong_calls(built, call, message):
    with pytest.raises(augkit.UsageError, match=message):
        call(built)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_half_a_splits_name_is_answered_with_the_whole_ones(tmp_path):
    augkit.extract(class_folders(tmp_path / "in", a=2, b=2), tmp_path / "out", folds=2)
    for half, whole in (("train", "fold1/train, fold2/train"), ("fold2", "fold2/train, fold2/test")):
        with pytest.raises(augkit.UsageError, match=f"one of: {whole}$"):
            augkit.open_dataset(tmp_path / "out", half)


def test_threads_pickling_fork_and_spawn_read_the_same(built):
    data, rows = augkit.open_dataset(built, normalize="standard"), [3, 40, 20]
    expected = data[rows][0]
    with ThreadPoolExecutor(4) as threads:
        results = [*threads.map(data.__getitem__, [rows] * 16), pickle.loads(pickle.dumps(data))[rows]]
    for start in ("fork", "spawn"):
        with multiprocessing.get_context(start).Pool(1) as pool:
            results.append(pool.apply(getitem, (data, rows)))
    for features, _ in results:
        np.testing.assert_array_equal(features, expected)


def test_a_shard_may_be_open_in_h5py_at_the_same_time(built):
    with h5py.File(built / manifest_of(built)["splits"]["train"][0]) as shard:
        np.testing.assert_array_equal(augkit.open_dataset(built)[0][0], shard["features"][0])


def test_a_shard_cut_short_or_deleted_is_named_even_while_it_is_mapped(own_copy):
    data, shard = augkit.open_dataset(own_copy), own_copy / manifest_of(own_copy)["splits"]["train"][-1]
    data[-1]
    os.truncate(shard, 5000)
    with pytest.raises(augkit.DataError, match=f"{shard.name} has 5,000 bytes"):
        data[-1]
    shard.unlink()
    with pytest.raises(augkit.DataError, match=f"{shard.name} is missing"):
        augkit.open_dataset(own_copy)


MANY_SHARDS = """
import os, resource, sys
import numpy as np
import augkit

resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
data, expected, handles = augkit.open_dataset(sys.argv[1]), np.load(sys.argv[2]), []
for epoch in range(3):
    for rows in np.array_split(np.random.default_rng(epoch).permutation(len(data)), 3):
        assert np.array_equal(data[rows][0], expected[rows])
    handles.append(len(os.listdir("/dev/fd")))
assert len(set(handles)) == 1 and "torch" not in sys.modules
"""


def test_three_hundred_shards_under_a_limit_of_64_open_files(tmp_path):
    methods = [f"rayleigh:sigma={1 + number / 1000}" for number in range(300)]
    augkit.expand(
        class_folders(tmp_path / "in", a=2), tmp_path / "out", copies=1, method=methods, dtype="float16"
    )
    assert len(manifest_of(tmp_path / "out")["splits"]["train"]) == 301
    np.save(tmp_path / "expected.npy", plain(tmp_path / "out")[0])
    subprocess.run(
        [sys.executable, "-c", MANY_SHARDS, tmp_path / "out", tmp_path / "expected.npy"], check=True
    )


@given(arrays(np.float32, 50, elements=st.floats(-65000, 65000, width=32)))
def test_rounding_to_float16_is_numpys(values):
    expected, bits = values.astype(np.float16), np.empty(50, np.uint16)
    round_to_half(values, bits)
    np.testing.assert_allclose(bits.view(np.float16), expected, rtol=0, atol=2.0**-14)
    np.testing.assert_array_equal(bits.view(np.float16), values)


@pytest.mark.parametrize("normalize", [None, "standard"])
def test_mixup_of_an_epoch_is_that_of_its_batches(built, normalize):
    data = augkit.open_dataset(built, normalize=normalize)
    data._stored.store._most_maps = 4  # So that a batch is read in several parts.
    rng = np.random.default_rng([0, 0, 0])
    for (x, y), (mixed, soft) in zip(data.batches(9), data.batches(9, mixup=1.0, epoch=0), strict=True):
        expected = augkit.mixup(x, y, 1.0, rng=rng, classes=len(data.classes))
        np.testing.assert_allclose(mixed, expected[0], atol=1e-4)
        np.testing.assert_array_equal(soft, expected[1])


def test_one_long_cell_is_not_paid_for_by_every_row(tmp_path):
    class_folders(tmp_path, a=40)
    notes = ["ü" * 50_000, *["short"] * 38, ""]
    lines = (f"a/{row}.wav,a,{note}\n" for row, note in enumerate(notes))
    (tmp_path / "clips.csv").write_text("path,label,note\n" + "".join(lines), encoding="utf-8")
    augkit.extract(tmp_path / "clips.csv", tmp_path / "out")
    data = augkit.open_dataset(tmp_path / "out")
    assert dict(zip(data.ids, data.column("note"), strict=True)) == {
        f"a/{row}.wav": note for row, note in enumerate(notes)
    }
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.h5")) < 400_000


def test_closing_ends_threads_and_lets_go_of_the_files(own_copy):
    threads, psutil = threading.active_count(), pytest.importorskip("psutil")
    with augkit.open_dataset(own_copy, augment="rayleigh") as data:
        epoch = data.batches(4, threads=2)
        next(epoch)
        assert threading.active_count() > threads
        assert any(str(own_copy) in file.path for file in psutil.Process().open_files())
    assert threading.active_count() == threads
    assert not any(str(own_copy) in file.path for file in psutil.Process().open_files())
    for use in (lambda: data[0], lambda: data.batches(4), lambda: next(epoch)):
        with pytest.raises(augkit.UsageError, match="is closed"):
            use()
    data.close()


@pytest.mark.parametrize("threads", [0, 2])
def test_closing_while_another_thread_waits_for_a_batch(waves, threads):
    making, may_end = threading.Event(), threading.Event()
    may_end.set()
    data = augkit.open_dataset(waves, frontend=lambda y: (making.set(), may_end.wait(), y)[2])
    making.clear(), may_end.clear()
    with ThreadPoolExecutor(1) as pool:
        epoch = pool.submit(list, data.batches(1, threads=threads))
        making.wait()
        threading.Timer(0.05, may_end.set).start()
        data.close()
        with pytest.raises(augkit.UsageError, match="is closed"):
            epoch.result()
