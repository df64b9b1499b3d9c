"""Options that say how to read a source."""

from dataclasses import dataclass

from augkit.options import Options, option


def _column(holds: str) -> str | None:
    return option(None, f"Column that holds {holds}.", metavar="NAME")


@dataclass(frozen=True, kw_only=True)
class SourceSettings(Options):
    """Labels"""

    layout: str | None = option(
        None,
        "Where a folder's labels are: in folder names, a table, or Audacity or Raven files. "
        "[default: recognised]",
        choices=("folders", "table", "selections"),
    )
    audio_root: str | None = option(None, "Folder that a table's paths start from.", metavar="FOLDER")
    sheet: str | None = option(
        None, "A workbook's sheet, several joined by commas, or all. [default: recognised]", metavar="NAME"
    )
    path_column: str | None = _column("the audio path")
    label_column: str | None = _column("the label, or one column of 0 and 1 for each class, joined by commas")
    group_column: str | None = _column("the group, whose rows stay on one side of a split, or none")
    fold_column: str | None = _column("the fold, or none")
    split_column: str | None = _column("train, val or test, or none")
    start_column: str | None = _column("a segment's start in seconds, or none")
    end_column: str | None = _column("a segment's end in seconds")
    annotator: str | None = option(
        None, "Whose labels win where a Label Studio export has several for one clip.", metavar="NAME"
    )
    label_kind: str | None = option(
        None,
        "One label a clip, several, or events with times in whole files. [default: recognised]",
        choices=("class", "multi", "events"),
    )
    pattern: str | None = option(
        None,
        "Regular expression on file names, with named groups label, group, fold or others.",
        metavar="REGEX",
    )
    spatial: str | None = option(
        None,
        "What four channels are: Ambisonics or a tetrahedral array. Picks a SELD set's foa_dev or mic_dev.",
        choices=("foa", "mic"),
    )
