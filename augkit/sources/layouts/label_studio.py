"""Label Studio's exports: JSON, which has a row for each task, and JSON-MIN and CSV, for each annotation."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from augkit.audio.files import AUDIO_SUFFIX, name_of
from augkit.errors import DataError, some
from augkit.sources.columns.names import find_column, is_none, no_column, usual_columns
from augkit.sources.paths.elsewhere import find_recordings
from augkit.sources.rows import LabelRows, Reading
from augkit.sources.settings import SourceSettings
from augkit.tables.cells import structure
from augkit.tables.json_records import as_cell
from augkit.tables.table import Table
from augkit.tables.words import name_key, normal_name

_BOOKKEEPING = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime", "agreement"}
_LABEL_FIELDS = ("labels", "choices", "taxonomy", "timeserieslabels", "label")
_ADDRESS = re.compile(r"/data/(upload|local-files)/|upload/\d+/|[a-z][a-z0-9-]+://")
_UPLOAD = re.compile(r"(?:.*/data)?/?upload/(?:\d+/)?((?:[0-9a-f]{32}[-_]|[0-9a-f]{8}-)?([^/]+))")
_HAS_RESULTS = re.compile(r"""\[?\s*\{.*["'](start|choices|taxonomy)["']\s*:""", re.DOTALL)

#: Start, end and labels. The times are None for a choice about the whole file.
_Region = tuple[float | None, float | None, tuple[str, ...]]


@dataclass
class _Annotation:
    """One person's answers on one task, beside the task's data. No answers, if the task has none."""

    row: int
    cells: dict[str, str]
    annotator: str
    ground_truth: bool = False


def is_label_studio(table: Table) -> bool:
    """Whether a table is an export, or has cells that only come from one."""
    if _is_full_export(table) or {"annotator", "annotationid"} <= set(map(name_key, table.names)):
        return True
    labels = usual_columns(table.names, "label")
    return any(
        cell.startswith(("/data/upload/", "/data/local-files/?"))
        or ((at in labels or not labels) and _HAS_RESULTS.match(cell))
        for at, cells in enumerate(table.columns)
        for cell in cells[: None if at in labels else 100]
        if cell[:1] in "/[{"
    )


def label_studio_rows(table: Table, settings: SourceSettings, reading: Reading) -> LabelRows:
    """A row for each labelled task, or for each of its regions. The paths are Label Studio's addresses."""
    annotations, controls = _from_tasks(table) if _is_full_export(table) else _from_rows(table)
    names = list({name: None for one in annotations for name in one.cells})
    path = _audio_field(table, annotations, names, settings.path_column)
    label = _label_field(table, annotations, [name for name in names if name != path], controls, settings)
    carried = [
        name
        for name in names
        if name not in (path, label)
        and name_key(name) not in _BOOKKEEPING
        and not any(_HAS_RESULTS.match(one.cells.get(name, "")) for one in annotations)
    ]
    tasks = defaultdict(list)
    for one in annotations:
        tasks[one.cells.get(path, "")].append((one, _regions(one.cells.get(label, ""), table.place(one.row))))

    rows, lines = LabelRows([], [], {name: [] for name in carried}), []
    unlabelled, disputed = [], []
    for address, answers in tasks.items():
        best = _preferred([answer for answer in answers if answer[1]], settings.annotator)
        if not best:
            unlabelled.append(f"{table.place(answers[0][0].row)} ({name_of(address)})")
        elif (
            len({frozenset((*times, frozenset(labels)) for *times, labels in found) for _, found in best}) > 1
        ):
            disputed.append(
                f"{name_of(address)} (by {' and '.join(one.annotator or '?' for one, _ in best)})"
            )
        else:
            one, regions = best[0]
            for start, end, labels in regions:
                rows.paths.append(address)
                rows.labels.append(labels)
                rows.starts.append(math.nan if start is None else start)
                rows.ends.append(math.nan if end is None else end)
                lines.append(table.lines[one.row])
                for name, cells in rows.columns.items():
                    cells.append(one.cells.get(name, ""))
    if disputed:
        raise DataError(
            f"{table.file}: the annotations of {len(disputed):,} tasks disagree: {some(disputed)}; keep one "
            "for each, or say whose wins with --annotator NAME, or with several names joined by commas"
        )
    if all(map(math.isnan, rows.starts)) or is_none(settings.start_column):
        rows.starts, rows.ends = [], []
    rows.files, rows.lines = [table.file] * len(lines), lines
    reading.leave_out("they were skipped or have no label", unlabelled)
    return rows


def local_names(addresses: list[str], folder: Path, clips: list[str]) -> list[str]:
    """For each address, its path among `clips` or, if it has none, the name that it would have."""
    names, uploaded = {}, defaultdict(list)
    for clip in clips:
        # Django stores an upload without spaces and punctuation.
        uploaded[re.sub(r"[^-\w.]", "", normal_name(name_of(clip)).replace(" ", "_")).casefold()].append(clip)
    for address in dict.fromkeys(addresses):
        url = urlsplit(address) if _ADDRESS.match(address) else None
        name = parse_qs(url.query).get("d", [unquote(url.path)])[0] if url else address
        if url and (upload := _UPLOAD.fullmatch(name)):
            matches = uploaded.get(upload[1].casefold()) or uploaded.get(
                normal_name(upload[2]).casefold(), []
            )
            if len(matches) > 1:
                raise DataError(
                    f"the upload {upload[1]!r} could be any of {some(matches)} in {folder}; "
                    "pass --audio-root with Label Studio's own media/upload folder"
                )
            name = matches[0] if matches else upload[2]
        names[address] = name
    found = find_recordings(set(names.values()), folder, clips)
    return [found[names[address]] or names[address] for address in addresses]


def _is_full_export(table: Table) -> bool:
    return "data" in table.names and ("annotations" in table.names or "completions" in table.names)


def _from_rows(table: Table) -> tuple[list[_Annotation], None]:
    rows = (dict(zip(table.names, cells, strict=True)) for cells in zip(*table.columns, strict=True))
    who = next((name for name in table.names if name_key(name) == "annotator"), "")
    return [_Annotation(row, cells, cells.get(who, "")) for row, cells in enumerate(rows)], None


def _from_tasks(table: Table) -> tuple[list[_Annotation], list[str]]:
    """The annotations as JSON-MIN would give them, and the names of the controls that give labels."""
    columns = dict(zip(table.names, table.columns, strict=True))
    annotations, controls = [], dict[str, None]()
    for row, (data, done) in enumerate(
        zip(columns["data"], columns.get("annotations") or columns["completions"], strict=True)
    ):
        try:
            cells = {name: as_cell(value) for name, value in (structure(data) or {"path": data}).items()}
            for one in [one for one in structure(done) or () if not one.get("was_cancelled")] or [{}]:
                answers = defaultdict(list)
                for result in one.get("result") or ():
                    if result.get("value", {}).keys() & _LABEL_FIELDS:
                        answers[normal_name(result["from_name"])].append(result["value"])
                controls |= dict.fromkeys(answers)
                who = one.get("completed_by") or ""
                who = who.get("email") or who.get("id", "") if isinstance(who, dict) else who
                own = {name: as_cell(_lone_choice(values)) for name, values in answers.items()}
                annotations.append(
                    (_Annotation(row, cells | own, str(who), bool(one.get("ground_truth"))), own)
                )
        except (AttributeError, KeyError, TypeError) as error:
            raise DataError(
                f"{table.place(row)} is not a Label Studio task; export the project again"
            ) from error
    # The task's data may have a first guess under a control's name, which is not an annotation.
    for annotation, own in annotations:
        annotation.cells |= dict.fromkeys(controls.keys() - own.keys(), "")
    if not controls:
        raise DataError(
            f"{table.file} has no annotation with choices or labelled regions; predictions are not read"
        )
    return [annotation for annotation, _ in annotations], list(controls)


def _lone_choice(values: list[dict]) -> Any:
    lone = len(values) == 1 and "start" not in values[0] and len(values[0].get("choices", ())) == 1
    return values[0]["choices"][0] if lone else values


def _audio_field(table: Table, annotations: list[_Annotation], names: list[str], given: str | None) -> str:
    def holds_audio(name: str) -> bool:
        cells = (one.cells.get(name, "") for one in annotations[:100])
        return any(AUDIO_SUFFIX.search(cell.partition("?")[0]) or AUDIO_SUFFIX.search(cell) for cell in cells)

    audio = list(filter(holds_audio, names))
    addresses = [name for name in audio if _ADDRESS.match(annotations[0].cells.get(name, ""))] or audio
    if not given and len(addresses) == 1:
        return addresses[0]
    at = find_column(table.file, names, "path", given)
    if at is None:
        raise no_column(table.file, names, "path")
    return names[at]


def _label_field(
    table: Table,
    annotations: list[_Annotation],
    names: list[str],
    controls: list[str] | None,
    settings: SourceSettings,
) -> str:
    if settings.label_column:
        at = find_column(table.file, names, "label", settings.label_column)
        return "" if at is None else names[at]
    # CSV does not tell the controls from the task's data, but only a control has cells of results.
    fields = controls or [name for name in names if name_key(name) not in _BOOKKEEPING]
    usual = [fields[at] for at in usual_columns(fields, "label")]
    results = [
        name for name in fields if any(_HAS_RESULTS.match(one.cells.get(name, "")) for one in annotations)
    ]
    roles = {fields[at] for role in ("group", "fold", "split") for at in usual_columns(fields, role)}
    likely = [name for name in usual if name in results] or usual + results or sorted(set(fields) - roles)
    if len(likely) != 1:
        raise no_column(table.file, likely or names, "label")
    return likely[0]


def _regions(cell: str, place: str) -> list[_Region]:
    value = structure(cell) or ([cell] if cell and cell != "[]" else [])
    try:
        regions = list(_parsed(value if isinstance(value, list) else [value]))
    except (LookupError, TypeError, ValueError) as error:
        raise DataError(
            f"{place}: {cell[:80]!r} is neither choices nor regions; export the project again"
        ) from error
    whole = tuple(dict.fromkeys(label for start, _, labels in regions if start is None for label in labels))
    return [region for region in regions if region[0] is not None] + [(None, None, whole)] * bool(whole)


def _parsed(results: list[Any]) -> Iterator[_Region]:
    for result in results:
        if not isinstance(result, dict):
            if _HAS_RESULTS.match(result):
                raise ValueError("a cell that was cut short")
            result = {"choices": [result]}
        given = [result[field] for field in _LABEL_FIELDS if field in result]
        found = given[0] if given or "start" not in result else []
        # A taxonomy gives the way from its root to each label.
        names = (
            [found]
            if isinstance(found, str)
            else [one[-1] if isinstance(one, list) else one for one in found]
        )
        labels = tuple(filter(None, (normal_name(str(name)) for name in names if name is not None)))
        if labels and "start" in result:
            yield float(result["start"]), float(result["end"]), labels
        elif labels:
            yield None, None, labels


def _preferred(answers: list[tuple[_Annotation, list[_Region]]], given: str | None) -> list:
    """The annotations that count: by the first annotator named, or else those marked as ground truth."""
    for name in (given or "").split(","):
        if own := [
            answer for answer in answers if answer[0].annotator.casefold() == name.strip().casefold() != ""
        ]:
            return own
    return [answer for answer in answers if answer[0].ground_truth] or answers
