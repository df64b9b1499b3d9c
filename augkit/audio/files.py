"""Lists what a folder holds, and tells clips from the files that lie beside them."""

import os
import re
from collections import deque
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from augkit.errors import DataError

#: Only for recognising a file name in a table, or audio outside any class. Decoding goes by content.
AUDIO_SUFFIX = re.compile(
    r"\.(wave?|w64|rf64|bwf|flac|og[agv]|opus|spx|mp[234]|m4[abv]|aac|ac3|aif[cf]?|au|snd|sph|caf|amr|awb"
    r"|3g[p2]p?|webm|mk[av]|mov|avi|wm[av]|wv|ape|voc|gsm)$",
    re.IGNORECASE,
)
_SIDECAR_SUFFIX = re.compile(
    r"\.(txt|csv|tsv|jsonl?|ndjson|xml|ya?ml|toml|ini|cfg|log|md|rst|pdf|html?|docx?|xls[xmb]?|ods"
    r"|numbers|bib|md5|sha\d+"
    r"|png|jpe?g|gif|svg|bmp|tiff?|webp|textgrid|lab|phn|wrd|eaf|jams|srt|vtt|cue|m3u8?|asd|pkf|reapeaks|sfk"
    r"|lst|list|aup3?|py|ipynb|sh|np[yz]|pkl|pt|h5|parquet|zip|tar|t?gz)$",
    re.IGNORECASE,
)
_CLUTTER = re.compile(
    r"\.|~\$|(__macosx|__pycache__|@eadir|\$recycle\.bin|lost\+found|augkit-out|thumbs\.db|desktop\.ini"
    r"|icon\r)\Z",
    re.IGNORECASE,
)
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying)(\.(txt|md|rst|html?|pdf))?", re.IGNORECASE)
#: A folder that holds a name with such a start is augkit's output or a Python environment.
_MARKERS = (".augkit", "pyvenv.cfg")


@dataclass
class Tree:
    """Everything under a folder, as sorted relative paths with forward slashes."""

    #: Every file that may be audio. The decoder has the last word.
    clips: list[str] = field(default_factory=list)
    sidecars: list[str] = field(default_factory=list)
    empty_folders: list[str] = field(default_factory=list)
    #: Links to folders that are listed under another name, or that lead back up.
    repeated_folders: list[str] = field(default_factory=list)
    #: Hidden audio files, and hidden or system folders that hold some.
    hidden: list[str] = field(default_factory=list)


def list_folder(folder: str | Path) -> list[os.DirEntry]:
    """The entries of a folder; none if there is no such folder."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except PermissionError as error:
        raise DataError(f"{folder} cannot be listed: {error.strerror}; give yourself read access") from error
    except OSError, ValueError:
        return []


def only_folder(root: Path, skip: Path | None = None) -> Path | None:
    """The folder that `root` holds, if it holds nothing else but sidecars and the output."""
    output = skip and Path(os.path.abspath(skip))
    names = [entry.name for entry in list_folder(root) if not _is_clutter(entry)]
    others = [name for name in names if not is_sidecar(name)]
    inner = [root / name for name in others[:3] if not (output and output.is_relative_to(root / name))]
    return inner[0] if len(inner) == 1 and inner[0].is_dir() else None


def is_sidecar(name: str) -> bool:
    """Whether a file's name says that it is not audio."""
    return _SIDECAR_SUFFIX.match(name, max(name.rfind("."), 0)) is not None


def walk(root: Path, skip: Path | None = None) -> Tree:
    """List each folder under `root` once, following links and leaving out the output folder `skip`."""
    tree = Tree()
    top = root.resolve()
    output = [skip.resolve(), *skip.resolve().parents] if skip else [None]
    seen = set(top.parents)
    waiting = deque([("", top)])
    while waiting:
        prefix, real = waiting.popleft()
        if real in seen:
            tree.repeated_folders.append(prefix[:-1])
            continue
        seen.add(real)
        entries = {entry.name: entry for entry in list_folder(real)}
        if prefix and (real == output[0] or any(name.startswith(_MARKERS) for name in entries)):
            continue
        clutter = {name for name, entry in entries.items() if _is_clutter(entry)}
        tree.hidden += [prefix + name for name in clutter - {"augkit-out"} if _holds_audio(real / name)]
        names = sorted(entries.keys() - clutter)
        if prefix and not names and real not in output and "augkit-out" not in entries:
            tree.empty_folders.append(prefix[:-1])
        for name in names:
            entry = entries[name]
            if entry.is_symlink() and os.path.isdir(entry):
                # Links wait for the real folders, so that a folder is listed under its own name.
                waiting.append((f"{prefix}{name}/", Path(entry).resolve()))
            elif entry.is_dir(follow_symlinks=False):
                waiting.appendleft((f"{prefix}{name}/", real / name))
            elif is_sidecar(name) or not (entry.is_symlink() or entry.is_file()):
                tree.sidecars.append(prefix + name)
            else:
                tree.clips.append(prefix + name)
    for paths in vars(tree).values():
        paths.sort()
    return tree


def _is_clutter(entry: os.DirEntry) -> bool:
    return bool(_CLUTTER.match(entry.name) or (_PAPERWORK.fullmatch(entry.name) and not entry.is_dir()))


def _holds_audio(path: Path) -> bool:
    """Looks only two folders deep, since a hidden folder may be a repository or a cache of any size."""
    files = chain([path], path.glob("*"), path.glob("*/*")) if os.path.isdir(path) else [path]
    return any(AUDIO_SUFFIX.search(file.name) and not file.name.startswith("._") for file in files)


def name_of(path: str) -> str:
    """The last part of a path with forward slashes."""
    return path.rpartition("/")[2]


def shared_parts(first: list[str], second: list[str]) -> int:
    """How many parts two split paths have in common at their starts."""
    pairs = list(zip(first, second, strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))


def stem_of(path: str) -> str:
    """A file's name without its last suffix."""
    name = name_of(path)
    return name.rpartition(".")[0] or name
