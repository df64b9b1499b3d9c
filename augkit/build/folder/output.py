"""The jobs in a set's folder: which may be replaced, and how a new one takes the old one's place.

Each job has a subfolder, so an old set stays whole until the new manifest is written.
"""

import json
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from augkit.build.folder.journal import Journal
from augkit.build.folder.record import SETTINGS, Record
from augkit.build.request import Request, read_finished
from augkit.errors import AugkitError, DataError, UsageError, counted, size_text, some
from augkit.store.manifest import MANIFEST, Manifest
from augkit.store.output import REPORT, claimed, has_mark, write_whole
from augkit.store.table import ORIGINAL
from augkit.store.writer import DRAFT_SUFFIX, sync


@dataclass(frozen=True)
class EarlierJob:
    """A job that has written to the output folder."""

    folder: Path
    record: Record
    #: None unless this job made the folder's finished set.
    manifest: Manifest | None
    check_sums: bool

    @cached_property
    def journal(self) -> Journal:
        listed = self.manifest["shards"] if self.manifest else {}
        return Journal(self.folder, {Path(name).name: dict(listed[name]) for name in listed}, self.check_sums)

    @property
    def whole(self) -> bool:
        """Whether it is finished, and has lost no shard since."""
        return self.manifest is not None and _names(self.manifest) <= self.journal.receipts.keys()

    def shards(self, real: bool) -> dict[Path, dict]:
        """The receipts of its shards of real rows, or of new rows. Of an unfinished job, what it decoded."""
        listed = self.manifest and _names(self.manifest)
        return {
            self.folder / name: receipt
            for name, receipt in sorted(self.journal.receipts.items())
            if (receipt["method"] == ORIGINAL) == real
            and receipt["rows"]
            and (name in listed if listed else "damaged" in receipt)
        }


def earlier_jobs(request: Request) -> list[EarlierJob]:
    """The jobs in the output folder, with the finished one first."""
    manifest, check_sums = request.finished, request.running.overwrite
    finished = [request.out / f"shards-{manifest['job']}"] if manifest else []
    return [
        EarlierJob(folder, Record.read(folder), manifest if folder in finished else None, check_sums)
        for folder in dict.fromkeys(finished + _job_folders(request.out))
    ]


def is_finished(request: Request, record: Record, earlier: list[EarlierJob]) -> bool:
    """Whether the folder's finished set has the settings and inputs of `record`.

    Raises `UsageError` if the folder holds another job that this one may not replace.
    """
    running, same = request.running, False
    for job in earlier:
        settings, inputs = record.other_settings(job.record), record.inputs.since(job.record.inputs).phrases()
        if job.manifest and not (settings or inputs):
            same = not (running.overwrite and "updated_from" in job.manifest)
            continue
        allowed = same or running.overwrite or (running.update and (request.base or not settings))
        if (settings or inputs) and not allowed and (job.manifest or job.journal.worth_resuming):
            raise differs(request, job, settings + inputs, bool(inputs))
    return same


def differs(request: Request, job: EarlierJob, differences: list[str], in_inputs: bool) -> UsageError:
    cause = "; ".join(differences) if job.record.settings else "its record of settings is gone"
    update = "--update to bring it up to date and keep its splits, " * bool(in_inputs and job.manifest)
    return UsageError(
        f"{request.out} holds {'a ' if job.manifest else 'an un'}finished set that differs from this one "
        f"({cause}); pass {update}--overwrite to replace it, or choose another -o"
    )


def only_touched(request: Request, record: Record, job: EarlierJob, rewritten: list[str]) -> bool:
    """Whether the finished set is right after all, now that the files that were touched are decoded."""
    running = request.running
    if rewritten and not (running.overwrite or running.update):
        raise differs(request, job, [f"changed files: {some(rewritten)}"], in_inputs=True)
    if rewritten or running.overwrite or not job.whole:
        return False
    record.write(job.folder)
    return True


def require_space(request: Request, earlier: list[EarlierJob], needed: int) -> None:
    """`needed` is the size of the whole job, of which some may be on the disk already."""
    out = request.out
    for job in earlier:
        # A finished set stays until the new one is whole. Only an update is sure to share its real rows.
        receipts = job.journal.receipts if not job.manifest else job.shards(real=True) if request.base else {}
        needed -= sum(receipt["bytes"] for receipt in receipts.values())
    free = shutil.disk_usage(next(place for place in (out, *out.parents) if place.exists())).free
    if needed > free:
        raise AugkitError(
            f"the set needs about {size_text(needed)}, but the disk of {out} has {size_text(free)} free; "
            "make room, choose another -o, lower --target, or pass --dtype float16"
        )


@contextmanager
def held(request: Request) -> Iterator[None]:
    """Hold the output folder against other runs."""
    with claimed(request.out, "set"):
        if read_finished(request.out, request.running.overwrite) != request.finished:
            raise AugkitError(f"another run has just written to {request.out}; run this command again")
        yield


@contextmanager
def open_job(request: Request, record: Record, earlier: list[EarlierJob]) -> Iterator[Journal]:
    """The job's own subfolder, with the shards that it finished before."""
    # An update's shards follow from those that it starts with.
    base = " ".join([request.base["job"], *sorted(earlier[0].journal.receipts)]) if request.base else ""
    folder = request.out / f"shards-{record.fingerprint(base)}"
    for job in earlier:
        if not job.manifest and job.folder != folder:  # Only its decoded rows are of use now.
            job.journal.allow_replacing()
            job.journal.keep_only({path.name for path in job.shards(real=True)})
    folder.mkdir(exist_ok=True)
    record.write(folder)
    journal = Journal(folder, check_sums=request.running.overwrite)
    journal.allow_replacing(False)
    if journal.receipts:
        logging.getLogger("augkit").info(f"Resuming with {counted(len(journal.receipts), 'finished shard')}.")
    try:
        yield journal
    except (DataError, UsageError):  # This job cannot be finished, so the next one will differ.
        journal.allow_replacing()
        raise
    finally:
        if folder.exists():
            journal.keep_only({file.name for file in folder.glob("*.h5")})


def commit(request: Request, journal: Journal, manifest: Manifest) -> None:
    """Make the job's shards the folder's set."""
    out = request.out
    sync(journal.folder)
    if not (request.finished and request.finished["job"] == manifest["job"]) and has_mark(out / REPORT):
        (out / REPORT).unlink()  # It describes the set that is being replaced.
    write_whole(out / MANIFEST, [json.dumps(manifest, indent=1), "\n"])
    sync(out)
    tidy(out, manifest)


def tidy(out: Path, manifest: Manifest, abandoned_too: bool = True) -> None:
    """Remove what earlier jobs and killed runs have left beside the finished set."""
    for folder in _job_folders(out):
        if folder.name == f"shards-{manifest['job']}":
            Journal(folder).keep_only(_names(manifest))
        elif abandoned_too or not Journal(folder).worth_resuming:
            Journal(folder).discard()
    for draft in out.glob(f"{MANIFEST}.{'[0-9a-f]' * 12}{DRAFT_SUFFIX}"):
        draft.unlink(missing_ok=True)


def _job_folders(out: Path) -> list[Path]:
    folders = (record.parent for record in out.glob(f"shards-*/{SETTINGS}"))
    return sorted(folder for folder in folders if re.fullmatch("shards-[0-9a-f]{12}", folder.name))


def _names(manifest: Manifest) -> set[str]:
    return {Path(name).name for name in manifest["shards"]}
