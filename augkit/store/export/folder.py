"""An export's folder. Files are written under a hidden name, so an interrupted export never looks whole."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from augkit.errors import AugkitError, UsageError, size_text, some
from augkit.store.output import claimed, marker_of, write_whole

KIND = "export"
_MARKER = marker_of(KIND)
_RECORD, _DRAFTS = f"{_MARKER}.json", f"{_MARKER}-draft-"


class ExportFolder(NamedTuple):
    out: Path
    #: A digest of everything that decides the files.
    job: str

    @property
    def draft(self) -> Path:
        """Where the files are written. The same job finds its earlier work here."""
        return self.out / f"{_DRAFTS}{self.job}"

    def is_finished(self, overwrite: bool) -> bool:
        """Whether this very export is there already. Raises `UsageError` if another may not be replaced."""
        job, files = self._record()
        if job and job != self.job and not overwrite:
            raise UsageError(
                f"{self.out} holds an export with other settings or audio; pass --overwrite to replace it, "
                "or choose another -o"
            )
        return job == self.job and not overwrite and all((self.out / name).exists() for name in files)

    def require_space(self, needed: int) -> None:
        needed -= sum(file.stat().st_size for file in self.draft.rglob("*"))
        free = shutil.disk_usage(
            next(place for place in (self.out, *self.out.parents) if place.exists())
        ).free
        if needed > free:
            raise AugkitError(
                f"the files need about {size_text(needed)}, but the disk of {self.out} has {size_text(free)} "
                "free; make room, choose another -o, or write fewer files"
            )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the folder against other runs, and clear the drafts of other jobs."""
        with claimed(self.out, KIND):
            for draft in set(self.out.glob(f"{_DRAFTS}*")) - {self.draft}:
                shutil.rmtree(draft)
            self.draft.mkdir(exist_ok=True)
            yield

    def size(self, files: Sequence[str]) -> int:
        return sum((self.draft / name).stat().st_size for name in files)

    def summary(self) -> dict[str, Any]:
        """What the finished export was committed with."""
        return json.loads((self.out / _RECORD).read_bytes())["summary"]

    def commit(self, files: Sequence[str], summary: Mapping[str, Any]) -> None:
        """Put these files of the draft in place of an earlier export's. Files of the user's own stay."""
        old = self._record()[1]
        if theirs := [name for name in set(files) - set(old) if os.path.lexists(self.out / name)]:
            raise UsageError(
                f"{self.out} holds files that augkit did not write and never replaces "
                f"({some(sorted(theirs))}); move them, and run this command again"
            )
        write_whole(self.out / _RECORD, [json.dumps({"job": "", "files": [*old, *files]})])
        for name in reversed(old):  # The table of contents goes first, and its successor comes last.
            (self.out / name).unlink(missing_ok=True)
        for folder in sorted({parent for name in old for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.out / folder).rmdir()
        for top in dict.fromkeys(name.partition("/")[0] for name in files):
            _merge(self.draft / top, self.out / top)
        write_whole(
            self.out / _RECORD, [json.dumps({"job": self.job, "files": list(files), "summary": summary})]
        )
        shutil.rmtree(self.draft, ignore_errors=True)

    def _record(self) -> tuple[str, list[str]]:
        with suppress(OSError, ValueError, KeyError):
            record = json.loads((self.out / _RECORD).read_bytes())
            return record["job"], record["files"]
        return "", []


def _merge(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for child in list(source.iterdir()):
            _merge(child, target / child.name)
    else:
        source.replace(target)
