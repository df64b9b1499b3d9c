"""The jobs in a set's folder: which may be replaced, and how a new one takes the old one's place.

Each job has a subfolder, so an old set stays whole until the new manifest is written.
"""

import json
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from augkit.build.folder.earlier import EarlierJob
from augkit.build.folder.history import History, read_history
from augkit.build.folder.journal import Journal
from augkit.build.folder.record import SETTINGS, JobRecord
from augkit.build.request import Request, read_finished
from augkit.errors import AugkitError, DataError, UsageError, counted, size_text, some
from augkit.store.manifest import MANIFEST, Manifest, SourceEntry
from augkit.store.output import REPORT, claimed, has_mark, write_whole
from augkit.store.writer import DRAFT_SUFFIX, sync


class OutputFolder:
    """The folder as a job finds it.

    Attributes
    ----------
    jobs : list of EarlierJob
        All that have written here, with the finished one first.
    finished : EarlierJob or None
    history : History
        The clips that the finished set has held out, if this job keeps or replaces that set.
    """

    def __init__(self, request: Request) -> None:
        self._request, self._out, self._running = request, request.out, request.running
        manifest, overwrite = request.finished, request.running.overwrite
        own = self._out / f"shards-{manifest['job']}" if manifest else None
        self.finished = EarlierJob(own, manifest, overwrite) if own else None
        others = [EarlierJob(folder, None, overwrite) for folder in self._job_folders() if folder != own]
        self.jobs = [self.finished, *others] if self.finished else others
        self.history = (
            read_history(self.finished) if self.finished and (request.base or overwrite) else History()
        )

    @contextmanager
    def held(self, needed_bytes: int) -> Iterator[None]:
        """Hold the folder against other runs."""
        if not self.jobs:  # A set that cannot fit leaves no folder behind.
            self._require_space(needed_bytes)
        with claimed(self._out, "set"):
            if read_finished(self._out, self._running.overwrite) != self._request.finished:
                raise AugkitError(f"another run has just written to {self._out}; run this command again")
            yield

    def job_with(self, record: JobRecord, source: SourceEntry) -> EarlierJob | None:
        """The finished job, if it has the settings and inputs of `record`.

        Raises `UsageError` if the folder holds another job that this one may not replace.
        """
        running = self._running
        for job in self.jobs:
            settings, inputs = (
                record.other_settings(job.record),
                record.inputs.since(job.record.inputs).phrases(),
            )
            if job.manifest and not (settings or inputs):
                # An update notes where the audio is now, and --overwrite drops the splits of earlier updates.
                was = job.manifest["source"]
                moved = running.update and (was["path"], was["root"]) != (source["path"], source["root"])
                return None if moved or (running.overwrite and "updated_from" in job.manifest) else job
            allowed = running.overwrite or (running.update and (self.finished or not settings))
            if (settings or inputs) and not allowed and (job.manifest or job.journal.worth_resuming):
                raise self._refusal(job, settings + inputs, bool(inputs))
        return None

    def only_touched(self, job: EarlierJob, rewritten: list[str]) -> bool:
        """Whether the finished job is right after all, now that the files that were touched are decoded."""
        if rewritten and not (self._running.overwrite or self._running.update):
            raise self._refusal(job, [f"changed files: {some(rewritten)}"], in_inputs=True)
        return job.whole and not (rewritten or self._running.overwrite)

    @contextmanager
    def open_job(self, record: JobRecord, needed_bytes: int = 0) -> Iterator[Journal]:
        """The job's own subfolder, with the shards that it finished before."""
        self._require_space(needed_bytes)
        base = []
        if self.finished and self._request.base:  # An update's shards follow from those that it starts with.
            base = [self._request.base["job"], *sorted(self.finished.journal.receipts)]
        folder = self._out / f"shards-{record.fingerprint(' '.join(base))}"
        for job in self.jobs:
            if not job.manifest and job.folder != folder:  # Only its decoded rows are of use now.
                job.journal.allow_replacing()
                job.journal.keep_only({path.name for path in job.shards(real=True)})
        folder.mkdir(exist_ok=True)
        record.write(folder)
        journal = Journal(folder, check_sums=self._running.overwrite)
        journal.allow_replacing(False)
        if journal.receipts:
            logging.getLogger("augkit").info(
                f"Resuming with {counted(len(journal.receipts), 'finished shard')}."
            )
        try:
            yield journal
        except DataError, UsageError:  # This job cannot be finished, so the next one will differ.
            journal.allow_replacing()
            raise
        finally:
            if folder.exists():
                journal.keep_only({file.name for file in folder.glob("*.h5")})

    def commit(self, journal: Journal, manifest: Manifest, history: History) -> None:
        """Make the job's shards the folder's set."""
        history.write(journal.folder)
        sync(journal.folder)
        if not (self.finished and self.finished.folder == journal.folder) and has_mark(self._out / REPORT):
            (self._out / REPORT).unlink()  # It describes the set that is being replaced.
        write_whole(self._out / MANIFEST, [json.dumps(manifest, indent=1), "\n"])
        sync(self._out)
        self.tidy(manifest, abandoned_too=True)

    def tidy(self, manifest: Manifest, abandoned_too: bool = False) -> None:
        """Remove what earlier jobs and killed runs have left beside the finished set."""
        for journal in map(Journal, self._job_folders()):
            if journal.folder.name == f"shards-{manifest['job']}":
                journal.keep_only({Path(name).name for name in manifest["shards"]})
            elif abandoned_too or self._running.overwrite or not journal.worth_resuming:
                journal.discard()
        for draft in self._out.glob(f"{MANIFEST}.{'[0-9a-f]' * 12}{DRAFT_SUFFIX}"):
            draft.unlink(missing_ok=True)

    def _job_folders(self) -> list[Path]:
        folders = (record.parent for record in self._out.glob(f"shards-*/{SETTINGS}"))
        return sorted(folder for folder in folders if re.fullmatch("shards-[0-9a-f]{12}", folder.name))

    def _refusal(self, job: EarlierJob, differences: list[str], in_inputs: bool) -> UsageError:
        cause = "; ".join(differences) if job.record.settings else "its record of settings is gone"
        # Once a set has been updated, only another update keeps its splits.
        updatable = job.manifest and (in_inputs or "updated_from" in job.manifest)
        update = "--update to bring it up to date and keep its splits, " * bool(updatable)
        return UsageError(
            f"{self._out} holds {'a ' if job.manifest else 'an un'}finished set that differs from this one "
            f"({cause}); pass {update}--overwrite to replace it, or choose another -o"
        )

    def _require_space(self, needed: int) -> None:
        """`needed` is the size of the whole job, of which some may be on the disk already."""
        for job in self.jobs:
            # A finished set stays until the new one is whole. Only an update is sure to share its real rows.
            if not job.manifest or self._request.base:
                receipts = job.shards(real=True).values() if job.manifest else job.journal.receipts.values()
                needed -= sum(receipt["bytes"] for receipt in receipts)
        out = self._out
        free = shutil.disk_usage(next(place for place in (out, *out.parents) if place.exists())).free
        if needed > free:
            raise AugkitError(
                f"the set needs about {size_text(needed)}, but the disk of {out} has {size_text(free)} free; "
                "make room, choose another -o, lower --target, or pass --dtype float16"
            )
