"""Files that list the clips of a split, such as testing_list.txt, val.csv or fold1_train.txt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, Tree, name_of, stem_of
from augkit.errors import DataError
from augkit.sources.paths.locate import match_names
from augkit.sources.splits.names import FOLD, ROLES, splits_in_names
from augkit.tables.read import read_table

_SUFFIXES = (".txt", ".lst", ".list", ".csv", ".tsv", ".json")
_OUTCOME = re.compile("(?<!cata)log|result|pred|error|score|loss|metric|history|report|stats", re.IGNORECASE)
_UP_TO_SUFFIX = re.compile(rf".*?{AUDIO_SUFFIX.pattern[:-1]}(?=[\s\"',;|]|$)", re.IGNORECASE)
_CELL_BORDER = re.compile(r"[\t,;|\"]")


def is_outcome(stem: str) -> bool:
    """Whether a file is named like what a model's run leaves behind, which may name clips too."""
    return _OUTCOME.search(stem) is not None


def list_files(tree: Tree) -> list[str]:
    """The files whose names say that they list a split. Notes that lie among the clips do not count."""
    texts = {file: stem_of(file) for file in tree.sidecars if file.lower().endswith(_SUFFIXES)}
    splits = splits_in_names({stem for stem in texts.values() if not is_outcome(stem)})
    if not splits:
        return []
    folders = {path.rpartition("/")[0] for path in tree.clips} - {""}
    clips = set(map(stem_of, tree.clips))
    return [
        file
        for file, stem in texts.items()
        if stem in splits
        and stem not in clips
        and (len(folders) < 2 or file.rpartition("/")[0] not in folders)
    ]


def splits_of_lists(files: Iterable[Path]) -> dict[Path, str]:
    """The split that each list is for, such as "test" or "fold1/train"."""
    # A list of the training and validation clips together holds nothing out.
    files = [file for file in files if not re.search(r"train[-_ ]?val", file.stem, re.IGNORECASE)]
    folds = {file: FOLD.search(file.stem) or FOLD.fullmatch(file.parent.name) for file in files}
    # DCASE lists its test clips twice, in fold1_test without labels and in fold1_evaluate with them.
    stems = {file: file.stem.replace("_evaluate", "_test") for file in files}
    # The training clips need no list, so dev is for validation, but for the usual pair of dev and eval.
    paired = any("eval" in stem.lower() for stem in stems.values()) and len(stems) == 2
    roles = splits_in_names([*stems.values(), *(() if paired else ["train"])])
    return {
        file: f"fold{fold[1]}/{roles[stems[file]]}" if fold else roles[stems[file]]
        for file, fold in folds.items()
        if stems[file] in roles
    }


def read_lists(
    lists: Mapping[Path, str], paths: Sequence[str], *, by_name: bool = False
) -> tuple[list[tuple[str, ...]], dict[Path, list[str]]]:
    """The splits of each of `paths`, and the entries that match none for each file that is a list of clips.

    A clip that is on no list is trained on, unless the training clips are listed too. Entries are matched
    as a table's paths are, or else `by_name` alone.
    """
    clips = sorted(set(paths))
    listed: dict[str, dict[str, str]] = defaultdict(dict)
    unmatched, used = {}, set()
    for file, split in lists.items():
        entries = _entries(file, clips, by_name)
        fold = "" if split in ROLES else split.rpartition("/")[0]
        for line, text, path in entries:
            if path and (other := listed[fold].setdefault(path, split)) != split:
                raise DataError(
                    f"{file} line {line}: {text} is listed for both {other} and {split}; "
                    "remove it from one list, or pass --split-column none"
                )
        if entries and not any(path for _, _, path in entries):
            _refuse_namesakes(file, entries, clips)
        if entries:
            unmatched[file] = [
                f"{text} ({file.name} line {line})" for line, text, path in entries if not path
            ]
        if any(path for _, _, path in entries):
            used.add(split)

    everywhere = listed.pop("", {})
    folds = {fold: f"{fold}/train" for fold in sorted(listed)} or {"": "train"}
    rest = {fold: "" if train in used else train for fold, train in folds.items()}

    def splits(path: str) -> tuple[str, ...]:
        own = everywhere.get(path)
        if own and (own != "train" or "" in folds):
            return (own,)
        return tuple(filter(None, (listed[fold].get(path, other) for fold, other in rest.items())))

    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    return [shared.setdefault(own, own) for own in map(splits, paths)], unmatched


def _refuse_namesakes(file: Path, entries: list[tuple[int, str, str]], clips: list[str]) -> None:
    """A list that matches nothing may be about other audio. If its names are the clips', it is not."""
    by_stem = {stem_of(path): path for path in clips}
    for line, text, _ in entries:
        if path := by_stem.get(stem_of(text.replace("\\", "/"))):
            raise DataError(
                f"{file} line {line}: there is no {text}, and no other entry matches a file; write the paths "
                f"as in {path}, or pass --split-column none"
            )


def _entries(file: Path, clips: list[str], by_name: bool) -> list[tuple[int, str, str]]:
    """The line, the name and the clip, if any, of each entry. A title, a header or a note has none."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except (UnicodeDecodeError, OSError) as error:
        raise DataError(
            f"{file} cannot be read as UTF-8 text; save it as UTF-8, or pass --split-column none if it does "
            "not list the clips of a split"
        ) from error
    if file.suffix.lower() == ".json":
        names_audio = any(map(_UP_TO_SUFFIX.match, lines))  # Settings and scores are no tables.
        lines = [cell for cells in (read_table(file).columns if names_audio else ()) for cell in cells]
        lines = list(filter(AUDIO_SUFFIX.search, lines))
    # A path may hold commas, or stand beside other cells. So a line is tried whole, and then in cells.
    texts = {
        number: (match[0] if (match := _UP_TO_SUFFIX.match(line)) else line).strip("\"' \t,;|")
        for number, line in enumerate(lines, 1)
    }
    texts = {number: text for number, text in texts.items() if text and not text.startswith("# ")}
    names = [name_of(text.replace("\\", "/")) if by_name else text for text in texts.values()]
    paths = dict(zip(texts, match_names(names, clips, file), strict=True))
    cells = {number: _path_cell(texts[number]) for number, path in paths.items() if not path}
    paths |= zip(cells, match_names(list(cells.values()), clips, file), strict=True)
    first = next((number for number, text in texts.items() if paths[number] or AUDIO_SUFFIX.search(text)), 0)
    return [(number, text, paths[number]) for number, text in texts.items() if 0 < first <= number]


def _path_cell(text: str) -> str:
    cells = _CELL_BORDER.split(text) if _CELL_BORDER.search(text) else text.split()
    return cells[-1 if AUDIO_SUFFIX.search(text) else 0].strip()
