"""A job that writes audio files. It plans as any job does, on log-mel rows that are deleted afterwards."""

import logging
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from augkit import limits
from augkit.audio.header import open_decoder
from augkit.augmentation.randomness import key_of
from augkit.build.executors.executor import Executor
from augkit.build.folder.output import OutputFolder
from augkit.build.inputs.damage import require_no_damage
from augkit.build.inputs.headers import require_same_files
from augkit.build.request import Request
from augkit.build.rows import RealRows
from augkit.build.stages.audio_files import AudioFormat, list_files, write_files
from augkit.build.stages.decode import decode
from augkit.build.stages.describe import describe
from augkit.build.stages.plan import JobPlan, make_plan
from augkit.build.stages.source import Source, read_source
from augkit.build.summary import Summary
from augkit.errors import DataError, UsageError, size_text
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.notices import topic_of
from augkit.options import names_of
from augkit.planning.plan import plan_rows
from augkit.planning.splits import Division
from augkit.store.export.encoding import audio_bytes
from augkit.store.export.folder import KIND, ExportFolder
from augkit.store.export.settings import FormatSettings
from augkit.store.manifest import Manifest
from augkit.store.output import require_own_folder
from augkit.store.table import RowTable, text_column

log = logging.getLogger("augkit")
#: Above this rate, the sound that matters is taken to be ultrasonic, and the log-mel covers all of it.
_AUDIBLE_RATE = 96_000


def run_audio_job(request: Request, executor: Executor) -> Summary:
    require_own_folder(request.out, KIND, request.source)
    asked = _asked_options(request)
    analysis, source = _read_source(request, asked, executor)
    audio = _audio_format(request, asked, source)
    job = key_of(source.record.fingerprint(""), audio, request.running.skip_bad)
    folder = ExportFolder(request.out, f"{job:016x}")

    files, plan, forecast = _plan(analysis, source, source.rows, audio, executor)
    size = _size(source, files, plan, audio)
    if request.running.dry_run:
        require_no_damage(request, source.recipe.root, source.rows.damaged if source.clips else ())
        return _summary(describe(analysis, source, files, plan), audio, request.out, "planned", size)
    if folder.is_finished(request.running.overwrite):
        log.info("Nothing to do: these files are finished.")
        return replace(Summary(**folder.summary()), out=request.out, state="unchanged")
    log.info(f"Source: {source.entry['layout']}. Plan: up to {size_text(size)} of audio.")
    folder.require_space(size + source.recipe.row_format.stored_bytes(len(source.rows)))

    with folder.held():
        analysis = replace(analysis, out=folder.draft)
        with (draft := OutputFolder(analysis)).open_job(source.record) as journal:
            real = decode(analysis, source, forecast, draft, journal, executor)
        files, plan, _ = _plan(analysis, source, real, audio, executor)
        listing = list_files(source.recipe, files, plan)
        listing, names = write_files(source.recipe, listing, plan, audio, folder.draft, executor)
        if source.clips:
            require_same_files(source.recipe.root, sorted(set(files.table["path"])), source.record.inputs)
        names += listing.write_tables(folder.draft, names)
        manifest = describe(analysis, source, files, plan)
        manifest["notices"] += filter(None, [listing.turned_down()])
        summary = _summary(manifest, audio, request.out, "written", folder.size(names))
        folder.commit(names, summary.to_dict())
    return summary


def _plan(
    request: Request, source: Source, real: RealRows, audio: AudioFormat, executor: Executor
) -> tuple[RealRows, JobPlan, JobPlan]:
    """A row for each real file, the plan of the files, and the plan of the log-mel rows."""
    folder = OutputFolder(request)
    if audio.seconds:
        plan = make_plan(request, source, real, folder, executor)
        return real, plan, plan
    # A cap counts clips, so it waits until their windows are joined.
    uncapped = replace(
        request, options={name: value for name, value in request.options.items() if name != "cap"}
    )
    plan = make_plan(uncapped, source, real, folder, executor)
    return *_whole_clips(request, source, real, plan), plan


def _summary(manifest: Manifest, audio: AudioFormat, out: Path, state: str, size: int) -> Summary:
    """The summary, without what holds only for the log-mel rows. Its notices are logged."""
    summary = Summary.of(manifest, out, state)
    hidden = ["padding"] * (not audio.padding) + ["mixed-channels"] * (audio.channels is None)
    notices = list(dict.fromkeys(notice for notice in summary.notices if topic_of(notice) not in hidden))
    for notice in notices:
        log.warning(notice)
    for counts in summary.counts.values() if not audio.padding else ():
        counts["classes"]["padding"] = [0] * len(summary.classes)
    return replace(
        summary,
        shape=[],
        dtype=f"{audio.bits}-bit {audio.format.upper()}",
        duration=audio.seconds or 0,
        sample_rate=audio.sample_rate or 0,
        slivers=summary.slivers if audio.seconds else {"count": 0, "seconds": 0},
        bytes=size,
        notices=notices,
    )


def _asked_options(request: Request) -> dict[str, Any]:
    """The options on rate, length and channels, with those that a preset stands for."""
    given = request.given(FeatureSettings)
    unfit = [
        name
        for name in given
        if name not in ("preset", "sample_rate") and given[name] not in (None, "waveform")
    ]
    unfit += ["like"] * bool(request.like) + ["update"] * request.running.update
    unfit += ["dtype"] * ("dtype" in request.options)
    if unfit:
        remedy = {"update": "use --overwrite, or update a waveform set and export it", "dtype": "use --bits"}
        raise UsageError(
            f"--{unfit[0].replace('_', '-')} is for shards, but --format {request.options['format']} writes "
            f"audio files; {remedy.get(unfit[0], 'drop it')}"
        )
    features, rows = FeatureSettings(**given), request.given(RowSettings)
    asked: dict[str, Any] = (
        {"sample_rate": features.sample_rate} if given.get("sample_rate") or features.preset else {}
    )
    if features.preset:
        samples = features.model.samples
        asked |= {"channels": features.model.channels, "duration": samples and samples / features.sample_rate}
    asked |= {name: value for name, value in rows.items() if value is not None}
    if not asked.get("duration") and (needless := sorted(asked.keys() & {"windows", "padding"})):
        raise UsageError(
            f"--{needless[0]} needs --duration, since audio files otherwise keep their own length"
        )
    return asked


def _read_source(request: Request, asked: dict[str, Any], executor: Executor) -> tuple[Request, Source]:
    """The source, and the request for the log-mel that splits and policies are decided on."""
    options = {
        name: value for name, value in request.options.items() if name not in names_of(FeatureSettings)
    }
    options |= {name: value for name, value in asked.items() if name != "sample_rate"}
    if request.from_set:
        return (analysis := replace(request, options=options)), read_source(
            analysis, OutputFolder(analysis), executor
        )
    rate = FeatureSettings().sample_rate
    analysis = replace(request, options=options | {"sample_rate": rate})
    source = read_source(analysis, OutputFolder(analysis), executor)
    if (usual := asked.get("sample_rate") or source.entry["sample_rates"][0][0]) > _AUDIBLE_RATE:
        analysis = replace(request, options=options | {"sample_rate": usual})
        source = read_source(analysis, OutputFolder(analysis), executor)
    return analysis, source


def _audio_format(request: Request, asked: dict[str, Any], source: Source) -> AudioFormat:
    settings, rows, root = request.settings(FormatSettings), source.recipe.rows, source.recipe.root
    if not root.is_dir():
        raise UsageError(f"audio files are made from the audio, but {root} is gone; pass --audio-root")
    # One depth for all files, so that it says nothing about a file's class or about whether it is new.
    bits = settings.bits or (
        24 if any(_is_deep(root / path) for path in set(source.rows.table["path"])) else 16
    )
    cut = bool(asked.get("duration")) or request.from_set
    channels = rows.decoded_channels if "channels" in asked or request.from_set else None
    seconds = float(asked.get("duration") or rows.duration or 0) if cut else None
    # A model that makes a spectrogram pads short clips itself. For Whisper, the files would be mostly zeros.
    features = FeatureSettings(**request.given(FeatureSettings))
    model_pads = features.features != "waveform" and not request.options.get("duration")
    padding = rows.padding if asked.get("duration") and ("padding" in asked or not model_pads) else None
    return AudioFormat(settings.format, bits, asked.get("sample_rate"), channels, seconds, padding)


def _is_deep(path: Path) -> bool:
    with suppress(DataError), open_decoder(path) as decoder:  # Decoding reports the damage.
        return decoder.deep
    return False


def _whole_clips(request: Request, source: Source, real: RealRows, plan: JobPlan) -> tuple[RealRows, JobPlan]:
    """One row for each clip in place of its windows, which share their splits, and the new rows of those."""
    assert source.clips
    clips, numbers = source.clips, {name: number for number, name in enumerate(source.clips["id"])}
    ids = text_column(re.sub(r"#w\d+(?=(#c\d+)?$)", "", name) for name in real.table["id"])
    _, first, of_row = np.unique(ids, return_index=True, return_inverse=True)
    own = np.array([numbers[name if name in numbers else name.rpartition("#c")[0]] for name in ids[first]])
    labels = clips.labels.take(own)
    columns = real.table.take(first).columns | {
        "id": ids[first],
        "label": labels.first().astype(np.int64),
        "silent": np.bincount(of_row, ~real.table["silent"]) == 0,
        "duration": clips["seconds"][own],
        **{name: clips[name][own] for name in ("start", "end")},
    }
    table = RowTable(columns, labels, clips.events and clips.events.take(own))
    splits = {name: np.bincount(of_row, mask) > 0 for name, mask in plan.splits.items()}
    rows, division = (
        table.for_planning(source.recipe.classes),
        Division(splits, plan.made, plan.left_out[first]),
    )
    new = plan_rows(rows, division, request.new_rows, plan.policies, plan.seed, bool(plan.auto))
    return replace(real, table=table), replace(plan, **vars(new))


def _size(source: Source, files: RealRows, plan: JobPlan, audio: AudioFormat) -> int:
    table, headers = files.table, source.record.inputs.of(files.table["path"].tolist())[0]
    uses = np.sum(list(plan.splits.values()), axis=0)
    for new in plan.new.values():
        uses += np.bincount(new.parents[:, 0], minlength=len(table))
    usual = (source.entry.get("sample_rates") or [[48_000]])[0][0]  # A set keeps no header of each file.
    rates = audio.sample_rate or np.where(headers["sample_rate"] > 0, headers["sample_rate"], usual)
    kept = (audio.channels is None) & (table["channel"] < 0) & (headers["channels"] > 0)
    seconds = audio.seconds if audio.seconds and audio.padding else table["duration"]
    cells = seconds * rates * np.where(kept, headers["channels"], source.recipe.channel_count)
    if cells.max() * 4 > limits.MAX_ROW_BYTES:
        raise UsageError(
            f"{table['path'][cells.argmax()]} takes {size_text(cells.max() * 4)} when decoded, and the "
            f"limit for one clip is {size_text(limits.MAX_ROW_BYTES)}; cut long recordings with --duration"
        )
    return audio_bytes(cells @ uses, uses.sum(), audio.bits)
