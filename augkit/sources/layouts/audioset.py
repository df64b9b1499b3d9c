"""AudioSet's lists of YouTube segments, whose audio each user fetches and names in their own way."""

import math
import re
from contextlib import suppress
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, stem_of
from augkit.audio.header import read_header
from augkit.errors import DataError
from augkit.sources.rows import LabelRows, Reading
from augkit.tables.read import read_table

#: The video's id, perhaps after a Y and before the times: Y--PJHxphWEs_30.000_40.000.
_FILE_NAME = re.compile(r"Y?([\w-]{11})(?:[_.-]\d[\d_.-]*)?")
_CLASS_LIST = "class_labels_indices.csv"
#: A download is cut or whole throughout, and so many of its files tell which.
_PROBES = 20


def fetched_rows(rows: LabelRows, folder: Path, clips: list[str], reading: Reading) -> LabelRows:
    """The rows whose audio is among `clips`, under its path. Nobody has it all, since videos disappear."""
    files: dict[str, str] = {}
    # Downloaders may leave the video beside the WAV that they cut from it.
    for path in sorted(
        filter(AUDIO_SUFFIX.search, clips), key=lambda path: path.lower().endswith((".wav", ".flac"))
    ):
        if match := _FILE_NAME.fullmatch(stem_of(path)):
            files[match[1]] = path
    reading.leave_out("their audio was not downloaded", [video for video in rows.paths if video not in files])
    rows = rows.where([video in files for video in rows.paths])
    rows.paths = list(map(files.__getitem__, rows.paths))

    def is_whole_video(row: int) -> bool:
        with suppress(DataError):  # the job lists it among the damaged files
            return read_header(folder / rows.paths[row]).seconds > rows.ends[row] - rows.starts[row] + 1
        return False

    size = len(rows.paths)
    if any(map(is_whole_video, range(0, size, size // _PROBES + 1))):
        for row in range(size):
            if not is_whole_video(row):
                rows.starts[row] = rows.ends[row] = math.nan
    else:
        rows.starts, rows.ends = [], []
    return rows


def name_classes(rows: LabelRows, folders: list[Path]) -> None:
    """Replace ids such as /m/09x0r by names, if AudioSet's list of them is in one of `folders`."""
    for file in filter(Path.is_file, (folder / _CLASS_LIST for folder in folders)):
        table = read_table(file, ("mid", "displayname"))
        if len(table.columns) < 2:
            raise DataError(f"{file} lacks the columns mid and display_name; download it again")
        names = dict(zip(*table.columns[-2:], strict=True))
        named = {labels: tuple(names.get(label, label) for label in labels) for labels in set(rows.labels)}
        rows.labels = list(map(named.__getitem__, rows.labels))
