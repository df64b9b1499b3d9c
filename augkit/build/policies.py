"""The policies of each training split: `auto` made definite, and held-out audio never mixed in."""

from functools import partial
from operator import methodcaller
from typing import Literal, NamedTuple

import numpy as np

from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.policy import Policy, as_policy
from augkit.build.executors.executor import Executor
from augkit.build.request import Request
from augkit.build.rows import RealRows
from augkit.frontend.extractor import Extractor
from augkit.frontend.settings import FeatureSettings
from augkit.planning.rows import Rows, Splits, training
from augkit.planning.settings import SplitSettings
from augkit.store.manifest import AutoEntry
from augkit.store.originals import Originals
from augkit.store.recipe import Recipe


class Policies(NamedTuple):
    #: For each training split, the policies that share its new rows, and what `auto` stands for there.
    of_split: dict[str, list[Policy]]
    auto: dict[str, AutoEntry]
    notices: list[str]


def choose_policies(
    request: Request, recipe: Recipe, real: RealRows, rows: Rows, splits: Splits, executor: Executor
) -> Policies:
    chosen = Policies({split: list(request.methods) for split in training(splits)}, {}, [])
    if any(method.has_auto for method in request.methods):
        kept = request.base.get("auto", {}) if request.base else {}
        missing = {split: splits[split] for split in chosen.of_split if split not in kept}
        # Local workers share the folds. A cluster's would each have to be sent the table of all rows.
        each = executor.map if real.stored and not executor.remote else map
        found = each(partial(_choose_auto, request, recipe, real, rows), list(missing.values()))
        entries = kept | dict(zip(missing, found, strict=True))
        for split, own in chosen.of_split.items():
            chosen.auto[split] = entries[split]
            own[:] = (method.with_auto(as_policy(entries[split]["policy"])) for method in own)

    files = {file for method in request.methods for step in method.steps for file in step.files()}
    if files and real.stored:
        from augkit.store.mixed_in import barred_files, barred_notice  # Its kernels take time to load.

        barred = barred_files(files, splits, real.stored, not request.settings(SplitSettings).ignore_copies)
        for split, own in chosen.of_split.items():
            own[:] = (policy.with_steps(methodcaller("without_files", barred[split])) for policy in own)
        chosen.notices.extend(barred_notice(barred))
    return chosen


def _choose_auto(request: Request, recipe: Recipe, real: RealRows, rows: Rows, mask: np.ndarray) -> AutoEntry:
    """The steps that suit one split's audible training rows. Rows that are only expected check none."""
    from augkit.augmentation.auto.choice import choose  # Other policies need not load its methods.
    from augkit.augmentation.auto.sample import Examples

    members, examples = np.flatnonzero(mask & ~real.table["silent"]), None
    if real.stored and members.size and recipe.classes:
        read = partial(_levels, real.stored, members)
        examples = Examples(read, rows.labels.take(members), rows.keys[members], rows.groups[members])
    waveforms = recipe.row_format.is_waveform
    can_rotate = bool(recipe.spatial) and recipe.channel_count == 4 and (waveforms or recipe.root.is_dir())
    output: Literal["waveform", "spectrogram"] = (
        "waveform" if waveforms or request.writes_audio else "spectrogram"
    )
    choice = choose(examples, label_kind=recipe.label_kind, output=output, can_rotate=can_rotate)
    return {"policy": choice.text, "reasons": list(choice.reasons)}


def _levels(originals: Originals, members: np.ndarray, positions: np.ndarray) -> Batch:
    """The spectrograms of some of `members`. Stored samples give the default log-mel."""
    recipe, batch = originals.recipe, originals.features(members[positions])
    if not recipe.row_format.is_waveform:
        return batch
    extractor = Extractor(features := FeatureSettings(sample_rate=recipe.features.sample_rate))
    frames = [extractor.valid_frames(length, recipe.window_samples) for length in batch.valid.tolist()]
    layout = Layout("db", recipe.channel_count, extractor.band_hz, features.frame_seconds, False)
    return Batch(np.stack(list(map(extractor, batch.values))), np.array(frames), layout)
