"""JSON and JSON Lines as rows of text, so that `7` and `"007"` stay as they were typed."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from augkit.errors import DataError
from augkit.tables.header import names_audio
from augkit.tables.table import Record, place_in

decode_json = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None).decode
#: The column that says which of several named lists a row is from.
_LIST_NAME = "subset"
#: Those of an audio column that Hugging Face exported.
_AUDIO_FIELDS = {"path", "bytes", "array", "sampling_rate"}


def json_records(path: Path, text: TextIO, header: list[str]) -> Iterator[Record]:
    """Each object's number, and its values in the order of `header`, which grows as new keys appear."""
    known: set[str] = set()
    for number, values in _objects(path, text):
        if not isinstance(values, dict):
            raise DataError(
                f"{place_in(str(path), number)}: {as_cell(values)[:60]!r} is not a JSON object; "
                'write one for each clip, such as {"path": "a.wav", "label": "dog"}'
            )
        if not known.issuperset(values):
            header += [name for name in values if name not in known]
            known.update(values)
        yield number, [as_cell(values.get(name)) for name in header]


def as_cell(value: Any) -> str:
    """A JSON value as a table's text. Lists and objects stay JSON."""
    if isinstance(value, dict) and "path" in value and value.keys() <= _AUDIO_FIELDS:
        value = value["path"]
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _objects(path: Path, text: TextIO) -> Iterable[tuple[int, Any]]:
    """The content says whether this is JSON or JSON Lines, since people mix up the suffixes."""
    first = next(filter(str.strip, text), "")
    one_on_each_line = isinstance(_decoded(first), dict) and any(map(str.strip, text))
    text.seek(0)
    if one_on_each_line or not first:
        return ((line, _decoded(content)) for line, content in enumerate(text, 1) if content.strip())
    try:
        document = decode_json(text.read())
    except (json.JSONDecodeError, RecursionError) as error:
        raise DataError(f"{path} is not valid JSON ({error}); correct it, or export it again") from error
    rows = ({"path": row} if isinstance(row, str) and names_audio([row]) else row for row in _rows(document))
    return enumerate(rows, 1)


def _rows(document: Any) -> list[Any]:
    """A table may be stored by rows, by columns as pandas does by default, or as a list for each split."""
    if not isinstance(document, dict) or not document:
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    lists, objects = (all(isinstance(value, kind) for value in values) for kind in (list, dict))
    if all(names_audio([key]) for key in document):
        return [
            {"path": key} | (value if isinstance(value, dict) else {"label": value})
            for key, value in document.items()
        ]
    if lists and len(values) == 1:  # {"data": [...]}
        return values[0]
    if lists and document.keys() - {"index"} == {"columns", "data"}:
        names = list(map(as_cell, document["columns"]))
        rows = document["data"]
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in rows]
    if lists and all(isinstance(own[0], dict) or names_audio([as_cell(own[0])]) for own in values if own):
        return [
            (row if isinstance(row, dict) else {"path": row}) | {_LIST_NAME: name}
            for name, own in document.items()
            for row in own
        ]
    if lists and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if objects and all(key.isdigit() for key in values[0]):
        return [{name: column.get(row) for name, column in document.items()} for row in values[0]]
    if objects and len(values) > 1 and all(own.keys() == values[0].keys() for own in values):
        return values
    return [document]


def _decoded(line: str) -> Any:
    try:
        return decode_json(line)
    except ValueError, RecursionError:
        return line.strip()
