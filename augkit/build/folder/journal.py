"""One job's folder of shards, and the record of which are finished."""

import json
import re
import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from augkit.store.writer import DRAFT_SUFFIX, Draft, checksum, whole_file

SETTINGS, INPUTS, RECEIPTS, REPLACEABLE = "job.json", "inputs.txt", "receipts.jsonl", "stopped-by-error"
_RECORDS = (RECEIPTS, INPUTS, REPLACEABLE, SETTINGS)
_SHARD = r"(originals|regrouped|linked|new)-\d{5,}\.h5"
_DRAFT = rf".+\.[0-9a-f]{{12}}{re.escape(DRAFT_SUFFIX)}"


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Write a text file that is either absent, as it was, or whole."""
    with whole_file(path) as draft, open(draft, "w", encoding="utf-8") as file:
        file.writelines(pieces)


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder, self._writing = folder, threading.Lock()
        #: By file name, for each shard that is finished and still has its size.
        self.receipts: dict[str, dict[str, Any]] = {}
        lines = (folder / RECEIPTS).read_bytes().splitlines() if (folder / RECEIPTS).exists() else []
        for line in lines:
            with suppress(ValueError, OSError):  # A line that a kill cut short, or a shard that is gone.
                name, receipt = json.loads(line)
                if (folder / name).stat().st_size == receipt["bytes"]:
                    self.receipts[name] = receipt

    @property
    def worth_keeping(self) -> bool:
        """Whether there is work to resume. A job that bad data or a wrong option stopped has to change."""
        return bool(self.receipts) and not (self.folder / REPLACEABLE).exists()

    def commit(self, draft: Draft) -> None:
        draft.commit()
        # The line break comes first, to part this line from one that was cut short.
        with self._writing, open(self.folder / RECEIPTS, "a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([draft.path.name, draft.receipt]))
        self.receipts[draft.path.name] = draft.receipt

    def forget_changed(self) -> None:
        """Stop trusting the shards whose checksums no longer hold."""
        self.receipts = {
            name: receipt
            for name, receipt in self.receipts.items()
            if checksum(self.folder / name) == receipt["checksum"]
        }

    def remove_drafts(self) -> None:
        self._remove(_DRAFT, ())

    def keep_only(self, shards: Collection[str]) -> None:
        self._remove(f"{_SHARD}|{_DRAFT}", shards)

    def discard(self) -> None:
        """Remove all that augkit wrote here, and the folder if nothing else is in it."""
        self.keep_only(())
        for name in _RECORDS:
            (self.folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _remove(self, pattern: str, spared: Collection[str]) -> None:
        for file in self.folder.glob("*"):
            if re.fullmatch(pattern, file.name) and file.name not in spared:
                file.unlink(missing_ok=True)
