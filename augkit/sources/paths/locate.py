"""Finds the audio files that a table names, by listing folders instead of asking for each file."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, is_sidecar, list_folder, stem_of, walk
from augkit.errors import DataError, UsageError, some
from augkit.sources.rows import LabelRows
from augkit.sources.settings import SourceSettings

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
#: The end of a folder that holds another folder's clips resampled, as DCASE's baselines make weak_16k.
_RESAMPLED = re.compile(r"_\d\dk(?:hz)?(?=/)", re.IGNORECASE)
#: Where the audio of meta/labels.csv usually is.
_AUDIO_FOLDERS = ("audio", "audios", "wav", "wavs", "clips", "recordings", "sounds")


def audio_folder(root: Path, settings: SourceSettings) -> Path | None:
    """`--audio-root`, taken from the working folder or else from `root`."""
    if settings.audio_root is None:
        return None
    given = os.path.expanduser(settings.audio_root)
    for folder in (Path(given), root / given):
        if folder.is_dir():
            return Path(os.path.abspath(folder))
    raise UsageError(f"--audio-root {settings.audio_root} is not a folder")


def locate(
    names: list[str], folder: Path, *, nearby: bool = False, skip: Path | None = None
) -> tuple[Path, list[str]]:
    """Where each named file is: a folder, and each path from there, or "" if the file is missing.

    Names are paths from `folder`. If none is, they are the ends of paths below it, and failing that,
    if `nearby`, they are looked for in the folder above.
    """
    cleaned = _cleaned(names)
    if all(map(str.isdecimal, cleaned)):
        cleaned = _with_zeros(cleaned, walk(folder, skip).clips)
    found = _by_path(cleaned, folder)
    if any(found):
        return folder, found
    found = _by_ending(cleaned, walk(folder, skip).clips, folder)
    if any(found) or not nearby:
        return folder, found
    above = folder.parent
    found = _by_path(cleaned, above)
    if not any(found):
        beside = sorted(entry.name for entry in list_folder(above) if entry.name.lower() in _AUDIO_FOLDERS)
        clips = [f"{name}/{path}" for name in beside for path in walk(above / name, skip).clips]
        found = _by_ending(cleaned, clips, above)
    return (above if any(found) else folder), found


def match_names(names: list[str], clips: list[str], place: Path) -> list[str]:
    """The one of `clips` that each name means, or "", by the rules of `locate`. Errors name `place`."""
    cleaned, known = _cleaned(names), set(clips)
    if all(map(str.isdecimal, cleaned)):
        cleaned = _with_zeros(cleaned, clips)
    others = [name for name in cleaned if name not in known]
    found = dict(zip(others, _by_ending(others, clips, place), strict=True)) if others else {}
    return [found.get(name, name) for name in cleaned]


def keep_found(rows: LabelRows, found: list[str], folder: Path, missing: list[tuple[str, str]]) -> LabelRows:
    """The rows whose files were `found`, under their real paths. The others go to `missing`."""
    if all(found):
        return replace(rows, paths=found)
    for row, (name, path) in enumerate(zip(rows.paths, found, strict=True)):
        if not path:
            reason = f"no such file in {folder}" if name else "the row has no path"
            missing.append((name or "(blank)", f"{rows.place(row)}: {reason}"))
    return replace(rows, paths=found).where(found)


def rebase(parts: list[LabelRows], folders: list[Path], root: Path) -> Path:
    """Make the paths of `parts`, each from its own folder, start from one: `root`, if that holds them."""
    if set(folders) == {root} and not any(_ABSOLUTE.match(path) for part in parts for path in part.paths):
        return root
    prefixes = [{path[: path.rfind("/") + 1] for path in part.paths} for part in parts]
    anchors = [
        Path(prefix) if os.path.isabs(prefix) else folder
        for folder, distinct in zip(folders, prefixes, strict=True)
        for prefix in distinct
    ]
    if not all(anchor.is_relative_to(root) for anchor in anchors):
        root = Path(os.path.commonpath(anchors))
    for part, folder, distinct in zip(parts, folders, prefixes, strict=True):
        moved = {old: Path(os.path.relpath(folder / old, root)).as_posix() + "/" for old in distinct}
        moved = {old: new.removeprefix("./") for old, new in moved.items()}
        if any(old != new for old, new in moved.items()):
            part.paths = [moved[path[: (cut := path.rfind("/") + 1)]] + path[cut:] for path in part.paths]
    return root


def _cleaned(names: list[str]) -> list[str]:
    return [
        posixpath.normpath(name.replace("\\", "/")) if "\\" in name or "./" in name or "//" in name else name
        for name in names
    ]


def _with_zeros(numbers: list[str], clips: list[str]) -> list[str]:
    """A spreadsheet turns 0007 into 7."""
    stems = set(map(stem_of, clips))
    padded = {stem.lstrip("0"): stem for stem in sorted(stems)}
    return [number if number in stems else padded.get(number.lstrip("0"), number) for number in numbers]


def _loose(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


class _Listing:
    """One folder's names. A table may spell one in another case, or with no or another suffix."""

    def __init__(self, folder: Path) -> None:
        self.names = {entry.name for entry in list_folder(folder)}

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for real in self.names:
            if not is_sidecar(real):
                spellings[_loose(real)].append(real)
                spellings[_loose(stem_of(real)) + "/"].append(real)
        return spellings

    def spelt(self, name: str, *, is_file: bool) -> str:
        """The one entry that `name` can mean, or ""."""
        matches = self._spellings.get(_loose(name))
        if is_file and not matches:
            stem = stem_of(name) if AUDIO_SUFFIX.search(name) else name
            matches = self._spellings.get(_loose(name) + "/") or self._spellings.get(_loose(stem) + "/")
        return matches[0] if matches and len(matches) == 1 else ""


def _by_path(names: list[str], folder: Path) -> list[str]:
    folders: dict[str, tuple[str, _Listing]] = {}

    def listed(prefix: str) -> tuple[str, _Listing]:
        """The folder that `prefix` means, as it is really spelt, and its names."""
        if prefix not in folders:
            real = prefix
            if prefix.strip("/") and not os.path.isdir(folder / prefix) and prefix.count("/") < 100:
                head, slash, last = prefix[:-1].rpartition("/")
                above, listing = listed(head + slash)
                real = f"{above}{listing.spelt(last, is_file=False) or last}/"
            folders[prefix] = real, _Listing(folder / real)
        return folders[prefix]

    found = []
    for name in names:
        cut = name.rfind("/") + 1
        prefix, last = name[:cut], name[cut:]
        real, listing = folders.get(prefix) or listed(prefix)
        if last in listing.names:
            found.append(name if real == prefix else real + last)
        else:
            last = listing.spelt(last, is_file=True)
            found.append(last and real + last)
    return _own_suffix_first(names, found)


def _endings(path: str) -> list[str]:
    """For "A/b.wav": "a/b.wav" and "b.wav"."""
    parts = _loose(path).split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]


def _by_ending(names: list[str], clips: list[str], place: Path) -> list[str]:
    by_ending: dict[str, tuple[str, ...]] = {}
    for path in clips:
        for ending in {*_endings(path), *_endings(_without_suffix(path))}:
            # A few are enough to show that a name is ambiguous.
            if len(known := by_ending.get(ending, ())) < 5:
                by_ending[ending] = (*known, path)

    def matches_of(name: str) -> list[str]:
        whole, *shorter = _endings(name)
        if whole in by_ending:
            return list(by_ending[whole])
        # Written from another folder. The longest ending counts, and it must hold a file's folder too.
        # Only an absolute path may also lack folders that the file has here.
        for ending in shorter:
            partly = "/" in ending and _ABSOLUTE.match(name)
            paths = by_ending.get(ending, ())
            if found := [path for path in paths if partly or path.count("/") == ending.count("/")]:
                return found if "/" in ending or _ABSOLUTE.match(name) else []
        return []

    def find(name: str) -> str:
        matches = matches_of(name) or (matches_of(_without_suffix(name)) if AUDIO_SUFFIX.search(name) else [])
        matches = [path for path in matches if _RESAMPLED.sub("", path) not in set(matches) - {path}]
        exact = [path for path in matches if path.count("/") == name.count("/")]
        if len(exact or matches) > 1:
            raise DataError(
                f"{place}: {name!r} could be any of {some(matches)}; "
                "pass --audio-root FOLDER, or write whole paths"
            )
        return (exact or matches or [""])[0]

    found = {name: find(name) for name in dict.fromkeys(names)}
    return _own_suffix_first(names, list(map(found.__getitem__, names)))


def _without_suffix(path: str) -> str:
    return path[: path.rfind("/") + 1] + stem_of(path)


def _own_suffix_first(names: list[str], found: list[str]) -> list[str]:
    """a.wav stands in for a missing a.mp3, as after a conversion, unless it is named itself."""
    pairs = list(zip(names, found, strict=True))
    others = {
        name
        for name, path in pairs
        if path
        and name[-4:] != path[-4:]
        and AUDIO_SUFFIX.search(name)
        and name[-4:].lower() != path[-4:].lower()
    }
    named = {path for name, path in pairs if name not in others} if others else ()
    return ["" if name in others and path in named else path for name, path in pairs]
