"""A job that has written to the output folder before."""

from functools import cached_property
from pathlib import Path

from augkit.build.folder.journal import Journal, Receipt
from augkit.build.folder.record import JobRecord
from augkit.store.manifest import Manifest, shard_name
from augkit.store.table import ORIGINAL


class EarlierJob:
    def __init__(self, folder: Path, manifest: Manifest | None, check_sums: bool) -> None:
        """`manifest` is None unless this job made the folder's finished set."""
        self.folder, self.manifest, self._check_sums = folder, manifest, check_sums
        self.record = JobRecord.read(folder)

    @cached_property
    def journal(self) -> Journal:
        listed = self.manifest["shards"] if self.manifest else {}
        return Journal(
            self.folder, {Path(name).name: dict(listed[name]) for name in listed}, self._check_sums
        )

    @property
    def whole(self) -> bool:
        """Whether it is finished, and has lost no shard since."""
        listed = self.manifest["shards"] if self.manifest else None
        return listed is not None and all(Path(name).name in self.journal.receipts for name in listed)

    def shards(self, real: bool) -> dict[Path, Receipt]:
        """The receipts of its shards of real rows, or of new rows. Of an unfinished job, what it decoded."""
        receipts = {self.folder / name: receipt for name, receipt in sorted(self.journal.receipts.items())}
        return {
            path: receipt
            for path, receipt in receipts.items()
            if (receipt["method"] == ORIGINAL) == real
            and receipt["rows"]
            and (shard_name(path) in self.manifest["shards"] if self.manifest else "damaged" in receipt)
        }
