import os
import shlex
import shutil

import h5py
import librosa
import numpy as np
import pytest
import soundfile

import augkit
from tests.miniatures import write_clip, write_text
from tests.sets import (
    assert_among,
    assert_same_rows,
    class_counts,
    class_folders,
    manifest_of,
    new_rows,
    run,
    stored_rows,
)


def librosa_log_mel(y):
    power = librosa.feature.melspectrogram(
        y=y, sr=16000, n_fft=1024, hop_length=320, n_mels=40, pad_mode="constant"
    )
    return 10 * np.log10(np.maximum(power, 1e-10))


def test_real_rows_are_librosas_and_new_rows_are_their_parents_times_the_stored_gain(tmp_path):
    source, out = class_folders(tmp_path / "in", channels=2, dog=5, müde=2), tmp_path / "out"
    summary = augkit.balance(source, out, target=12, method="rayleigh")
    assert class_counts(out) == {"dog": 12, "müde": 12}
    assert summary.counts["train"]["classes"]["new"] == [7, 10]
    rows = stored_rows(out)
    for name in ("dog/3.wav", "müde/0.wav"):
        expected = librosa_log_mel(soundfile.read(source / name, dtype="float32")[0].T)
        np.testing.assert_allclose(rows[name]["features"], expected, atol=0.01)
    with h5py.File(out / manifest_of(out)["splits"]["train"][-1]) as shard:
        for name, gain in zip(shard["id"].asstr()[:], shard["draws/0/gain_db"][:], strict=True):
            parent = rows[rows[name]["parents"][0]]
            np.testing.assert_allclose(
                rows[name]["features"], parent["features"] + gain[..., None], atol=1e-4
            )


def test_the_main_command_on_lopsided_real_audio(real_data, tmp_path):
    for number, folder in enumerate(
        sorted(path for path in (real_data / "esc10").iterdir() if path.is_dir())[:3]
    ):
        (tmp_path / folder.name).mkdir()
        for file in sorted(folder.glob("*.ogg"))[: 12 >> number]:
            shutil.copy(file, tmp_path / folder.name)
    run("balance", "--target", 4800, "--method", "rayleigh", "--n-mels", 8, "--workers", 2, cwd=tmp_path)
    run("balance", "-o", "single", "-m", "rayleigh", "--n-mels", 8, "--workers", 1, cwd=tmp_path)
    assert list(class_counts(tmp_path / "augkit-out").values()) == [4800] * 3
    assert manifest_of(tmp_path / "augkit-out")["shards"] == manifest_of(tmp_path / "single")["shards"]


@pytest.mark.parametrize("method", ["rayleigh", "specaugment", "noise"])
def test_one_clip_gives_distinct_rows_whatever_the_workers(method, tmp_path):
    source = class_folders(tmp_path / "in", seconds=4, a=1)
    for workers in (1, 4):
        augkit.balance(source, tmp_path / str(workers), target=65, method=method, workers=workers)
    assert len({row["features"].tobytes() for row in new_rows(tmp_path / "1").values()}) == 64
    assert_same_rows(tmp_path / "1", tmp_path / "4")


def test_rows_survive_a_shuffled_table_a_move_and_another_hash_seed(tmp_path):
    class_folders(tmp_path / "here", a=7, b=4)
    lines = [f"{name}/{index}.wav,{name}" for name, count in (("a", 7), ("b", 4)) for index in range(count)]
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    for seed, (place, listed) in enumerate((("here", lines), ("there", lines[::-1]))):
        table = write_text(tmp_path / place / "clips.csv", "\n".join(["path,label", *listed]))
        options = "--target", 12, "--folds", 2, "-m", "mix-shuffle", "-m", "freq-mixstyle"
        run(
            "balance",
            table,
            "-o",
            tmp_path / f"out{seed}",
            *options,
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
        )
    assert_same_rows(tmp_path / "out0", (tmp_path / "out1").rename(tmp_path / "moved"))
    assert augkit.verify(tmp_path / "moved")


def test_a_higher_target_keeps_the_earlier_rows_and_another_seed_does_not(tmp_path):
    source = class_folders(tmp_path / "in", a=3, b=2)
    for out, target, seed in (("low", 9, 0), ("high", 20, 0), ("other", 9, 1)):
        augkit.balance(source, tmp_path / out, target=target, seed=seed, method=["rayleigh", "gain"])
    assert_among(stored_rows(tmp_path / "low"), stored_rows(tmp_path / "high"))
    low, other = new_rows(tmp_path / "low"), new_rows(tmp_path / "other")
    assert not any(np.array_equal(row["features"], other[name]["features"]) for name, row in low.items())


@pytest.mark.parametrize(
    "method", ["mix-shuffle", "mix-shuffle:mode=splice", "freq-mixstyle", "background", "impulse-response"]
)
def test_a_tone_in_held_out_clips_reaches_no_training_row(method, tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    for index in range(8):
        write_clip(source / "train" / "ab"[index % 2] / f"{index}.wav", hz=300)
        write_clip(source / "test" / "ab"[index % 2] / f"t{index}.wav", hz=5000)
    if method in ("background", "impulse-response"):
        method += f":folder={shutil.copytree(source, tmp_path / 'copy')}"
    augkit.balance(source, out, target=40, method=method)

    def prominence(row):
        levels, band = row["features"][0].mean(axis=1), np.searchsorted(manifest_of(out)["band_hz"], 5000)
        return levels[band - 1 : band + 1].max() - np.median(levels[band - 6 : band + 5])

    assert min(map(prominence, stored_rows(out, "test").values())) > 15
    assert max(map(prominence, stored_rows(out).values())) < 8
    assert not new_rows(out, "test")


def test_windows_of_one_file_and_copies_of_it_stay_on_one_side(tmp_path):
    source = class_folders(tmp_path / "in", seconds=3, a=4, b=4)
    for name in ("a/0", "a/1", "b/2"):
        shutil.copy(source / f"{name}.wav", source / f"{name}-copy.wav")
    augkit.balance(source, tmp_path / "out", target=40, duration=0.5, folds=3, val_fraction=0.25)
    for fold in (1, 2, 3):
        splits = [stored_rows(tmp_path / "out", f"fold{fold}/{role}") for role in ("train", "val", "test")]
        files = [{row["path"].replace("-copy", "") for row in rows.values()} for rows in splits]
        assert sum(map(len, files)) == len(set.union(*files)) == 8
    manifest = manifest_of(tmp_path / "out")
    assert sum(entry["rows"] for entry in manifest["shards"].values() if entry["method"] == "original") == 66
    assert {file.name for file in (tmp_path / "out").rglob("*.h5")} == {
        name.split("/")[1] for name in manifest["shards"]
    }
    assert augkit.verify(tmp_path / "out")


def test_a_leak_in_given_splits_is_reported_and_kept(tmp_path):
    source = class_folders(tmp_path / "in" / "train", a=2, b=2).parent
    shutil.copy(source / "train/a/1.wav", write_clip(source / "test/a/again.wav"))
    assert (
        "train/a/1.wav and test/a/again.wav"
        in run("balance", source, "-o", tmp_path / "out", "--target", 3).stderr
    )
    assert "leakage" in run("verify", tmp_path / "out").stdout


@pytest.mark.parametrize(
    ("lengths", "duration"),
    [([1, 2, 3], 3), ([0.5] * 30 + [4], 0.5), ([31, 40], 10), ([0.5] * 30 + [0.9], 0.9)],
)
def test_the_default_window(lengths, duration, tmp_path):
    for index, seconds in enumerate(lengths):
        write_clip(tmp_path / "a" / f"{index}.wav", seconds, sample_rate=4000)
    assert augkit.balance(tmp_path, tmp_path / "out", dry_run=True).duration == duration
    assert not (tmp_path / "out").exists()


def test_padding_tiles_and_slivers_and_the_dry_run_foresees_them(tmp_path):
    for name, seconds in (("short/0", 0.2), ("long/0", 2.5), ("long/1", 2.04)):
        write_clip(tmp_path / "in" / f"{name}.wav", seconds)
    planned, made = (
        augkit.balance(
            tmp_path / "in", tmp_path / "out", target=8, duration=1, method="rayleigh", dry_run=dry
        )
        for dry in (True, False)
    )
    assert planned.counts == made.counts
    assert planned.bytes == pytest.approx(made.bytes, rel=0.2)
    assert made.slivers == {"count": 1, "seconds": pytest.approx(0.04)}
    assert "80% of short" in made.notices[0] and "--padding repeat" in made.notices[0]
    rows = stored_rows(tmp_path / "out")
    assert [rows[f"long/0.wav#w{window}"]["start"] for window in range(3)] == [0, 1, 1.5]
    for row in (row for row in rows.values() if row["class"] == "short"):
        assert row["valid_frames"] == 12
        assert (row["features"][..., 12:] == -100).all() and (row["features"][..., :11] > -100).all()
    augkit.balance(
        tmp_path / "in", tmp_path / "repeated", target=8, duration=1, padding="repeat", method="gain"
    )
    assert all((row["features"] > -100).all() for row in stored_rows(tmp_path / "repeated").values())


def test_choices_of_channels(tmp_path):
    source = class_folders(tmp_path / "in", channels=2, a=2)
    stereo = soundfile.read(source / "a/0.wav", dtype="float32")[0].T
    for choice, name, expected in (
        ("mean", "a/0.wav", stereo.mean(axis=0, keepdims=True)),
        ("split", "a/0.wav#c1", stereo[1:]),
        ("1,0", "a/0.wav", stereo[::-1]),
    ):
        method = augkit.as_method(lambda samples, rate: samples, name="same")
        augkit.expand(source, tmp_path / choice, copies=1, channels=choice, method=method)
        rows = stored_rows(tmp_path / choice)
        for row in (rows[name], rows[f"new:train:{name}:0"]):
            np.testing.assert_allclose(row["features"], librosa_log_mel(expected), atol=0.01)
    write_clip(source / "a" / "mono.wav")
    assert "mono and stereo" in augkit.extract(source, tmp_path / "mixed").notices[0]
    write_clip(source / "a" / "four.wav", channels=4)
    with pytest.raises(
        augkit.DataError, match=r"four\.wav: has 4 channels but the other 3 files have 1 or 2"
    ):
        augkit.extract(source, tmp_path / "refused")


def test_all_damaged_files_are_named_at_once_and_can_be_skipped(tmp_path):
    source, out = class_folders(tmp_path / "in", a=3, b=3), tmp_path / "out"
    (source / "a" / "empty.wav").touch()
    (source / "b" / "unknown.xyz").write_bytes(b"neither audio nor a sidecar" * 50)
    late_nan = np.append(np.full(200_000, 0.1), np.nan)
    soundfile.write(source / "a" / "1-nan.wav", late_nan, 16000, subtype="FLOAT")
    arguments = "balance", source, "-o", out, "--target", 5, "--duration", 0.25
    error = run(*arguments, status=1).stderr.partition("Error:")[2]
    assert all(name in error for name in ("a/empty.wav", "b/unknown.xyz", "a/1-nan.wav", "--skip-bad"))
    assert not (out / "manifest.json").exists()
    run(*arguments, "--skip-bad")
    assert [entry["path"] for entry in manifest_of(out)["skipped"]] == [
        "a/1-nan.wav",
        "a/empty.wav",
        "b/unknown.xyz",
    ]
    augkit.balance(class_folders(tmp_path / "clean", a=3, b=3), tmp_path / "expected", target=5)
    assert class_counts(out) == {"a": 5, "b": 5}
    assert augkit.verify(out)


def test_a_run_stopped_by_a_damaged_file_goes_through_once_that_is_removed(tmp_path):
    source = class_folders(tmp_path / "in", a=2)
    (source / "a" / "empty.wav").touch()
    with pytest.raises(augkit.DataError, match="empty"):
        augkit.balance(source, tmp_path / "out", target=3)
    (source / "a" / "empty.wav").unlink()
    assert augkit.balance(source, tmp_path / "out", target=3).state == "written"
    assert len(list((tmp_path / "out").glob("shards-*"))) == 1


def test_tiny_classes_and_silence_under_mix_shuffle(tmp_path):
    source = class_folders(tmp_path / "in", one=1, two=2)
    (source / "none").mkdir()
    soundfile.write(source / "two" / "0.wav", np.zeros(4000), 16000)
    summary = augkit.balance(source, tmp_path / "out", target=6, method="mix-shuffle")
    notices = "\n".join(summary.notices)
    assert "no rows of none" in notices and "only one audible training row of one" in notices
    assert "1 of 3 real rows are silent" in notices and "remain uneven" in str(summary)
    assert all(np.isfinite(row["features"]).all() for row in stored_rows(tmp_path / "out").values())


def test_float16_is_the_rounded_float32_at_half_the_size(tmp_path):
    source = class_folders(tmp_path / "in", seconds=10, a=4)
    sizes = [
        augkit.balance(source, tmp_path / kind, target=20, dtype=kind).bytes
        for kind in ("float32", "float16")
    ]
    assert sizes[1] / sizes[0] == pytest.approx(0.5, abs=0.02)
    half = stored_rows(tmp_path / "float16")
    for name, row in stored_rows(tmp_path / "float32").items():
        np.testing.assert_allclose(half[name]["features"], row["features"], atol=0.07)
    assert half["a/0.wav"]["features"].dtype == np.float16


def test_multi_label_rows_are_multi_hot_and_mixing_joins_their_labels(tmp_path):
    class_folders(tmp_path, x=5)
    labels = ["rare,common", "rare,other", "common", "common", "other,common"]
    lines = [f'x/{index}.wav,"{names}"' for index, names in enumerate(labels)]
    table = write_text(tmp_path / "clips.csv", "\n".join(["path,labels", *lines]))
    summary = augkit.balance(table, tmp_path / "out", target=6, method="mix-shuffle")
    rows = stored_rows(tmp_path / "out")
    assert rows["x/0.wav"]["targets"].tolist() == [1, 0, 1]
    for row in new_rows(tmp_path / "out").values():
        assert (
            row["targets"] == rows[row["parents"][0]]["targets"] | rows[row["parents"][1]]["targets"]
        ).all()
    assert any("overshoot" in notice for notice in summary.notices)
    assert augkit.verify(tmp_path / "out")


def test_extract_like_a_set_takes_its_features_and_class_order(tmp_path):
    augkit.balance(class_folders(tmp_path / "in", a=1, b=1), tmp_path / "set", target=2, n_mels=24)
    other = class_folders(tmp_path / "other", seconds=0.1, channels=2, b=2)
    summary = augkit.extract(other, tmp_path / "out", like=tmp_path / "set")
    assert summary.shape == manifest_of(tmp_path / "set")["shape"]
    assert augkit.open_dataset(tmp_path / "out").labels.tolist() == [1, 1]
    augkit.extract(other / "b", tmp_path / "unlabelled")
    assert augkit.open_dataset(tmp_path / "unlabelled").labels.tolist() == [-1, -1]


def test_a_set_that_cannot_fit_is_shown_and_refused_before_writing(tmp_path):
    source = class_folders(tmp_path / "in", a=1)
    done = run("balance", source, "-o", tmp_path / "out", "--target", 3_000_000, "--duration", 3600, status=1)
    assert "up to 2,999,999 from one source; about 86.4 TB" in done.stderr and "free" in done.stderr
    assert not (tmp_path / "out").exists()


def test_the_default_policy_is_stored_and_its_text_gives_the_same_rows(tmp_path):
    source = class_folders(tmp_path / "in", a=8, b=4)
    summary = augkit.balance(source, tmp_path / "auto", target=12, val_fraction=0.25)
    chosen = manifest_of(tmp_path / "auto")["auto"]["train"]
    assert shlex.split(str(summary).partition("auto is: ")[2].splitlines()[0]) == [
        "--method",
        chosen["policy"],
    ]
    assert all(reason in str(summary) for reason in chosen["reasons"])
    augkit.balance(source, tmp_path / "typed", target=12, val_fraction=0.25, method=chosen["policy"])
    assert_same_rows(tmp_path / "auto", tmp_path / "typed")
    class_folders(source, c=4)
    assert augkit.balance(source, tmp_path / "auto", update=True).auto == summary.auto


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_waveform_rows_are_the_samples_and_serve_as_a_source_without_their_audio(dtype, tmp_path):
    source, out = class_folders(tmp_path / "in", a=4, b=2), tmp_path / "out"
    soundfile.write(source / "b/loud.wav", np.sin(np.arange(4000)) * 2, 16000, "FLOAT")
    options = {"target": 5, "features": "waveform", "dtype": dtype}
    augkit.balance(source, out, **options)
    notices = augkit.balance(source, out, **options, folds=2, overwrite=True).notices
    assert any("turned down" in notice for notice in notices) == (dtype == "int16")
    rows = stored_rows(out, "fold1/train") | stored_rows(out, "fold1/test")
    for name in ("a/0.wav", "b/loud.wav"):
        scale = 2**15 * rows[name]["peak_gain"] if dtype == "int16" else 1
        np.testing.assert_allclose(
            rows[name]["features"][0] / scale, soundfile.read(source / name)[0], atol=1e-4
        )
    shutil.rmtree(source)
    augkit.balance(out, tmp_path / "second", target=6, method="gain+rayleigh")
    assert manifest_of(tmp_path / "second")["format_version"] == 2 and augkit.verify(tmp_path / "second")
