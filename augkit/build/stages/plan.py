"""Stage 3: the splits, each training split's policies, and every new row. Nothing is written."""

from dataclasses import dataclass, replace

import numpy as np

from augkit.build.executors.executor import Executor
from augkit.build.folder.history import History
from augkit.build.folder.output import OutputFolder
from augkit.build.folder.update import OldShard, old_shards, unchanged_shards, with_old_partners
from augkit.build.policies import choose_policies
from augkit.build.request import Request
from augkit.build.rows import RealRows
from augkit.build.stages.source import Source
from augkit.errors import DataError, UsageError, counted, some
from augkit.notices import Notice
from augkit.planning.leaks import Leak, copies_notice, find_leaks, left_out_notice
from augkit.planning.plan import Plan, plan_rows
from augkit.planning.rows import Rows, Splits, training
from augkit.planning.settings import SplitSettings
from augkit.planning.splits import holds_out, make_splits
from augkit.store.manifest import AutoEntry
from augkit.store.originals import Originals


@dataclass(frozen=True, kw_only=True)
class JobPlan(Plan):
    #: What `auto` stands for in each training split.
    auto: dict[str, AutoEntry]
    leaks: list[Leak]
    #: What the user should know of the splits. `notices` are on the quotas.
    split_notices: list[str]
    #: The rows that were too short to search for copies, or None if there was no search.
    unchecked: int | None
    #: The shards of new rows that an update takes over as they are.
    kept: list[OldShard]
    #: Where every clip has been, for the next update.
    history: History


def make_plan(
    request: Request, source: Source, real: RealRows, folder: OutputFolder, executor: Executor
) -> JobPlan:
    """Rows that are only expected get the same plan, without the parts that need their features."""
    table, base, history, splitting = real.table, request.base, folder.history, _splitting(request, source)
    rows, unchecked = table.for_planning(source.recipe.classes), None
    if real.stored and holds_out(real.given, splitting) and not splitting.ignore_copies:
        rows, unchecked = _with_copies(request, real.stored, real.given, rows, executor)

    # Until they are decoded, it is not known which clips the changed files hold.
    entries = history.of(table, unknown=() if real.stored else source.changes.changed)
    earlier = history.earlier(entries, table, base["made_splits"]) if base else None
    division = make_splits(rows, real.given, splitting, earlier)
    _require_splits(request, division.splits)

    policies = choose_policies(request, source.recipe, real, rows, division.splits, executor)
    plan = plan_rows(rows, division, request.new_rows, policies.of_split, splitting.seed, bool(policies.auto))
    kept = []
    if base and real.stored and (job := folder.finished):
        old = list(old_shards(job, plan, table))
        plan = replace(plan, new=with_old_partners(plan, old, table["silent"]))
        kept = list(unchanged_shards(old, plan, table, job.record, source.record, source.changes))

    # The splits that augkit divided in the job that made a source set are still its own.
    made = plan.made | (plan.splits.keys() & (source.manifest["made_splits"] if source.manifest else ()))
    leaks = find_leaks(rows, table["id"], plan.splits, made) if real.stored else []
    split_notices = [
        *left_out_notice(plan.left_out, table["id"]),
        *policies.notices,
        *(copies_notice(rows, table["id"]) if plan.made else ()),
        *_moved_notice(request, history.moved_into_training(entries, table, plan.splits)),
        *(Notice(str(leak), "leakage") for leak in leaks),
    ]
    return JobPlan(
        **vars(replace(plan, made=made)),
        split_notices=split_notices,
        auto=policies.auto,
        leaks=leaks,
        unchecked=unchecked,
        kept=kept,
        history=history.after(entries, table, division, bool(base)) if real.stored else history,
    )


def _with_copies(
    request: Request, stored: Originals, given: Splits, rows: Rows, executor: Executor
) -> tuple[Rows, int]:
    """The rows with the copies among them, and how many audible ones could not be searched."""
    from augkit.store.copies import StoredAudio  # Its kernels take time to load.

    table, base = stored.table, request.base
    if base and base.get("copies_checked") and given.keys() == {"train"}:
        # Copies among the set's old rows share their splits already. As one group, they are not compared.
        old = [shard.path.parent.name == f"shards-{base['job']}" for shard in stored.store.shards]
        groups = np.where(np.repeat(old, np.diff(stored.store.starts))[stored.places], "", table["group"])
        stored = replace(stored, table=replace(table, columns=table.columns | {"group": groups}))
    copies = StoredAudio(stored).copies(executor.workers, executor.map if executor.remote else None)
    return replace(rows, copies=copies.pairs), int((copies.unchecked & ~table["silent"]).sum())


def _require_splits(request: Request, splits: Splits) -> None:
    if request.base and (lost := set(request.base["made_splits"]) - splits.keys()):
        raise UsageError(
            f"--update keeps the splits of {request.out}, but {request.source} does not give "
            f"{some(sorted(lost))}; name the set's own source, {request.base['source']['path']}, or pass "
            "--overwrite"
        )
    if request.new_rows and not any(mask.any() for mask in training(splits).values()):
        raise DataError(
            f"{request.source} has only the splits {', '.join(splits)}, and new rows come from "
            "training rows alone; for its features, use `augkit extract`"
        )


def _moved_notice(request: Request, clips: list[str]) -> list[Notice]:
    cause = "the source's own splits move" if request.base else "--overwrite moves"
    remedy = "" if request.base else "; --update would have kept the splits"
    text = (
        f"{cause} {counted(len(clips), 'held-out clip')} into training ({some(clips, 3)}), so "
        f"scores on the old set and the new one cannot be compared{remedy}"
    )
    return [Notice(text, "moved")] if clips else []


def _splitting(request: Request, source: Source) -> SplitSettings:
    """An option repeated from the command that made a source set asks for the splits that it already has."""
    asked = request.settings(SplitSettings)
    stored = source.manifest["settings"]["splits"] if source.manifest else {}
    repeated = [
        name for name in ("folds", "val_fraction") if getattr(asked, name) == (stored.get(name) or -1)
    ]
    if repeated and "seed" in request.options and asked.seed != stored["seed"]:
        raise UsageError(
            f"--seed is {asked.seed}, but the splits of {request.source} were made with {stored['seed']}, "
            f"and they are kept; drop {asked.spell(repeated[0])} to change only the new rows, or start from "
            f"{source.recipe.root}"
        )
    values = asked.values()
    values.update(dict.fromkeys(repeated))
    return SplitSettings(**values)
