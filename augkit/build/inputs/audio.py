"""A source of labelled audio: its catalog as a table of clips, and the rows that their headers promise."""

from collections import Counter
from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_intdigest

from augkit import limits
from augkit.audio.windows import SLIVER
from augkit.build.executors.executor import Executor
from augkit.build.folder.record import FILE, Inputs
from augkit.build.inputs import checks
from augkit.build.inputs.damage import require_no_damage, require_whole_download
from augkit.build.inputs.headers import default_duration, read_headers, settle_channels
from augkit.build.inputs.stored import require_same_rows
from augkit.build.request import Request
from augkit.build.rows import CUT, RealRows, SourceRows, row_table
from augkit.errors import DataError, UsageError, some
from augkit.events import EVENT
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.notices import Notice
from augkit.ragged import Ragged, ranks
from augkit.seld.settings import SPATIAL_OF_FEATURES
from augkit.sources import recognise
from augkit.sources.assembly.new_files import without_new_files
from augkit.sources.catalog import Catalog, Clip
from augkit.sources.settings import SourceSettings
from augkit.store.manifest import SourceEntry, original_shards, read_manifest
from augkit.store.recipe import Recipe
from augkit.store.table import RowTable, own_column, read_table, text_column


def read_audio(request: Request, known: Inputs, executor: Executor) -> SourceRows:
    model, features, rows = _settings(request)
    ungrouped = _split_without_groups(request)
    catalog = _catalog(request, features, model, ungrouped)
    root, notices = catalog.root, list(catalog.notices)
    require_whole_download(request, root, catalog.missing)
    paths = list(dict.fromkeys(clip.path for clip in catalog.clips))
    files, damaged = read_headers(root, paths, known, executor)
    damaged += catalog.missing
    if not files["channels"].any():
        require_no_damage(request, root, damaged, usable=False)

    choice, channel_count, unfit = settle_channels(files["channels"], rows.channels)
    if model and model.channel_count != channel_count:
        odd = [
            path for path, count in zip(paths, files["channels"], strict=True) if count != model.channel_count
        ]
        raise DataError(
            f"{request.like or request.out} has {model.channel_count} channels in a row, but this audio "
            f"gives {channel_count} ({some(odd)}); "
            + ("choose them with --channels" if request.like else "remove those files")
        )
    if choice != rows.channels:
        notices.append(
            Notice(
                "the files are a mixture of mono and stereo, so stereo is averaged to mono", "mixed-channels"
            )
        )
    clips = _clip_table(catalog, paths, files)
    np.add.at(files["labels"], clips["file"], np.fromiter(map(_label_digest, catalog.clips), np.uint64))
    unusable = {
        clip: unfit[clips["channels"][clip]]
        for clip in np.flatnonzero(np.isin(clips["channels"], list(unfit))).tolist()
    }
    seconds = np.where(clips["channels"] > 0, files["seconds"][clips["file"]], np.inf)
    unusable |= checks.misplaced_segments(clips, seconds)
    damaged += [(clips["path"][clip], reason) for clip, reason in unusable.items()]
    usable = np.setdiff1d(np.flatnonzero(clips["channels"]), list(unusable))
    if unusable:
        require_no_damage(request, root, damaged, usable.size > 0)
    clips, splits = clips.take(usable), [catalog.clips[clip].splits for clip in usable.tolist()]

    longest = float(clips["seconds"].max())
    usual = min(catalog.duration, longest) if catalog.duration else default_duration(clips["seconds"])
    duration = rows.duration or features.default_duration(longest) or usual
    rows = replace(
        rows, channels=choice, duration=max(1, round(duration * features.sample_rate)) / features.sample_rate
    )
    spatial = catalog.spatial if choice in ("keep", "0,1,2,3") else None
    recipe = Recipe(
        root,
        features,
        rows,
        channel_count,
        catalog.classes,
        catalog.label_kind,
        catalog.column_names,
        spatial,
    )
    checks.require_fitting_rates(request, recipe, clips)
    checks.require_labelled_channels(recipe, clips)
    notices += checks.late_events(clips)
    clips, expected = _expected_rows(clips, splits, recipe)
    entry: SourceEntry = {
        "path": str(request.source),
        "root": str(root),
        "layout": catalog.layout,
        "sample_rates": [
            [rate, count] for rate, count in Counter(files["sample_rate"].tolist()).most_common() if rate
        ],
        "groups_from": catalog.groups_from,
        "group_doubt": catalog.group_doubt,
        "left_out": catalog.left_out,
    }
    if ungrouped:
        del entry["groups_from"]  # As in the set's first manifest, so that the next update does the same.
    missing = list(dict.fromkeys(path for path, _ in catalog.missing).keys() - set(paths))
    inputs = Inputs(paths + sorted(missing), np.append(files, np.zeros(len(missing), FILE)))
    return SourceRows(recipe, clips, replace(expected, damaged=damaged), entry, notices, inputs)


def _settings(request: Request) -> tuple[Recipe | None, FeatureSettings, RowSettings]:
    """The set that the rows must match, if there is one, and the settings of features and rows."""
    if not (request.base or request.like):
        features = request.settings(FeatureSettings)
        return None, features, RowSettings.for_features(features, **request.given(RowSettings))
    if request.base:
        model = Recipe.stored_in(request.base)
        if request.like and Recipe.stored_in(read_manifest(request.like)).features != model.features:
            raise UsageError(
                f"{request.out} does not have the features of --like {request.like}; pass --overwrite"
            )
        require_same_rows(request, model, request.out, "pass --overwrite to start afresh")
        return model, model.features, model.rows
    model = Recipe.stored_in(read_manifest(request.like or ""))
    require_same_rows(request, model, request.like, "drop --like", features_only=True)
    mono = {"channels": "mean"} if model.channel_count == 1 and model.rows.channels == "keep" else {}
    rows = model.rows.values() | mono | request.given(RowSettings)
    return model, model.features, RowSettings.for_features(model.features, **rows)


def _split_without_groups(request: Request) -> bool:
    """Whether this updates a split that 0.1.0 made without groups. Later versions find more by themselves."""
    base, named = request.base, request.options.keys() & {"group_column", "pattern"}
    if not base or not base["made_splits"] or "groups_from" in base["source"] or named:
        return False
    table = read_table(request.out / original_shards(base)[0], ("path", "group"))
    return bool((table["group"] == table["path"]).all())


def _catalog(request: Request, features: FeatureSettings, model: Recipe | None, ungrouped: bool) -> Catalog:
    spatial = SPATIAL_OF_FEATURES.get(features.features, model and model.spatial)
    settings = request.settings(SourceSettings, {"spatial": spatial})
    labelled = request.command != "extract"
    catalog = recognise.read_source(request.source, settings, skip=request.out, labelled=labelled)
    if ungrouped and (catalog.groups_from or catalog.group_doubt):
        text = (
            f"the source seems to have groups ({catalog.groups_from or 'values repeat'}), but augkit 0.1.0 "
            "divided this set without them, so one group can be on both sides; --update keeps that split, "
            "and --overwrite makes one that keeps groups together"
        )
        clips, notices = [clip._replace(group="") for clip in catalog.clips], [Notice(text, "leakage")]
        catalog = replace(catalog, clips=clips, group_doubt="", notices=catalog.notices + notices)
    if request.makes_split({split for own in {clip.splits for clip in catalog.clips} for split in own}):
        catalog = without_new_files(catalog)
        if catalog.group_doubt:
            raise UsageError(catalog.group_doubt)
    clips, classes = [clip for clip in catalog.clips if clip.splits], catalog.classes
    if model:  # A label must mean the same index in both sets.
        classes = tuple(dict.fromkeys(model.classes + classes))
        numbers = np.array([classes.index(name) for name in catalog.classes], np.int32)
        for events in (clip.events for clip in clips if clip.events is not None):
            events["label"] = numbers[events["label"]]
    return replace(catalog, clips=clips, classes=classes)


def _clip_table(catalog: Catalog, paths: list[str], files: np.ndarray) -> RowTable:
    """The catalog by column, with each clip's header. Millions of clips take far less memory this way."""
    clips, numbers = catalog.clips, {name: number for number, name in enumerate(catalog.classes)}
    file_numbers = {path: number for number, path in enumerate(paths)}
    of_clip = np.array([file_numbers[clip.path] for clip in clips])
    start = np.array([clip.start for clip in clips], np.float64)
    end = np.array([np.inf if clip.end is None else clip.end for clip in clips], np.float64)
    columns = {
        "id": text_column(map(_clip_id, clips)),
        "path": text_column(clip.path for clip in clips),
        "group": text_column(clip.group or clip.path for clip in clips),
        "file": of_clip,
        "start": start,
        "end": end,
        "seconds": np.maximum(np.minimum(end, files["seconds"][of_clip]) - start, 0),
        "channels": files["channels"][of_clip],
        "sample_rate": files["sample_rate"][of_clip],
    }
    for position, name in enumerate(catalog.column_names):
        columns[own_column(name)] = text_column(clip.columns[position] for clip in clips)
    numbered = {names: [numbers[name] for name in names] for names in {clip.labels for clip in clips}}
    events = None
    if catalog.label_kind in ("events", "directions"):
        nothing = np.empty(0, EVENT)
        events = Ragged.from_arrays(
            [nothing if clip.events is None else clip.events for clip in clips], EVENT
        )
    return RowTable(columns, Ragged.from_numbers([numbered[clip.labels] for clip in clips]), events)


def _clip_id(clip: Clip) -> str:
    """The path, and the segment if the clip is not the whole file."""
    if clip.start or clip.end is not None:
        return f"{clip.path}#t={clip.start!r},{'' if clip.end is None else repr(clip.end)}"
    return clip.path


def _label_digest(clip: Clip) -> int:
    return xxh3_64_intdigest(
        repr(clip[1:7]).encode() + (b"" if clip.events is None else clip.events.tobytes())
    )


def _expected_rows(
    clips: RowTable, splits: list[tuple[str, ...]], recipe: Recipe
) -> tuple[RowTable, RealRows]:
    """The clips with their numbers of `windows` and `rows`, and those rows, if the headers are right."""
    rate, size = recipe.features.sample_rate, recipe.window_samples
    samples = np.maximum(np.round(clips["seconds"] * rate), 1).astype(np.int64)
    windows = np.maximum(samples // size + (samples % size >= SLIVER * size), 1)
    windows = windows if recipe.rows.windows == "tile" else np.ones_like(windows)
    apart = clips["channels"] if recipe.rows.channels == "split" else np.ones_like(windows)
    counts = windows * apart
    if counts.sum() > limits.MAX_ROWS:
        raise UsageError(
            f"windows of {recipe.window_seconds:g} s give {counts.sum():,} rows, and a set holds at most "
            f"{limits.MAX_ROWS:,}; raise --duration, or pass --windows first"
        )
    cuts = np.zeros(counts.sum(), CUT)
    cuts["clip"] = of_row = np.repeat(np.arange(len(clips)), counts)
    cuts["window"], channel = np.divmod(ranks(counts), apart[of_row])
    cuts["channel"] = channel if recipe.rows.channels == "split" else -1
    first = np.maximum(np.minimum(cuts["window"] * size, samples[of_row] - size), 0)
    cuts["start"], cuts["length"] = clips["start"][of_row] + first / rate, np.minimum(samples[of_row], size)
    table = row_table(clips, cuts, recipe)
    table.columns.update(silent=np.zeros(len(cuts), bool), row_hash=np.arange(len(cuts), dtype=np.uint64))

    combinations: dict[tuple[str, ...], int] = {}
    codes = np.array([combinations.setdefault(own, len(combinations)) for own in splits])[of_row]
    names = dict.fromkeys(name for own in combinations for name in own)
    given = {name: np.array([name in own for own in combinations])[codes] for name in names}
    counted = replace(clips, columns=clips.columns | {"windows": windows, "rows": counts})
    return counted, RealRows(table, given, np.full(len(cuts), -1), cuts["dropped"].copy())
