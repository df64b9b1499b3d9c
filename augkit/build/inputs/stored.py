"""A source that is an existing set. Its real rows are used as they are."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from augkit.augmentation.randomness import keys_of
from augkit.build.folder.record import FILE, Inputs
from augkit.build.request import Request, place
from augkit.build.rows import RealRows, SourceRows
from augkit.errors import UsageError, with_value
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.options import Options
from augkit.sources.settings import SourceSettings
from augkit.store.manifest import Manifest, original_shards, splits_of
from augkit.store.originals import read_originals
from augkit.store.recipe import Recipe
from augkit.store.table import COLUMNS, own_column


def read_set(request: Request, manifest: Manifest) -> SourceRows:
    stored, folder = Recipe.stored_in(manifest), request.source
    if request.like:
        raise UsageError(f"--like needs audio, but {folder} is a set already; give its audio instead")
    remedy = f"start from {stored.root}"
    require_same_rows(request, stored, folder, remedy, free=("dtype",))
    kept = SourceSettings(**manifest["settings"]["source"])
    asked = request.settings(SourceSettings, kept.values())
    # A set's groups are stored with its rows. All that is left to say is that it has none.
    doubt, no_groups = manifest["source"].get("group_doubt"), (asked.group_column or "").lower() == "none"
    _require_same(
        asked, kept, folder, remedy, ("audio_root", "spatial", *["group_column"] * bool(doubt and no_groups))
    )
    if doubt and not no_groups and request.makes_split(manifest["splits"]):
        raise UsageError(f"{folder} has no groups, so {remedy} to make a split: {doubt}")
    dtype = request.options.get("dtype", stored.rows.dtype)
    recipe = replace(
        stored,
        root=place(asked.audio_root, "--audio-root")
        if asked.audio_root and "audio_root" in request.options
        else stored.root,
        rows=RowSettings.for_features(stored.features, **stored.rows.values() | {"dtype": dtype}),
        spatial=asked.spatial or stored.spatial,
    )
    base = Recipe.stored_in(request.base) if request.base else recipe
    if (base.features, base.rows, base.classes) != (
        recipe.features,
        recipe.rows,
        recipe.classes[: len(base.classes)],
    ):
        raise UsageError(
            f"{folder} no longer has the features and classes of {request.out}; pass --overwrite"
        )
    if recipe.label_kind == "none" and request.command == "balance":
        raise UsageError(f"{folder} has no labels, so it has no classes to balance; use expand")
    if any(map(recipe.needs_audio, request.methods)) and not recipe.root.is_dir():
        raise UsageError(
            f"waveform methods need the audio of {folder}, but {recipe.root} is gone; "
            "say where it is now with --audio-root"
        )

    columns = {*COLUMNS, *stored.feature_columns, *map(own_column, recipe.column_names)}
    originals, given = read_originals(folder, manifest, sorted(columns - {"method", "parents"}))
    names, originals = original_shards(manifest), replace(originals, recipe=recipe)
    receipts: dict[Path, dict] = {folder / name: dict(manifest["shards"][name]) for name in names}
    batches = np.repeat(np.arange(len(names)), np.diff(originals.store.starts))
    damaged = [(entry["path"], entry["reason"]) for entry in manifest["skipped"]]
    rows = RealRows(originals.table, given, batches, np.zeros_like(batches), originals, receipts, damaged)
    files = np.zeros(len(names), FILE)
    files["labels"] = keys_of(
        f"{own['checksum']} {where}"
        for own, where in zip(receipts.values(), splits_of(manifest, names), strict=True)
    )
    entry = manifest["source"].copy()
    entry.update({"path": str(folder), "root": str(recipe.root), "layout": "the real rows of an augkit set"})
    cap = manifest["settings"]["growth"].get("cap")
    notices = [f"{folder} was made with --cap {cap}, and holds only the rows it kept"] * bool(cap)
    return SourceRows(recipe, None, rows, entry, notices, Inputs(names, files))


def require_same_rows(
    request: Request,
    stored: Recipe,
    folder: Path | None,
    remedy: str,
    free: tuple[str, ...] = (),
    features_only: bool = False,
) -> None:
    """Refuse options that would make rows unlike those of the set in `folder`."""
    given, kept = request.given(FeatureSettings), stored.features
    # Another kind of features is refused first, since it may have no use for the stored options.
    for name in given.keys() & {"features", "preset"}:
        _require_same(FeatureSettings(**{name: given[name]}), kept, folder, remedy, only=name)
    _require_same(FeatureSettings(**kept.values() | given), kept, folder, remedy)
    if not features_only:
        rows = request.settings(RowSettings, stored.rows.values())
        if rows.duration is None or rows.window_samples(kept.sample_rate) == stored.window_samples:
            free += ("duration",)
        if (rows.channels, stored.rows.channels) == ("keep", "mean") and request.base:
            free += ("channels",)  # Mono and stereo files were mixed.
        _require_same(rows, stored.rows, folder, remedy, free)


def _require_same(
    asked: Options,
    kept: Options,
    folder: Path | None,
    remedy: str,
    free: tuple[str, ...] = (),
    only: str = "",
) -> None:
    for name in [only] if only else asked.values():
        if name not in free and getattr(asked, name) != getattr(kept, name):
            raise UsageError(
                f"{asked.spell(name)} is {getattr(asked, name)}, but {folder} was made "
                f"{with_value(getattr(kept, name))}, and the rows must match; drop the option, or {remedy}"
            )
