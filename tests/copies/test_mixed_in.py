import shutil

import numpy as np

import augkit
from augkit.augmentation.policy import as_policy
from augkit.store.manifest import read_manifest
from augkit.store.mixed_in import barred_files, without_held_out
from augkit.store.originals import read_originals
from benchmarks.copies import plant
from tests.copies.test_copies import RATE, scene, write


def test_held_out_audio_is_found_in_a_noise_folder_by_its_bytes_or_its_sound(tmp_path):
    clips = write(tmp_path / "clips", **{f"{n}": scene(n) for n in range(4)}, **{"4": np.zeros(RATE)})
    inside = np.concatenate([scene(7, 8.77), scene(1) / 2, scene(8, 12)])
    noise = write(tmp_path / "noise", other=scene(9), long=inside, trained_on=scene(3))
    plant(clips / "0.wav", noise / "lossy", "all", np.random.default_rng(0)).rename(noise / "lossy.audio")
    shutil.copy(clips / "4.wav", noise / "silent.wav")
    augkit.extract(clips, tmp_path / "set", workers=1)
    originals, _ = read_originals(tmp_path / "set", read_manifest(tmp_path / "set"))
    table, splits = originals.table, {}
    for fold, names in (("fold1", ["0.wav", "4.wav"]), ("fold2", ["1.wav", "2.wav"])):
        splits |= {f"{fold}/test": (test := np.isin(table["path"], names)), f"{fold}/train": ~test}
    barred = barred_files(list(noise.iterdir()), splits, originals)
    assert {split: {file.stem for file in own} for split, own in barred.items()} == {
        "fold1/train": {"lossy", "silent"},
        "fold2/train": {"long"},
    }


def test_a_finished_set_bars_held_out_audio_even_when_its_own_audio_is_gone(tmp_path):
    write(tmp_path / "in/train/bird", a=scene(0)), write(tmp_path / "in/test/bird", b=scene(1))
    augkit.extract(tmp_path / "in", out := tmp_path / "set", features="waveform", dtype="int16", workers=1)
    shutil.rmtree(tmp_path / "in")
    noise = write(tmp_path / "noise", trained_on=scene(0), tested_on=scene(1)[999:] / 4)
    policy = without_held_out(as_policy(f"background:folder={noise}"), out, read_manifest(out), "train")
    assert [file.name for file in policy.steps[0].files()] == ["trained_on.wav"]
