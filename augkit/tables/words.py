"""What a cell or a name looks like, however it was typed."""

import re

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,:]*([eE][-+]?\d+)?")


def name_key(name: str) -> str:
    """A name without case, spaces or punctuation, so that "File Name" is "file_name"."""
    return "".join(filter(str.isalnum, name.casefold()))


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number or a time."""
    return _NUMBER.fullmatch(cell) is not None
