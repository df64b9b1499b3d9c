"""Tells the pages, pictures and audio that augkit wrote from a user's own."""

from contextlib import suppress
from pathlib import Path

#: Stands near the start of each file, in the field that its format has for the name of a program.
MARK = "augkit (replaces this file on its next run)"
#: The report's usual name, within its set.
REPORT = "report.html"
_HEAD_BYTES = 1024


def has_mark(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():  # Opening a pipe would wait for ever.
            with open(path, "rb") as file:
                return MARK.encode() in file.read(_HEAD_BYTES)
    return False
