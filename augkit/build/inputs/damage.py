"""The files that a job cannot use, gathered so that one message names them all."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from augkit.audio.embedded import container_of
from augkit.build.request import Request
from augkit.errors import DataError, counted, some

#: (path, reason) for each file.
Damaged = Sequence[tuple[str, str]]

_MOST_LISTED = 1000
#: More absent files than this are a partial download, and are counted by folder.
_FEW_ABSENT = 10


def require_no_damage(request: Request, root: Path, damaged: Damaged, usable: bool = True) -> None:
    """Raise `DataError` for damaged files unless they are to be skipped, and always if none is `usable`."""
    if usable and (request.running.skip_bad or not damaged):
        return
    remedy = "fix or remove them, or pass --skip-bad to go on without them"
    remedy = remedy if usable else "no audio is left; check the files, and --audio-root for a table"
    found, absent = sorted(set(damaged)), _absent(root, damaged)
    lines = [f"{path}: {reason}" for path, reason in found if path not in absent]
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED:,} more"]
    if absent:
        remedy = remedy.replace("fix or remove them", "complete the download")
        lines = [*_by_folder(root, absent), *lines]
    count = len({path for path, _ in found})
    raise DataError("\n  ".join([f"{counted(count, 'file')} under {root} cannot be used; {remedy}:", *lines]))


def require_whole_download(request: Request, root: Path, damaged: Damaged) -> None:
    """Stop before decoding where many of the files that the labels name are absent."""
    if _absent(root, damaged):
        require_no_damage(request, root, damaged)


def forewarn(request: Request, damaged: Damaged) -> None:
    """Say at once that a long decoding will end in an error."""
    if damaged and not request.running.skip_bad:
        path, reason = min(damaged)
        logging.getLogger("augkit").warning(
            f"{path} cannot be used ({reason}). Decoding goes on, to find all such files; "
            "--skip-bad will reuse the work"
        )


def _absent(root: Path, damaged: Damaged) -> dict[str, str]:
    """The reason for each file that does not exist, if there are many."""
    absent = {
        path: why for path, why in damaged if not os.path.lexists(container_of(os.path.join(root, path)))
    }
    return absent if len(absent) > _FEW_ABSENT else {}


def _by_folder(root: Path, absent: dict[str, str]) -> list[str]:
    by_folder = defaultdict(list)
    for path in sorted(absent):
        by_folder[path.rpartition("/")[0]].append(path)
    gone = [folder for folder in by_folder if not os.path.isdir(os.path.join(root, folder))]
    lines = []
    if gone:
        names = some([f"{folder} ({len(by_folder[folder]):,})" for folder in gone], 12)
        lines.append(f"absent, with {counted(sum(len(by_folder[own]) for own in gone), 'file')}: {names}")
    if rest := [path for folder in by_folder.keys() - set(gone) for path in by_folder[folder]]:
        folders = some(sorted(folder or "." for folder in by_folder.keys() - set(gone)))
        lines.append(f"absent from {folders}: {counted(len(rest), 'file')}, such as {some(sorted(rest), 3)}")
    return [*lines, f"the first is {min(absent)}: {absent[min(absent)]}"]
