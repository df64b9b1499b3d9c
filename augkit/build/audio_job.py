"""A job that writes audio files. It plans as any job does, on log-mel rows that are deleted afterwards."""

import logging
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from augkit import limits
from augkit.augmentation.randomness import key_of
from augkit.build.executors.executor import Executor
from augkit.build.folder import output
from augkit.build.folder.history import read_history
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
from augkit.errors import UsageError, size_text
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.notices import topic_of
from augkit.options import names_of
from augkit.planning.plan import plan_rows
from augkit.planning.splits import Division
from augkit.store.export.encoding import audio_bytes
from augkit.store.export.folder import KIND, ExportFolder
from augkit.store.export.settings import FormatSettings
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
    history = read_history(analysis, [])

    def planned(rows: RealRows) -> tuple[RealRows, JobPlan, JobPlan]:
        """The files, their plan, and the plan of the rows."""
        uncapped = replace(analysis, options={k: v for k, v in analysis.options.items() if k != "cap"})
        of_rows = make_plan(analysis if audio.seconds else uncapped, source, rows, history, executor)
        files, of_files = (rows, of_rows) if audio.seconds else _whole_clips(analysis, source, rows, of_rows)
        return files, of_files, of_rows

    def summary(files: RealRows, plan: JobPlan, state: str, size: int, more: list[str]) -> Summary:
        manifest = describe(analysis, source, files, plan)
        manifest["slivers"] = manifest["slivers"] if audio.seconds else {"count": 0, "seconds": 0}
        for counts in manifest["counts"].values() if not audio.seconds else ():
            counts["classes"]["padding"] = [0] * len(manifest["classes"])
        notices = [text for text in manifest["notices"] if _concerns_files(text, audio)] + more
        return replace(
            Summary.of(manifest, request.out, state),
            **{
                "shape": [],
                "dtype": f"{audio.bits}-bit {audio.format.upper()}",
                "duration": audio.seconds or 0,
            },
            **{"sample_rate": audio.sample_rate or 0, "bytes": size, "notices": notices},
        )

    files, plan, forecast = planned(source.rows)
    size = _size(source, files, plan, audio)
    if request.running.dry_run:
        require_no_damage(request, source.recipe.root, source.rows.damaged if source.clips else ())
        return _told(summary(files, plan, "planned", size, []))
    if folder.is_finished(request.running.overwrite):
        log.info("Nothing to do: these files are finished.")
        return Summary(**folder.summary() | {"out": request.out, "state": "unchanged"})
    log.info(f"Source: {source.entry['layout']}. Plan: up to {size_text(size)} of audio.")
    folder.require_space(size + source.recipe.row_format.stored_bytes(len(source.rows)))

    with folder.held():
        analysis = replace(analysis, out=folder.draft)
        with output.open_job(analysis, source.record, []) as journal:
            files, plan, _ = planned(decode(analysis, source, forecast, [], journal, executor))
        listing, names = write_files(
            source.recipe, list_files(source.recipe, files, plan), plan, audio, folder.draft, executor
        )
        if source.clips:
            require_same_files(source.recipe.root, sorted(set(files.table["path"])), source.record.inputs)
        names += listing.write_tables(folder.draft, names)
        result = summary(files, plan, "written", folder.size(names), [*filter(None, [listing.turned_down()])])
        folder.commit(names, result.to_dict())
    return _told(result)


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
    asked = {"sample_rate": features.sample_rate} if given.get("sample_rate") or features.preset else {}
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
        return (analysis := replace(request, options=options)), read_source(analysis, [], executor)
    rate = FeatureSettings().sample_rate
    analysis = replace(request, options=options | {"sample_rate": rate})
    source = read_source(analysis, [], executor)
    if (usual := asked.get("sample_rate") or source.entry["sample_rates"][0][0]) > _AUDIBLE_RATE:
        analysis = replace(request, options=options | {"sample_rate": usual})
        source = read_source(analysis, [], executor)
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
    padding = rows.padding if asked.get("duration") else None
    return AudioFormat(settings.format, bits, asked.get("sample_rate"), channels, seconds, padding)


def _is_deep(path: Path) -> bool:
    with suppress(soundfile.LibsndfileError), soundfile.SoundFile(path) as file:
        return file.subtype in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")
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
    splits = {name: np.bincount(of_row, mask) > 0 for name, mask in plan.plan.splits.items()}
    rows, division = (
        table.for_planning(source.recipe.classes),
        Division(splits, plan.plan.made, plan.plan.left_out[first]),
    )
    new = plan_rows(rows, division, request.new_rows, plan.policies.of_split, plan.seed)
    notices = [notice for notice in plan.notices if notice not in plan.plan.notices] + new.notices
    return replace(real, table=table), replace(plan, rows=rows, plan=new, notices=notices)


def _size(source: Source, files: RealRows, plan: JobPlan, audio: AudioFormat) -> int:
    table, headers = files.table, source.record.inputs.of(files.table["path"].tolist())[0]
    uses = np.sum(list(plan.plan.splits.values()), axis=0)
    for new in plan.plan.new.values():
        uses += np.bincount(new.parents[:, 0], minlength=len(table))
    usual = (source.entry.get("sample_rates") or [[48_000]])[0][0]  # A set keeps no header of each file.
    rates = audio.sample_rate or np.where(headers["sample_rate"] > 0, headers["sample_rate"], usual)
    kept = (audio.channels is None) & (table["channel"] < 0) & (headers["channels"] > 0)
    seconds = audio.seconds if audio.padding else table["duration"]
    cells = seconds * rates * np.where(kept, headers["channels"], source.recipe.channel_count)
    if cells.max() * 4 > limits.MAX_ROW_BYTES:
        raise UsageError(
            f"{table['path'][cells.argmax()]} takes {size_text(cells.max() * 4)} when decoded, and the "
            f"limit for one clip is {size_text(limits.MAX_ROW_BYTES)}; cut long recordings with --duration"
        )
    return audio_bytes(cells @ uses, uses.sum(), audio.bits)


def _concerns_files(notice: str, audio: AudioFormat) -> bool:
    """The log-mel rows may be padded, or mixed to mono, where the files are not."""
    topic = topic_of(notice)
    return not (
        (topic == "padding" and not audio.padding) or (topic == "mixed-channels" and audio.channels is None)
    )


def _told(summary: Summary) -> Summary:
    for notice in dict.fromkeys(summary.notices):
        log.warning(notice)
    return summary
