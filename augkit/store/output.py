"""How augkit owns what it writes. A user's own files are never replaced.

A folder is augkit's if it holds the marker of its kind, and a loose file if it has `MARK` near its start.
"""

import errno
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from augkit.errors import AugkitError, UsageError
from augkit.store.manifest import MARKER, is_set
from augkit.store.writer import whole_file

#: Stands in the field that a file's format has for the name of a program.
MARK = "augkit (replaces this file on its next run)"
#: The report's usual name, within its set.
REPORT = "report.html"
_HEAD_BYTES = 1024
#: Long enough for the workers of a killed run to notice and let go.
_LOCK_SECONDS = 2


def marker_of(kind: str) -> str:
    """The name of the hidden file that marks a folder, so that scanning for audio skips it."""
    return MARKER if kind == "set" else f"{MARKER}-{kind}"


def require_own_folder(out: Path, kind: str, source: Path | None = None) -> None:
    """Refuse a folder where writing could harm the user's files, or hide them from a later scan.

    A set may lie beside other files, because its manifest lists its own. Other kinds need a whole folder.
    """
    if any(place.exists() and not place.is_dir() for place in (out, *out.parents)):
        raise UsageError(f"the output {out} is a file or lies under one, not a folder; choose another -o")
    if source and out.resolve() == source.resolve():
        raise UsageError(f"the output {out} is the source itself; choose another folder with -o")
    ours = is_set(out) if kind == "set" else (out / marker_of(kind)).exists()
    if out.exists() and not ours and any(out.iterdir()):
        if kind != "set":
            raise UsageError(f"the output {out} is not empty, and holds no earlier {kind}; choose another -o")
        if source and out.resolve().is_relative_to(source.resolve()):
            raise UsageError(
                f"the output {out} lies inside the source and holds other files, which scanning would then "
                "skip; choose a new or empty folder with -o"
            )


@contextmanager
def claimed(out: Path, kind: str) -> Iterator[None]:
    """Make and mark the folder, and hold it against other runs. The system lets go if this run is killed."""
    require_own_folder(out, kind)
    out.mkdir(parents=True, exist_ok=True)
    if not (marker := out / marker_of(kind)).exists():
        marker.touch()
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(f"{marker}.lock", _LOCK_SECONDS, fallback_to_soft=False))
        except Timeout:
            raise AugkitError(f"another run is writing to {out}; wait for it, or choose another -o") from None
        except OSError as error:
            # On a mount without locks, unique drafts and a folder for each job still keep runs apart.
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
        yield


def has_mark(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():  # Opening a pipe would wait for ever.
            with open(path, "rb") as file:
                return MARK.encode() in file.read(_HEAD_BYTES)
    return False


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Write a text file that is either absent, as it was, or whole."""
    with whole_file(path) as draft, open(draft, "w", encoding="utf-8") as file:
        file.writelines(pieces)
