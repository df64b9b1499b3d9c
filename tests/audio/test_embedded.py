import numpy as np
import pytest

from augkit import DataError, load_audio
from augkit.audio.embedded import container_of, embedded_path
from augkit.audio.header import read_header

arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")


def test_clips_in_a_parquet_file_equal_the_same_clips_as_files(write, sweep, tmp_path):
    kinds = [
        ("a.wav", None),
        ("a.flac", None),
        ("a.ogg", None),
        ("a.aiff", None),
        ("a.mp3", None),
        ("a.m4a", "aac"),
    ]
    files = [write(name, sweep(0.3 + index / 10), codec=codec) for index, (name, codec) in enumerate(kinds)]
    cells = [{"bytes": file.read_bytes(), "path": file.name} for file in files]
    table = str(tmp_path / "train.parquet")
    columns = {"audio": cells, "raw/bytes": [cell["bytes"] for cell in cells]}
    parquet.write_table(arrow.table(columns), table, row_group_size=4)
    for row, file in enumerate(files):
        for path in (
            embedded_path(table, "audio", row, f"in/{file.name}"),
            embedded_path(table, "raw/bytes", row),
        ):
            assert container_of(path) == table
            assert read_header(path) == read_header(file)
            np.testing.assert_array_equal(load_audio(path, start=0.1)[0], load_audio(file, start=0.1)[0])


def test_what_a_parquet_file_lacks_is_named(tmp_path):
    table = tmp_path / "a.parquet"
    parquet.write_table(arrow.table({"audio": [{"bytes": None, "path": "a.wav"}]}), table)
    for cell, words in [("audio/0", "holds no audio"), ("audio/1", "only 1 rows"), ("sound/0", "no column")]:
        with pytest.raises(DataError, match=words):
            load_audio(table / cell)
    table.write_bytes(table.read_bytes()[:-9])
    with pytest.raises(DataError, match="damaged"):
        load_audio(table / "audio/0")


def test_a_folder_named_like_a_parquet_file_is_a_folder(write, sweep, tmp_path):
    (tmp_path / "a.parquet/dog/1").mkdir(parents=True)
    assert load_audio(write("a.parquet/dog/1/a.wav", sweep(1)))[0].shape == (1, 16000)
