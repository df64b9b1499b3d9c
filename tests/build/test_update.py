import json
import os
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile

import augkit
from tests.miniatures import write_clip, write_text
from tests.sets import (
    Decoded,
    assert_among,
    assert_same_rows,
    class_counts,
    class_folders,
    manifest_of,
    new_rows,
    run,
    snapshot,
    stored_rows,
)
from tests.store.format_1.make import FEATURES, SETS, write_sources


def sides(out):
    """The splits of each real row, by id."""
    found = {}
    for split in manifest_of(out)["splits"]:
        for name, row in stored_rows(out, split).items():
            if row["method"] == "original":
                found.setdefault(name, set()).add(split)
    return found


def write_table(folder, clips):
    lines = [f"{name},{label},{group}" for name, (label, group) in clips.items()]
    return write_text(folder / "clips.csv", "\n".join(["path,label,group", *lines]))


def test_an_update_keeps_splits_window_and_classes_and_decodes_only_what_is_new(tmp_path):
    source, out = class_folders(tmp_path / "in", b=12, c=8, d=6), tmp_path / "out"
    options = {"target": 20, "val_fraction": 0.25, "method": "rayleigh+freq-mixstyle"}
    augkit.balance(source, out, **options)
    before, untouched = sides(out), {name: row for name, row in new_rows(out).items() if row["class"] == "d"}
    class_folders(source, a=4)
    write_clip(source / "b/long.wav", seconds=0.75)
    write_clip(source / "c/1.wav", hz=2000)
    moved = next(name for name in before if before[name] == {"val"} and name.startswith("b/"))
    (source / moved).rename(source / "c/was-b.wav")
    with pytest.raises(augkit.UsageError, match=r"new files: a/0\.wav.*--update"):
        augkit.balance(source, out, **options)

    summary = augkit.balance(out=out, update=True, progress=(decoded := Decoded()))
    after = sides(out)
    assert decoded.rows == 4 + 3 + 1 + 1  # The file that was renamed too.
    assert all(after[name] == before[name] for name in before.keys() - {moved})
    assert after["c/was-b.wav"] == {"val"} and sum(after[f"a/{n}.wav"] == {"val"} for n in range(4)) == 1
    assert (summary.classes, summary.duration) == (["b", "c", "d", "a"], 0.25)
    assert class_counts(out) == dict.fromkeys("abcd", 20)
    partnered = {name: row for name, row in untouched.items() if row["parents"][1] != "c/1.wav"}
    assert_among(partnered, new_rows(out))
    assert "Added: 6 files" in str(summary) and "Changed: 1 file (c/1.wav)" in str(summary)
    assert "New classes: 1 class (a)" in str(summary) and augkit.verify(out)

    stamps = snapshot(out)
    assert augkit.balance(out=out, update=True).state == "unchanged"
    assert augkit.balance(source, out, **options).state == "unchanged" and snapshot(out) == stamps


@pytest.mark.parametrize(
    ("seed", "options"), [(0, {"val_fraction": 0.3}), (1, {"folds": 3}), (2, {"val_fraction": 0.3, "cap": 6})]
)
def test_no_run_of_changes_moves_an_old_clip_or_leaks_a_group(seed, options, tmp_path):
    rng, out, numbers = np.random.default_rng(seed), tmp_path / "out", iter(range(1000))
    clips, removed, held_out = {}, {}, {}

    def add(groups):
        name = write_clip(tmp_path / f"{next(numbers)}.wav", 0.05).name
        clips[name] = rng.choice(list("abc")), f"g{rng.integers(groups)}"
        return name

    for _ in range(30):
        add(12)
    for step in range(8):
        augkit.balance(write_table(tmp_path, clips), out, target=6, method="copy", update=True, **options)
        now = sides(out)
        for name, splits in now.items():
            own = {split for split in splits if not split.endswith("train")}
            assert held_out.setdefault(name, own) == own, (step, name)
        if "cap" not in options:  # Only a clip that ties two sides may be absent, and it is named.
            named = " ".join(notice for notice in manifest_of(out)["notices"] if " tie " in notice)
            assert all(f" {name}" in named for name in clips.keys() - now.keys())
        for key in (lambda name: clips[name][1], lambda name: (tmp_path / name).read_bytes()):
            where = {}
            assert all(where.setdefault(key(name), held_out[name]) == held_out[name] for name in now)
        for change in rng.choice(["add", "remove", "relabel", "restore", "copy", "regroup"], 5):
            name = rng.choice(sorted(clips))
            if change == "add":
                add(16)
            elif change == "remove":
                removed[name] = clips.pop(name)
            elif change == "relabel":
                clips[name] = rng.choice(list("abcd")), clips[name][1]
            elif change == "regroup":
                clips[name] = clips[name][0], f"g{rng.integers(16)}"
            elif change == "restore" and removed:
                clips.update([removed.popitem()])
            elif change == "copy":
                copy = shutil.copy(tmp_path / name, tmp_path / f"copy{next(numbers)}.wav")
                clips[copy.name] = clips[name][0], f"g{rng.integers(16)}"
    assert augkit.verify(out)


def test_a_new_clip_that_ties_two_sides_is_named_and_left_out(tmp_path):
    clips = {write_clip(tmp_path / f"{n}.wav").name: ("ab"[n % 2], f"g{n // 2}") for n in range(12)}
    out = tmp_path / "out"
    augkit.balance(write_table(tmp_path, clips), out, target=8, val_fraction=0.3, method="copy")
    before = sides(out)
    trains, validates = (next(name for name in before if before[name] == {side}) for side in ("train", "val"))
    shutil.copy(tmp_path / validates, tmp_path / "bridge.wav")
    write_table(tmp_path, clips | {"bridge.wav": clips[trains]})
    assert "bridge.wav" in run("balance", "-o", out, "--update").stderr
    assert sides(out) == before


def test_a_clip_moved_to_another_class_keeps_its_split_without_being_decoded(tmp_path):
    source, out = class_folders(tmp_path / "in", a=8, b=4), tmp_path / "out"
    augkit.extract(source, out, folds=4)
    before = sides(out)
    (source / "a/7.wav").rename(source / "b/7.wav")
    summary = augkit.extract(source, out, update=True, progress=(decoded := Decoded()))
    assert (decoded.rows, summary.changes["moved"]) == (0, ["b/7.wav"])
    assert summary.notices == []  # Every clip trains in some fold, but none has moved.
    assert sides(out) == {name.replace("a/7", "b/7"): splits for name, splits in before.items()}


def test_shards_that_nothing_has_changed_are_kept(tmp_path):
    source, out = class_folders(tmp_path / "in", seconds=2, a=4, b=4, c=4), tmp_path / "out"
    augkit.balance(source, out, target=40, method="gain")
    files = {file.stat().st_ino: file.name for file in out.rglob("*.h5")}
    write_clip(source / "c/new.wav", 2)
    augkit.balance(source, out, update=True)
    kept = [files.get(file.stat().st_ino, "") for file in out.rglob("*.h5")]
    assert {name.partition("-")[0] for name in kept} == {"", "originals", "new"}
    augkit.balance(source, tmp_path / "fresh", target=40, method="gain")
    assert_same_rows(out, tmp_path / "fresh")
    assert augkit.verify(out)


@pytest.mark.parametrize(("job", "quota"), [(augkit.balance, {"target": 30}), (augkit.expand, {"copies": 2})])
def test_new_rows_of_untouched_classes_keep_their_partners(job, quota, tmp_path):
    source, out = class_folders(tmp_path / "in", a=5, b=7, c=6), tmp_path / "out"
    job(source, out, method=["mix-shuffle+freq-mixstyle", "rayleigh"], **quota)
    untouched = {name: row for name, row in new_rows(out).items() if row["class"] != "c"}
    class_folders(tmp_path / "more", c=3)
    for file in (tmp_path / "more/c").iterdir():
        file.rename(source / f"c/more-{file.name}")
    job(source, out, update=True)
    assert len(untouched) == 48 and augkit.verify(out)
    assert_among(untouched, new_rows(out))


def test_an_interrupted_update_leaves_the_old_set_whole_and_resumes(tmp_path):
    source, out = class_folders(tmp_path / "in", a=6, b=4), tmp_path / "out"
    augkit.balance(source, out, target=9, folds=2, method="rayleigh")
    old = manifest_of(out)
    class_folders(source, c=4)

    def interrupt(stage, done, total):
        if stage == "Making new rows" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        augkit.balance(source, out, update=True, progress=interrupt)
    assert manifest_of(out) == old and augkit.verify(out)
    augkit.balance(source, out, update=True, progress=(decoded := Decoded()))
    assert decoded.rows == 0 and class_counts(out, "fold1/train") == dict.fromkeys("abc", 9)
    assert len(list(out.glob("shards-*"))) == 1 and augkit.verify(out)


def test_an_updated_set_that_lost_its_shards_gets_the_same_splits_back(tmp_path):
    source, out = class_folders(tmp_path / "in", a=6, b=6), tmp_path / "out"
    augkit.extract(source, out, folds=3)
    class_folders(source, c=6)
    augkit.extract(source, out, update=True)
    before = sides(out)
    for shard in out.rglob("*.h5"):
        shard.unlink()
    with pytest.raises(augkit.DataError, match=r"or run the command that made the set again$"):
        augkit.open_dataset(out, "fold1/train")
    augkit.extract(source, out, folds=3)
    assert sides(out) == before


def test_an_update_remembers_where_the_source_has_moved(tmp_path):
    augkit.extract(class_folders(tmp_path / "in", a=2), out := tmp_path / "out")
    moved = (tmp_path / "in").rename(tmp_path / "moved")
    augkit.extract(moved, out, update=True, progress=(decoded := Decoded()))
    write_clip(moved / "a/new.wav")
    write_text(moved / "a/damaged.wav", "RIFF")
    summary = augkit.extract(out=out, update=True, skip_bad=True)
    assert (decoded.rows, summary.changes["added"]) == (0, ["a/new.wav"])


@pytest.mark.parametrize(
    "option", [{"seed": 1}, {"folds": 3}, {"n_mels": 20}, {"duration": 1}, {"overwrite": True}]
)
def test_options_that_an_update_cannot_honour_are_refused(option, own_copy):
    with pytest.raises(augkit.UsageError, match="--" + next(iter(option)).replace("_", "-")):
        augkit.balance(out=own_copy, update=True, **option)


def test_an_update_with_another_command_must_say_how_many_rows_to_make(tmp_path):
    augkit.expand(class_folders(tmp_path / "in", a=2), out := tmp_path / "out", copies=1, method="copy")
    for job in (augkit.balance, augkit.extract):
        with pytest.raises(augkit.UsageError, match="augkit expand --update"):
            job(out=out, update=True)
    assert augkit.balance(out=out, update=True, target=3).counts["train"]["new"] == 1


def test_an_update_finds_a_relative_audio_root_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(class_folders(tmp_path / "work/audio", a=2).parent)
    table = write_text(tmp_path / "clips.csv", "path,label\na/0.wav,x\na/1.wav,y")
    augkit.balance(table, tmp_path / "out", target=2, audio_root="audio", method="copy")
    monkeypatch.chdir(tmp_path)
    assert augkit.balance(out="out", update=True, target=3).counts["train"]["new"] == 4


def test_a_split_that_the_first_release_made_without_groups_stays_whole(tmp_path):
    def add(takes):
        for digit, speaker, take in product("01", ("ann", "bob", "cem", "dee"), takes):
            write_clip(tmp_path / f"in/{digit}/{digit}_{speaker}_{take}.wav", 0.05)

    add(range(5))
    augkit.extract(tmp_path / "in", out := tmp_path / "out", val_fraction=0.3, group_column="none")
    manifest, before = manifest_of(out), sides(out)
    del manifest["source"]["groups_from"]
    manifest["command"].remove("--group-column")
    (out / "manifest.json").write_text(json.dumps(manifest))
    for take in (5, 6):
        add([take])
        assert "one group can be on both sides" in augkit.extract(out=out, update=True).notices[0]
        assert before.items() <= sides(out).items() and len(sides(out)) == 8 * (take + 1)
    assert augkit.verify(out)


@pytest.mark.parametrize("split", [{"val_fraction": 0.3}, {"folds": 3, "val_fraction": 0.3}])
def test_overwrite_counts_the_held_out_clips_that_it_moves_into_training(split, tmp_path):
    source, out = class_folders(tmp_path / "in", a=12, b=12), tmp_path / "out"
    augkit.extract(source, out, **split)
    before = sides(out)
    assert augkit.extract(source, out, **split, n_mels=20, overwrite=True).notices == []
    notices = augkit.extract(source, out, **split, seed=1, overwrite=True).notices
    moved = sum(any(own.endswith("train") for own in now - before[name]) for name, now in sides(out).items())
    assert moved > 1 and any(f"moves {moved} held-out clips into training" in notice for notice in notices)


@pytest.mark.parametrize("kind", SETS)
def test_a_set_of_the_first_release_is_updated(kind, tmp_path):
    sources, old = write_sources(tmp_path / "in"), Path(__file__).parents[1] / "store/format_1" / kind
    out, (command, source, _) = shutil.copytree(old, tmp_path / "out"), SETS[kind]
    # Give the audio the times that the set recorded, as on the machine that made it.
    record = next(out.glob("shards-*/inputs.txt"))
    for name, state, _ in (line.split("\t") for line in record.read_text().splitlines()):
        os.utime(sources / kind / name.strip('"'), ns=(int(state.split()[1]),) * 2)
    record.touch()
    if kind == "class":
        noise = np.random.default_rng(0).normal(0, 0.1, FEATURES["sample_rate"] // 2)
        soundfile.write(sources / "class/dog/new.wav", noise, FEATURES["sample_rate"])
    getattr(augkit, command)(sources / source, out, update=True, progress=(decoded := Decoded()))
    assert decoded.rows == (kind == "class") and sides(old).items() <= sides(out).items()
    for split in manifest_of(old)["splits"]:
        rows = stored_rows(old, split).items()
        same = {name: row for name, row in rows if row["class"] != "dog" or not row["parents"]}
        assert_among(same, stored_rows(out, split), tolerance=1e-3)
    assert augkit.verify(out)


def test_a_new_copy_of_a_held_out_recording_is_held_out_too(tmp_path):
    source, out, rng = tmp_path / "in", tmp_path / "out", np.random.default_rng(0)
    (source / "a").mkdir(parents=True)
    for number in range(8):  # Melodies, which have something to be recognised by.
        pitches = np.repeat(rng.uniform(200, 3000, (2, 24)), 2000, axis=1)
        melody = np.sin(2 * np.pi * np.cumsum(pitches, axis=1) / 16000).sum(axis=0) * np.tile(
            np.hanning(2000), 24
        )
        soundfile.write(source / f"a/{number}.wav", 0.2 * melody + rng.normal(0, 0.01, 48000), 16000)
    augkit.extract(source, out, folds=4)
    for number in range(8):
        samples = soundfile.read(source / f"a/{number}.wav")[0]
        soundfile.write(source / f"a/{number + 10}.flac", samples[3000:] / 2, 16000)
    augkit.extract(source, out, update=True)
    after = sides(out)
    assert all(after[f"a/{number + 10}.flac"] == after[f"a/{number}.wav"] for number in range(8))


def test_splits_that_came_from_another_set_are_not_lost_to_an_update_from_audio(built, tmp_path):
    augkit.extract(built, tmp_path)
    with pytest.raises(augkit.UsageError, match="does not give val"):
        augkit.extract(built.with_name("in"), tmp_path, update=True)


def test_clips_keep_their_split_when_the_rows_of_a_parquet_file_shift(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

    def held_out_after(numbers):
        audio = [
            {"bytes": write_clip(tmp_path / f"{n}.wav", 0.05).read_bytes(), "path": None} for n in numbers
        ]
        columns = {"label": ["ab"[n % 2] for n in numbers], "speaker": [f"s{n // 5}" for n in numbers]}
        parquet.write_table(pyarrow.table({"audio": audio, **columns}), tmp_path / "data.parquet")
        augkit.extract(tmp_path / "data.parquet", tmp_path / "out", val_fraction=0.4, update=True)
        assert manifest_of(tmp_path / "out")["real_rows"] == len(numbers)
        return {row["row_hash"] for row in stored_rows(tmp_path / "out", "val").values()}

    before, after = held_out_after(range(100)), held_out_after([200, 201, 202, *range(100)])
    assert before <= after and len(after - before) in (0, 3)
