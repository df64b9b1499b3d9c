"""One job's folder of shards, and the receipts of those that are finished."""

import json
import re
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from augkit.build.executors.executor import Executor
from augkit.build.folder.record import RECORD_FILES
from augkit.store.writer import DRAFT_SUFFIX, Draft, checksum

#: What a task says of its shard: the manifest's entry, and more.
Receipt = dict[str, Any]

SPLITS = "splits.npz"
_RECEIPTS, _REPLACEABLE = "receipts.jsonl", "stopped-by-error"
_SHARD = r"(originals|decoded|regrouped|linked|new)-\d{5,}\.h5"
_DRAFT = rf".+\.[0-9a-f]{{12}}{re.escape(DRAFT_SUFFIX)}"


class Journal:
    def __init__(self, folder: Path, known: Mapping[str, Receipt] = {}, check_sums: bool = False) -> None:
        """`known` are receipts from a manifest. `check_sums` reads each shard to see that it is whole."""
        self.folder, self._writing, claimed = folder, threading.Lock(), dict(known)
        for line in (folder / _RECEIPTS).read_bytes().splitlines() if (folder / _RECEIPTS).exists() else ():
            with suppress(ValueError):  # A line that a kill cut short.
                claimed.update([json.loads(line)])
        #: By file name, for each shard that is finished and still whole.
        self.receipts: dict[str, Receipt] = {}
        for name, receipt in claimed.items():
            with suppress(OSError):
                whole = (folder / name).stat().st_size == receipt["bytes"]
                if whole and (not check_sums or checksum(folder / name) == receipt["checksum"]):
                    self.receipts[name] = receipt

    def write(
        self,
        executor: Executor,
        stage: str,
        rows: Mapping[str, int],
        task: Callable[[int, Path], Callable[[], Draft]],
    ) -> dict[Path, Receipt]:
        """Write the shards that are not finished yet, and return the receipts of all.

        `rows` gives each shard's name and about its size. `task(number, path)` makes the task for one.
        """
        names = list(rows)
        missing = [number for number, name in enumerate(names) if name not in self.receipts]
        sizes = [rows[names[number]] for number in missing]
        drafts = executor.run(
            stage,
            lambda index: task(missing[index], self.folder / names[missing[index]]),
            sizes,
            sum(rows.values()) - sum(sizes),
        )
        # Waiting for the disk takes no CPU, so it happens here while the workers go on.
        committer, commits = ThreadPoolExecutor(4), list[Future]()
        try:
            with closing(drafts):
                for _, draft in drafts:
                    commits.append(committer.submit(self._commit, draft))
                    while commits and commits[0].done():
                        commits.pop(0).result()
            for commit in commits:
                commit.result()
        except KeyboardInterrupt:
            committer.shutdown(cancel_futures=True)
            raise
        finally:
            committer.shutdown()
        return {self.folder / name: self.receipts[name] for name in names}

    def _commit(self, draft: Draft) -> None:
        draft.commit()
        # The line break comes first, to part this line from one that was cut short.
        with self._writing, open(self.folder / _RECEIPTS, "a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([draft.path.name, draft.receipt]))
        self.receipts[draft.path.name] = draft.receipt

    @property
    def worth_resuming(self) -> bool:
        return bool(self.receipts) and not (self.folder / _REPLACEABLE).exists()

    def allow_replacing(self, allowed: bool = True) -> None:
        """Let another job take this one's place without `--overwrite`."""
        if allowed:
            (self.folder / _REPLACEABLE).touch()
        else:
            (self.folder / _REPLACEABLE).unlink(missing_ok=True)

    def keep_only(self, shards: Collection[str]) -> bool:
        """Remove drafts and all other shards. Returns whether they are gone."""
        gone = True
        for file in self.folder.glob("*"):
            if re.fullmatch(f"{_SHARD}|{_DRAFT}", file.name) and file.name not in shards:
                try:
                    file.unlink(missing_ok=True)
                except PermissionError:  # Windows keeps a file that a data set has open.
                    gone = False
        return gone

    def discard(self) -> None:
        """Remove all that augkit wrote here. What is in use stays for the next job to remove."""
        self.allow_replacing()
        if self.keep_only(()):
            for name in (_RECEIPTS, SPLITS, _REPLACEABLE, *RECORD_FILES):
                (self.folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                self.folder.rmdir()
