import json
import os

import h5py
import numpy as np
import pytest
import xxhash

import augkit
from tests.sets import class_folders, manifest_of, run, stored_rows


def shard_of(out, method):
    return next(name for name, entry in manifest_of(out)["shards"].items() if entry["method"] == method)


def rewrite(out, manifest):
    (out / "manifest.json").write_text(json.dumps(manifest))


def forge(out, method, column, value):
    """Change a shard's first row, and cover the change up in its checksum."""
    name, manifest = shard_of(out, method), manifest_of(out)
    with h5py.File(out / name, "r+") as shard:
        shard[column][(0,) * shard[column].ndim] = value
    data = (out / name).read_bytes()
    manifest["shards"][name].update(checksum="xxh3:" + xxhash.xxh3_64_hexdigest(data), bytes=len(data))
    rewrite(out, manifest)
    return name


def test_a_sound_set_passes_with_every_new_row_replayed(built):
    result = json.loads(run("verify", built, "--json").stdout)
    assert result["ok"] and result["replayed"] == {"rayleigh": 8, "mix-shuffle": 8}


@pytest.mark.parametrize("position", [0, 700, 5000, -9])
def test_one_changed_byte_is_named(own_copy, position):
    name = shard_of(own_copy, "rayleigh")
    data = bytearray((own_copy / name).read_bytes())
    data[position] ^= 1
    (own_copy / name).write_bytes(data)
    assert f"{name} has changed" in augkit.verify(own_copy).faults[0]


def test_missing_and_short_shards_are_all_named(own_copy):
    gone, short = shard_of(own_copy, "original"), shard_of(own_copy, "rayleigh")
    (own_copy / gone).unlink()
    os.truncate(own_copy / short, 6000)
    output = run("verify", own_copy, status=1).stdout
    assert f"{gone} is missing" in output and f"{short} has 6,000 bytes" in output


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("features", np.nan, "not finite"),
        ("features", 3, "do not give new:train:"),
        ("draws/0/gain_db", 20, "do not give new:train:"),
        ("parents", "x.wav", "not training rows"),
        ("label", 0, "labels differ"),
        ("label", 7, "labels outside"),
        ("id", "a/0.wav", "repeat the id"),
    ],
)
def test_forged_rows_are_caught(own_copy, column, value, message):
    forge(own_copy, "rayleigh", column, value)
    assert message in "\n".join(augkit.verify(own_copy).faults)


def test_a_held_out_parent_is_a_leak(own_copy):
    held_out = min(stored_rows(own_copy, "val"), key=len)
    forge(own_copy, "mix-shuffle", "parents", held_out)
    assert any("leakage" in fault and held_out in fault for fault in augkit.verify(own_copy).faults)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda manifest: manifest["splits"]["val"].append(manifest["splits"]["train"][-1]),
            "held-out split val",
        ),
        (
            lambda manifest: manifest["splits"]["train"].append(manifest["splits"]["val"][0]),
            "train and val share",
        ),
        (lambda manifest: manifest["splits"]["train"].pop(), "miscounts the new rows"),
        (lambda manifest: manifest["statistics"]["train"]["level"].update(mean=0), "statistics for train"),
    ],
)
def test_a_changed_manifest_is_caught(own_copy, change, message):
    manifest = manifest_of(own_copy)
    change(manifest)
    rewrite(own_copy, manifest)
    assert message in "\n".join(augkit.verify(own_copy).faults)


def test_a_later_format_and_a_broken_manifest_are_refused(own_copy):
    rewrite(own_copy, manifest_of(own_copy) | {"format_version": 3})
    with pytest.raises(augkit.DataError, match="format_version 3"):
        augkit.open_dataset(own_copy)
    os.truncate(own_copy / "manifest.json", 100)
    assert "not an augkit manifest" in run("verify", own_copy, status=1).stderr


@pytest.mark.parametrize(
    "options",
    [
        {
            "features": "waveform",
            "dtype": "int16",
            "method": "(speed|pitch)+gain:min_gain_db=12,max_gain_db=20",
        },
        {
            "features": "waveform",
            "method": "shift+noise:p=0.5+rayleigh",
            "padding": "repeat",
            "duration": 0.4,
        },
        {"preset": "whisper", "method": "auto"},
    ],
    ids=["int16", "float32", "whisper"],
)
def test_waveform_and_preset_sets_are_replayed(tmp_path, options):
    source, out = class_folders(tmp_path / "in", a=6, b=3), tmp_path / "out"
    augkit.balance(source, out, target=8, val_fraction=0.3, workers=1, **options)
    result = augkit.verify(out)
    ((method, rows),) = result.replayed.items()
    assert result and rows == manifest_of(out)["counts"]["train"]["new"]
    forge(out, method, "features", 99 if options.get("dtype") != "int16" else -30000)
    assert "do not give new:train:" in "\n".join(augkit.verify(out).faults)
