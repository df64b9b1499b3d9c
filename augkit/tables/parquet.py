"""A Parquet file as columns of text. Audio that it embeds becomes paths, and is not read."""

import json
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from augkit.audio.embedded import embedded_path, open_parquet
from augkit.errors import DataError, import_extra
from augkit.tables.json_records import as_cell
from augkit.tables.table import Table
from augkit.tables.words import name_key

_BATCH_ROWS = 8


def parquet_table(path: Path, expected: Collection[str], most_rows: int) -> Table:
    """The columns of audio, text, numbers and labels. Images, embeddings and the like are passed over."""
    try:
        with open_parquet(path) as file:
            return _table(path, file, expected, min(most_rows, file.metadata.num_rows))
    except DataError as error:
        raise DataError(f"{path}: {error}; download or write it again") from error


def _table(path: Path, file: Any, expected: Collection[str], size: int) -> Table:
    types = import_extra("pyarrow", "parquet").types
    features = _features(file.schema_arrow.metadata or {})
    columns, audio_columns, class_columns = {}, [], []
    for field in file.schema_arrow:
        name, kind, feature = field.name, field.type, features.get(field.name, {})
        parts = [part.name for part in kind] if types.is_struct(kind) else []
        binary = types.is_binary(kind) or types.is_large_binary(kind)
        item = kind.value_type if types.is_list(kind) or types.is_large_list(kind) else None
        if ("bytes" in parts or (binary and name_key(name) in expected)) and feature.get("_type") != "Image":
            columns[name] = _audio_paths(path, file, name, parts, size)
            audio_columns.append(name)
        elif "array" in parts and "sampling_rate" in parts:
            raise DataError(
                f"the column {name!r} holds decoded samples, not audio files, as it would after "
                f"dataset.cast_column({name!r}, datasets.Audio())"
            )
        elif feature.get("names"):
            columns[name] = _class_names(_values(file, name, size), feature["names"], name)
            class_columns.append(name)
        elif name.startswith("__index_level_") or binary:
            continue
        elif not types.is_nested(kind) or (
            item and (name_key(name) in expected or "string" in str(item)[:12])
        ):
            columns[name] = list(map(_text, _values(file, name, size)))
    return Table(
        str(path),
        list(columns),
        list(columns.values()),
        range(1, size + 1),
        audio_columns=audio_columns,
        class_columns=class_columns,
    )


def _features(metadata: dict[bytes, bytes]) -> dict[str, dict]:
    """What Hugging Face says of each column or, for a column of lists, of its items."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
    except KeyError, TypeError, ValueError:
        return {}
    return {
        name: one[0] if isinstance(one, list) else one.get("feature", one) for name, one in features.items()
    }


def _values(file: Any, column: str, size: int) -> list[Any]:
    batches = file.iter_batches(max(1, min(size, 10_000)), columns=[column], use_threads=False)
    return list(islice((value for batch in batches for value in batch.column(0).to_pylist()), size))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return as_cell(list(map(_text, value)))
    if isinstance(value, float):  # pandas turns whole numbers with a gap into floats, and the gap into NaN
        return "" if value != value else repr(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def _class_names(values: list[Any], names: list[str], column: str) -> list[str]:
    """Hugging Face writes -1 where a label is withheld."""
    by_number = dict(enumerate(map(_text, names))) | {-1: "", None: ""}
    try:
        return [
            as_cell([by_number[one] for one in value]) if isinstance(value, list) else by_number[value]
            for value in values
        ]
    except KeyError as error:
        raise DataError(f"the column {column!r} holds {error}, but it names {len(names)} classes") from None


def _audio_paths(path: Path, file: Any, column: str, parts: list[str], size: int) -> list[str]:
    """For each row a path through the file or, where a row has no bytes, the path that it gives."""
    names = [""] * size
    if "path" in parts:
        names = [(cell or {}).get("path") or "" for cell in _values(file, f"{column}.path", size)]
    embedded = _has_bytes(file, f"{column}.bytes" if parts else column, size)
    return [
        embedded_path(path.name, column, row, name) if inside else name
        for row, (name, inside) in enumerate(zip(names, embedded, strict=True))
    ]


def _has_bytes(file: Any, leaf: str, size: int) -> list[bool]:
    """From each row group's count of nulls. The audio is read only where that does not settle it."""
    at = [file.schema.column(at).path for at in range(len(file.schema))].index(leaf)
    found: list[bool] = []
    for number in range(file.num_row_groups):
        if len(found) >= size:
            break
        group = file.metadata.row_group(number)
        counts = group.column(at).statistics
        nulls = counts.null_count if counts is not None and counts.has_null_count else None
        if nulls in (0, group.num_rows):
            found += [not nulls] * group.num_rows
        else:
            for batch in file.iter_batches(_BATCH_ROWS, [number], [leaf], use_threads=False):
                cells = batch.column(0)
                found += (cells.flatten()[0] if cells.type.num_fields else cells).is_valid().to_pylist()
    return found[:size]
