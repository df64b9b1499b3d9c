"""One job from start to end. Each stage returns a value that the later ones only read."""

import logging
from collections.abc import Iterable

from augkit.build.executors.executor import Executor
from augkit.build.folder.output import OutputFolder
from augkit.build.inputs.damage import require_no_damage
from augkit.build.request import Request
from augkit.build.stages.decode import decode
from augkit.build.stages.describe import describe
from augkit.build.stages.plan import make_plan
from augkit.build.stages.source import Source, read_source
from augkit.build.stages.write import write_shards
from augkit.build.summary import Summary
from augkit.errors import counted, size_text
from augkit.store.manifest import Manifest

log = logging.getLogger("augkit")


def run_job(request: Request, executor: Executor) -> Summary:
    folder = OutputFolder(request)
    source = read_source(request, folder, executor)

    # The rows that the headers promise give a dry run, refuse a wrong call early, and lay out the shards.
    forecast = make_plan(request, source, source.rows, folder, executor)
    expected = describe(request, source, source.rows, forecast)
    _announce(expected)
    _tell(expected["notices"] if request.running.dry_run else source.notices)
    if request.running.dry_run:
        require_no_damage(request, source.recipe.root, source.rows.damaged if source.clips else ())
        return Summary.of(expected, request.out, "planned")

    needed_bytes = _needed_bytes(source, expected)
    with folder.held(needed_bytes):
        same = folder.job_with(source.record, source.entry)
        if same and same.whole and not source.changes.touched:
            return _unchanged(request, folder)
        with folder.open_job(source.record, 0 if same else needed_bytes) as journal:
            real = decode(request, source, forecast, folder, journal, executor)
            if same and folder.only_touched(same, real.rewritten):
                source.record.write(same.folder)  # So that the files are not decoded again.
                journal.discard()
                return _unchanged(request, folder)
            plan = make_plan(request, source, real, folder, executor)
            shards = write_shards(source, real, plan, journal, executor)
            manifest = describe(request, source, real, plan, shards)
            folder.commit(journal, manifest, plan.history)
    _tell(notice for notice in manifest["notices"] if notice not in source.notices)
    return Summary.of(manifest, request.out, "written")


def _needed_bytes(source: Source, expected: Manifest) -> int:
    """Rows that a cap leaves out are stored for a while too, and another set's rows are only linked."""
    decoded = len(source.rows) if source.clips else 0
    return expected["bytes"] + source.recipe.row_format.stored_bytes(decoded - expected["real_rows"])


def _unchanged(request: Request, folder: OutputFolder) -> Summary:
    assert request.finished
    folder.tidy(request.finished)
    log.info("Nothing to do: this set is finished.")
    return Summary.of(request.finished, request.out, "unchanged")


def _announce(expected: Manifest) -> None:
    counts = expected["counts"].values()
    new = sum(own["new"] for own in counts)
    reuse = max(max(own["classes"]["most_reuse"], default=0) for own in counts)
    log.info(f"Source: {expected['source']['layout']}, {counted(len(expected['classes']), 'class')}.")
    rows = f" and {new:,} new rows, up to {reuse:,} from one source" if new else " rows"
    log.info(f"Plan: {expected['real_rows']:,} real{rows}; about {size_text(expected['bytes'])}.")


def _tell(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        log.warning(notice)
