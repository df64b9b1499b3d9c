"""Stage 3: the splits, each training split's policies, and every new row. Nothing is written."""

from dataclasses import dataclass, replace

import numpy as np

from augkit.build.executors.executor import Executor
from augkit.build.folder.history import History
from augkit.build.folder.update import KeptShard, earlier_new_rows, kept_shards
from augkit.build.policies import Policies, choose_policies
from augkit.build.request import Request
from augkit.build.rows import RealRows
from augkit.build.stages.source import Source
from augkit.errors import DataError, UsageError, some
from augkit.planning.leaks import Leak, copies_notice, find_leaks, left_out_notice
from augkit.planning.plan import Plan, plan_rows
from augkit.planning.rows import Rows, training
from augkit.planning.settings import SplitSettings
from augkit.planning.splits import holds_out, make_splits


@dataclass(frozen=True)
class JobPlan:
    rows: Rows
    plan: Plan
    seed: int
    policies: Policies
    #: The splits that augkit divided, in this job or in the one that made its source.
    made: set[str]
    leaks: list[Leak]
    #: The rows that were too short to search for copies, or None if there was no search.
    unchecked: int | None
    notices: list[str]
    #: The shards of new rows that an update takes over as they are.
    kept: list[KeptShard]
    #: Where every clip has been, for the next update; and the held-out clips that this job trains on.
    history: History
    moved: list[str]


def make_plan(
    request: Request, source: Source, real: RealRows, history: History, executor: Executor
) -> JobPlan:
    """Rows that are only expected get the same plan, without the parts that need their features."""
    rows, splitting = real.table.for_planning(source.recipe.classes), _splitting(request, source)
    unchecked = None
    if real.store and holds_out(real.given, splitting) and not splitting.ignore_copies:
        rows, unchecked = _with_copies(request, source, real, rows, executor)
    before = history.of(real.table)
    if not real.store and (
        changed := set(source.changes.changed)
    ):  # Only decoding tells which clips these are.
        before[[path in changed for path in real.table["path"]]] = -1
    earlier = history.earlier(before, real.table, request.base["made_splits"]) if request.base else None
    division = make_splits(rows, real.given, splitting, earlier)
    if request.base and (lost := set(request.base["made_splits"]) - division.splits.keys()):
        raise UsageError(
            f"--update keeps the splits of {request.out}, but {request.source} does not give "
            f"{some(sorted(lost))}; name the set's own source, {request.base['source']['path']}, or pass "
            "--overwrite"
        )
    if request.new_rows and not any(mask.any() for mask in training(division.splits).values()):
        raise DataError(
            f"{request.source} has only the splits {', '.join(division.splits)}, and new rows come from "
            "training rows alone; for its features, use `augkit extract`"
        )
    policies = choose_policies(request, source.recipe, real, rows, division.splits)

    old = earlier_new_rows(request, history.job, real) if earlier and real.store else []
    if earlier and old:
        earlier = earlier._replace(new_rows=KeptShard.by_split(old))
    plan = plan_rows(rows, division, request.new_rows, policies.of_split, splitting.seed, earlier)

    inherited = source.manifest["made_splits"] if source.manifest else ()
    made, ids = plan.made | (plan.splits.keys() & inherited), real.table["id"]
    notices = [*plan.notices, *left_out_notice(plan.left_out, ids), *policies.notices]
    return JobPlan(
        rows=rows,
        plan=plan,
        seed=splitting.seed,
        policies=policies,
        made=made,
        leaks=find_leaks(rows, ids, plan.splits, made) if real.store else [],
        unchecked=unchecked,
        notices=[*notices, *copies_notice(rows, ids)] if plan.made else notices,
        kept=kept_shards(old, history.job, source.record, source.changes, real, plan, policies.of_split),
        history=history.after(before, real.table, division, bool(request.base)) if real.store else history,
        moved=history.moved_into_training(before, real.table, plan.splits),
    )


def _with_copies(
    request: Request, source: Source, real: RealRows, rows: Rows, executor: Executor
) -> tuple[Rows, int]:
    """The rows with the copies among them, and how many audible ones could not be searched."""
    from augkit.store.copies import StoredAudio  # Its kernels take time to load.

    assert real.store
    table, base = real.table, request.base
    if base and base.get("copies_checked") and real.given.keys() == {"train"}:
        # Copies among the set's old rows share their splits already. As one group, they are not compared.
        old = [shard.path.parent.name == f"shards-{base['job']}" for shard in real.store.shards]
        groups = np.where(np.repeat(old, np.diff(real.store.starts))[real.places], "", table["group"])
        table = replace(table, columns=table.columns | {"group": groups})
    audio = StoredAudio(real.store, real.places, table, source.recipe.features)
    copies = audio.copies(executor.workers, executor.map if executor.remote else None)
    return replace(rows, copies=copies.pairs), int((copies.unchecked & ~table["silent"]).sum())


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
