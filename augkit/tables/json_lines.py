"""JSON Lines as rows of text, so that `7` and `"007"` stay as they were typed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from augkit.errors import DataError


def json_records(path: Path, text: TextIO, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each object's line, and its values in the order of `header`, which grows as new keys appear."""
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None).decode
    known: set[str] = set()
    for line, content in enumerate(text, 1):
        if not content.strip():
            continue
        try:
            values = decode(content)
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise DataError(
                f"{path} line {line}: {content.strip()[:60]!r} is not a JSON object; "
                "JSON Lines has one whole object on each line"
            )
        if not known.issuperset(values):
            header += [name for name in values if name not in known]
            known.update(values)
        yield line, [_cell(values.get(name)) for name in header]


def _cell(value: Any) -> str:
    if isinstance(value, dict) and "path" in value:  # how Hugging Face exports an audio column
        value = value["path"]
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
