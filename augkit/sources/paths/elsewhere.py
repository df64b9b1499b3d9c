"""Finds recordings by the paths that a labelling tool wrote down, often on another machine."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX
from augkit.errors import DataError, some

_Parts = tuple[str, ...]


def find_recordings(
    names: Collection[str],
    folder: Path,
    clips: list[str],
    likely: Mapping[str, Collection[str]] | None = None,
) -> dict[str, str]:
    """For each name, the one of `clips` whose path ends most like it, or "" if there is none.

    siteA/rec.wav never stands in for siteB/rec.wav. Of equal fits, one that is `likely` for the name wins.
    """
    by_ending = defaultdict(list)
    for clip in clips:
        parts = _parts(clip)
        for last in {parts[-1], AUDIO_SUFFIX.sub("", parts[-1])}:
            for first in range(len(parts)):
                by_ending[(*parts[first:-1], last)].append(clip)
    written = {name: _parts(name) for name in names}
    folders_here = {part for clip in clips for part in _parts(clip)[:-1]}
    folders_there = {part for parts in written.values() for part in parts[:-1]}

    def find(name: str, parts: _Parts) -> str:
        size = next((size for size in range(len(parts), 0, -1) if parts[-size:] in by_ending), 0)
        if os.path.isabs(name) and (size < 2 or Path(name).is_relative_to(folder)) and os.path.isfile(name):
            return Path(name).relative_to(folder).as_posix() if Path(name).is_relative_to(folder) else name
        matches = by_ending[parts[-size:]] if size else []
        if len(matches) > 1:
            whole = [clip for clip in matches if clip.count("/") == size - 1]
            matches = [clip for clip in matches if clip in (likely or {}).get(name, ())] or whole or matches
        if len(matches) > 1:
            raise DataError(f"{name!r} could be any of {some(matches)} in {folder}; pass --audio-root FOLDER")
        if not matches:
            return ""
        theirs, ours = parts[:-size], _parts(matches[0])[:-size]
        other_folder = theirs and ours and (theirs[-1] in folders_here or ours[-1] in folders_there)
        return "" if other_folder else matches[0]

    found = {name: find(name, parts) if name else "" for name, parts in written.items()}
    _refuse_shared(found, written, folder)
    return found


def _refuse_shared(found: dict[str, str], written: dict[str, _Parts], folder: Path) -> None:
    """Paths of equal depth come from one tree, in which they were different recordings."""
    first: dict[tuple[str, int], str] = {}
    for name, clip in found.items():
        other = first.setdefault((clip, len(written[name])), name)
        if clip and written[other][:-1] != written[name][:-1]:
            raise DataError(
                f"{other!r} and {name!r} could both be {clip} in {folder}; put the recordings in folders "
                "of the names that the labels give, or pass --audio-root FOLDER"
            )


def _parts(path: str) -> _Parts:
    return tuple(
        posixpath.normpath(unicodedata.normalize("NFC", path).casefold().replace("\\", "/"))
        .lstrip("/")
        .split("/")
    )
