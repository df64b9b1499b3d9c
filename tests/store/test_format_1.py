"""Sets that augkit 0.1.0 wrote must open, whole, in every later version."""

from pathlib import Path

import numpy as np
import pytest

import augkit
from tests.sets import assert_among, manifest_of, new_rows, stored_rows
from tests.store.format_1.make import FEATURES, SETS, write_sources

FOLDER = Path(__file__).parent / "format_1"
every_set = pytest.mark.parametrize("kind", SETS)


@every_set
def test_every_row_of_every_split_opens(kind):
    manifest = manifest_of(FOLDER / kind)
    assert (manifest["format_version"], manifest["label_kind"]) == (1, kind)
    for split in manifest["splits"]:
        dataset, rows = augkit.open_dataset(FOLDER / kind, split), stored_rows(FOLDER / kind, split)
        assert dataset.ids.tolist() == list(rows) and manifest.items() <= dataset.manifest.items()
        for number, row in enumerate(rows.values()):
            features, label = dataset[number]
            np.testing.assert_array_equal(features, row["features"])
            np.testing.assert_array_equal(label, row.get("targets", row["label"]))


@every_set
def test_it_verifies(kind):
    result = augkit.verify(FOLDER / kind)
    assert result, result
    assert result.rows == sum(shard["rows"] for shard in manifest_of(FOLDER / kind)["shards"].values())


def test_its_new_rows_are_made_again_from_their_draws():
    assert augkit.verify(FOLDER / "class").replayed.keys() == {"rayleigh", "mix-shuffle"}


@every_set
def test_it_serves_as_a_source(kind, tmp_path):
    augkit.expand(FOLDER / kind, tmp_path, copies=1, method="copy")
    assert augkit.verify(tmp_path)
    for split in manifest_of(FOLDER / kind)["splits"]:
        before, after = stored_rows(FOLDER / kind, split), stored_rows(tmp_path, split)
        real = before.keys() - new_rows(FOLDER / kind, split).keys()
        assert after.keys() - new_rows(tmp_path, split).keys() == real
        assert len(after) == len(real) * (2 if split.endswith("train") else 1)
        for name, row in after.items():
            original = before[row["parents"][0] if row["parents"] else name]
            np.testing.assert_array_equal(row["features"], original["features"])
            assert row["class"] == original["class"]


def test_the_same_command_still_gives_the_same_rows(tmp_path):
    _, source, options = SETS["multi"]
    augkit.balance(write_sources(tmp_path) / source, tmp_path / "out", **FEATURES, **options)
    for split in ("train", "val"):
        assert stored_rows(tmp_path / "out", split).keys() == stored_rows(FOLDER / "multi", split).keys()
        assert_among(
            stored_rows(FOLDER / "multi", split), stored_rows(tmp_path / "out", split), tolerance=1e-3
        )
