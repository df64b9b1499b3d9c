"""One job from start to end. Each stage returns a value that the later ones only read."""

import logging
from collections.abc import Iterable

from augkit.build.executors.executor import Executor
from augkit.build.folder import output
from augkit.build.folder.history import read_history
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
    earlier = output.earlier_jobs(request)
    history = read_history(request, earlier)
    source = read_source(request, earlier, executor)

    # The rows that the headers promise give a dry run, refuse a wrong call early, and lay out the shards.
    forecast = make_plan(request, source, source.rows, history, executor)
    expected = describe(request, source, source.rows, forecast)
    _announce(expected)
    if request.running.dry_run:
        require_no_damage(request, source.recipe.root, source.rows.damaged if source.clips else ())
        _tell(expected["notices"])
        return Summary.of(expected, request.out, "planned")
    _tell(source.notices)
    needed = _needed_bytes(source, expected)
    if not earlier:  # A set that cannot fit leaves no folder behind.
        output.require_space(request, earlier, needed)

    with output.held(request):
        same = output.is_finished(request, source.record, earlier)
        if same and earlier[0].whole and not source.changes.touched:
            return _unchanged(request)
        if not same:
            output.require_space(request, earlier, needed)
        with output.open_job(request, source.record, earlier) as journal:
            real = decode(request, source, forecast, earlier, journal, executor)
            if same and output.only_touched(request, source.record, earlier[0], real.rewritten):
                journal.discard()
                return _unchanged(request)
            plan = make_plan(request, source, real, history, executor)
            shards = write_shards(source, real, plan, journal, executor)
            manifest = describe(request, source, real, plan, shards)
            plan.history.write(journal.folder)
            output.commit(request, journal, manifest)
    _tell(notice for notice in manifest["notices"] if notice not in source.notices)
    return Summary.of(manifest, request.out, "written")


def _needed_bytes(source: Source, expected: Manifest) -> int:
    """Rows that a cap leaves out are stored for a while too, and another set's rows are only linked."""
    new_rows = sum(counts["new"] for counts in expected["counts"].values())
    return source.recipe.row_format.stored_bytes(new_rows + (len(source.rows) if source.clips else 0))


def _unchanged(request: Request) -> Summary:
    assert request.finished
    output.tidy(request.out, request.finished, abandoned_too=request.running.overwrite)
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
