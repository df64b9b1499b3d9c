"""What a cell or a name looks like, however it was typed."""

import re
import unicodedata

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,:]*([eE][-+]?\d+)?")
_WHOLE = re.compile(r"^0*(\d+?)(?:[.,]0)?$")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def normal_name(text: str) -> str:
    """One spelling for names that look the same: composed accents, single plain spaces, nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def one_spelling(cells: list[str]) -> list[str]:
    """Cells that differ only in case or in how a number is written, spelt alike: Ann and ann, 07 and 7.0."""
    names = {cell: normal_name(cell) for cell in set(cells)}
    keys = {
        name: _WHOLE.sub(r"\1", unicodedata.normalize("NFKC", name).casefold().rstrip("."))
        for name in names.values()
    }
    first = {keys[name]: name for name in sorted(keys, reverse=True)}
    spelt = {cell: first[keys[name]] for cell, name in names.items()}
    return list(map(spelt.__getitem__, cells))


def name_key(name: str) -> str:
    """A name without case, spaces or punctuation, so that "File Name" is "file_name"."""
    return "".join(filter(str.isalnum, name.casefold()))


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number or a time."""
    return _NUMBER.fullmatch(cell) is not None
