"""The output folder: who may write to it, and what may be replaced."""

import errno
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from augkit.build.account.summary import size_text
from augkit.build.folder.identity import Identity
from augkit.build.folder.journal import SETTINGS, Journal, write_whole
from augkit.build.folder.marks import REPORT, has_mark
from augkit.errors import AugkitError, DataError, UsageError
from augkit.store.manifest import MANIFEST, MARKER, Manifest, is_set, read_manifest
from augkit.store.writer import DRAFT_SUFFIX, sync

#: Long enough for the workers of a killed run to notice and let go.
_LOCK_SECONDS = 2


def require_usable(out: Path, source: Path) -> None:
    """Refuse a place where writing could harm the user's files, or hide them from a later scan."""
    if any(place.exists() and not place.is_dir() for place in (out, *out.parents)):
        raise UsageError(
            f"the output {out} is a file or lies under one, but a set is a folder; choose another -o"
        )
    real, home = out.resolve(), (source if source.is_dir() else source.parent).resolve()
    if real == source.resolve():
        raise UsageError(f"the output {out} is the source itself; choose another folder with -o")
    if (out / MANIFEST).exists() and not _is_ours(out):
        raise UsageError(f"{out / MANIFEST} is not augkit's and is never overwritten; choose another -o")
    if (
        source.is_dir()
        and real.is_relative_to(home)
        and out.exists()
        and not is_set(out)
        and any(out.iterdir())
    ):
        raise UsageError(
            f"the output {out} lies inside the source and holds other files, which scanning would then skip; "
            "choose a new or empty folder with -o"
        )


def require_space(out: Path, needed: int) -> None:
    free = shutil.disk_usage(next(place for place in (out, *out.parents) if place.exists())).free
    if needed > free:
        raise AugkitError(
            f"the set needs about {size_text(needed)}, but the disk of {out} has {size_text(free)} free; "
            "make room, choose another -o, lower --target, or pass --dtype float16"
        )


def _is_ours(out: Path) -> bool:
    try:
        return json.loads((out / MANIFEST).read_bytes())["format"] == "augkit"
    except ValueError:  # Damaged.
        return is_set(out)
    except (OSError, KeyError, TypeError):
        return False


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Hold the folder against other runs. The system lets go of it if this one is killed."""
    out.mkdir(parents=True, exist_ok=True)
    if not (out / MARKER).exists():
        (out / MARKER).touch()
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(out / f"{MARKER}.lock", _LOCK_SECONDS, fallback_to_soft=False))
        except Timeout:
            raise AugkitError(f"another run is writing to {out}; wait for it, or choose another -o") from None
        except OSError as error:
            # On a mount without locks, unique drafts and a folder for each job still keep runs apart.
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
        yield


class Output:
    """A claimed folder. Each job has a subfolder, so an old set stays whole until a new one is."""

    def __init__(self, out: Path, identity: Identity, overwrite: bool) -> None:
        self._out, self._identity, self._overwrite = out, identity, overwrite
        self.journal = Journal(out / f"shards-{identity.fingerprint}")
        self._old = self._finished_set()
        current = self._old and out / f"shards-{self._old['job']}"
        if current and current != self.journal.folder:
            self._require_overwrite("a finished set", current)
        if current == self.journal.folder and overwrite:
            self.journal.forget_changed()
        if current != self.journal.folder or overwrite:
            abandoned = [journal for journal in self._other_jobs() if journal.folder != current]
            for journal in abandoned:
                if journal.worth_keeping:
                    self._require_overwrite("an unfinished set", journal.folder)
            for journal in abandoned:
                journal.discard()
        self.journal.remove_drafts()

    def finished(self) -> Manifest | None:
        """The manifest, if this very job is done and whole."""
        if not self._old or self._old["job"] != self._identity.fingerprint:
            return None
        names = {Path(name).name for name in self._old["shards"]}
        if not names <= self.journal.receipts.keys():
            return None
        self.journal.keep_only(names)
        return self._old

    def begin(self) -> None:
        self.journal.folder.mkdir(exist_ok=True)
        self._identity.record(self.journal.folder)

    def commit(self, manifest: dict[str, Any]) -> None:
        sync(self.journal.folder)
        same_set = self._old and self._old["job"] == self._identity.fingerprint
        if not same_set and has_mark(self._out / REPORT):  # It describes the set that is being replaced.
            (self._out / REPORT).unlink()
        write_whole(self._out / MANIFEST, [json.dumps(manifest, indent=1), "\n"])
        sync(self._out)
        self.journal.keep_only({Path(name).name for name in manifest["shards"]})
        for journal in self._other_jobs():
            journal.discard()
        for draft in self._out.glob(f"{MANIFEST}.{'[0-9a-f]' * 12}{DRAFT_SUFFIX}"):
            draft.unlink(missing_ok=True)

    def _finished_set(self) -> Manifest | None:
        try:
            return read_manifest(self._out) if (self._out / MANIFEST).exists() else None
        except DataError:
            if not self._overwrite:
                raise
            return None

    def _other_jobs(self) -> list[Journal]:
        return [
            Journal(folder)
            for folder in sorted(self._out.iterdir())
            if re.fullmatch("shards-[0-9a-f]{12}", folder.name)
            and folder != self.journal.folder
            and (folder / SETTINGS).exists()
        ]

    def _require_overwrite(self, what: str, folder: Path) -> None:
        if not self._overwrite:
            raise UsageError(
                f"{self._out} holds {what} that differs from this one ({self._identity.difference(folder)}); "
                "pass --overwrite to replace it, or choose another -o"
            )
