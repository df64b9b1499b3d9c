"""Labels each clip by the folder that it lies in."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from pathlib import Path

from augkit.audio.files import AUDIO_SUFFIX, Tree, name_of
from augkit.errors import DataError, some
from augkit.notices import Notice
from augkit.sources.layouts.folder_doubts import refuse_doubtful_classes
from augkit.sources.rows import LabelRows, Reading, printable
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.folders import Folder, Place, find_split_folders
from augkit.sources.splits.lists import list_files
from augkit.sources.splits.names import split_names, without_split
from augkit.tables.read import TABLE_SUFFIXES
from augkit.tables.words import normal_name

#: Speech Commands' long recordings of noise, which are for mixing in.
_NOISE_FOLDER = "_background_noise_"
#: BirdNET's folders of sounds that belong to no class.
_NO_EVENT = ("noise", "other", "background", "silence")
_OUTER_FOLDER = re.compile("data(set)?|audios?|wavs?|clips|sounds|recordings", re.IGNORECASE)
_JOINING_COMMA = re.compile(r"(?<!\d),\S|,[^\s\d]")


def has_class_folders(tree: Tree) -> bool:
    """Whether the clips lie in several folders that could be classes."""
    folders = {path.rpartition("/")[0] for path in tree.clips} - {""}
    return sum(not split_names([name_of(folder)]) for folder in folders) > 1


def read_folders(root: Path, tree: Tree, settings: SourceSettings, *, need_labels: bool) -> Reading:
    """Label each clip by its top folder that is no split or fold. Others are left out if `need_labels`."""
    audio = [path for path in tree.clips if AUDIO_SUFFIX.search(path)] or tree.clips
    folders = [path.rpartition("/")[0] for path in tree.clips]
    clips_in = {_parts(name): n for name, n in Counter(path.rpartition("/")[0] for path in audio).items()}
    found = find_split_folders(clips_in, among_classes=True)
    wrappers = _wrappers({found.place(folder): count for folder, count in clips_in.items()})
    places = {name: found.place(_parts(name)) for name in {*folders, *tree.empty_folders}}
    names = {folder: "".join(_below(place, wrappers)[:1]) for folder, place in places.items()}
    if found.splits and not any(names.values()):
        names = _beside_split_words(list(places))
    elif need_labels and not settings.layout:
        classed = {folder: _below(found.place(folder), wrappers) for folder in clips_in}
        refuse_doubtful_classes(root, classed, found, settings)
    # Inside a class's folder, a clip without a split is an error, which is raised with those of tables.
    inside = {folder for folder, place in places.items() if place.split or found.inside_classes}
    labels, joined = _labels({names[folder] for folder in inside}, settings.label_kind)

    rows = LabelRows(tree.clips, [labels.get(names[folder], ()) for folder in folders])
    if found.splits:
        rows.columns["split"] = [places[folder].split for folder in folders]
    if found.folds and not found.divided_folds:
        rows.columns["fold"] = [places[folder].fold for folder in folders]
    reading = Reading(root, "", rows, "multi" if joined else None)
    in_class = {folder for folder in inside if names[folder]}
    loose = set() if need_labels else {path for path in audio if path.rpartition("/")[0] in inside}
    wanted = [folder in in_class or path in loose for path, folder in zip(tree.clips, folders, strict=True)]
    reading.keep(wanted, "they lie in no class folder")
    if len(labels) > 2:
        words = [own != (_NOISE_FOLDER,) for own in reading.rows.labels]
        reading.keep(words, f"{_NOISE_FOLDER} holds noise to mix in; rename the folder to make it a class")
    if not reading.rows.paths:
        raise DataError(
            f"{root} has no labels for its {len(tree.clips):,} files ({printable(some(tree.clips, 3))}); "
            "put them in one folder per class, name a label table as SOURCE, or take labels from their "
            "names with --pattern, such as '(?P<label>[a-z]+)_' for dog_1.wav. For features alone, use "
            "augkit extract"
        )

    classes = set(chain.from_iterable(set(reading.rows.labels)))
    reading.layout = "class folders" if classes else "audio files"
    reading.layout += " as BirdNET names them" if joined else ""
    reading.layout += f" under {printable(some(found.names, 12))}" if found.names else ""
    empty = (names[folder] for folder in tree.empty_folders if folder in inside)
    reading.empty_classes = [label for name in empty for label in labels[name] if name != _NOISE_FOLDER]
    reading.split_lists = [root / file for file in list_files(tree)]
    leave_out_unread(reading, tree)
    if need_labels and len(classes) == 1 and not joined:
        tables = [file for file in tree.sidecars if "/" not in file and file.lower().endswith(TABLE_SUFFIXES)]
        if tables and not settings.layout and _OUTER_FOLDER.fullmatch(min(classes)):
            raise DataError(
                f"{root} has one folder of audio, {min(classes)}, and no labels for it were found in "
                f"{printable(some(tables, 3))}; name the label file as SOURCE to see why, or pass "
                "--layout folders"
            )
        text = (
            f"the only class is the folder {printable(min(classes))!r}; if the labels are in the file "
            "names, pass --pattern '(?P<label>...)'"
        )
        reading.notices.append(Notice(text, "one-class"))
    return reading


def leave_out_unread(reading: Reading, tree: Tree) -> None:
    """Name what the listing itself passed over."""
    reading.leave_out("they are hidden", tree.hidden)
    reading.leave_out("they are links to a folder that is already read", tree.repeated_folders)


def _parts(folder: str) -> Folder:
    return tuple(folder.split("/")) if folder else ()


def _beside_split_words(folders: list[str]) -> dict[str, str]:
    """The classes of folders such as dog_train and dog_test, if several occur in more than one split."""
    names = {folder: normal_name(without_split(name_of(folder))) for folder in folders}
    shared = [name for name, count in Counter(names.values()).items() if name and count > 1]
    return names if len(shared) > 1 else dict.fromkeys(folders, "")


def _below(place: Place, wrappers: Mapping[str, Folder]) -> Folder:
    """A place's class and the folders inside it. Empty if it lies in no class."""
    wrapper = wrappers[place.split]
    return (
        tuple(map(normal_name, place.names[len(wrapper) :])) if place.names[: len(wrapper)] == wrapper else ()
    )


def _wrappers(clips_in: Mapping[Place, int]) -> dict[str, Folder]:
    """For each split, the folders that hold all of its classes, as an archive's "data" does."""
    of_split = defaultdict[str, Counter[Folder]](Counter)
    for place, count in clips_in.items():
        of_split[place.split][place.names] += count
    wrappers = {split: _wrapper(counts) for split, counts in of_split.items()}
    # A split may hold a single class, which only the other splits show to be one.
    tops = [
        {names[len(wrappers[split]) :][:1] for names in counts} - {()} for split, counts in of_split.items()
    ]
    classes = {name for names in tops if len(names) > 1 for (name,) in names}
    cut = {
        split: next((names[:at] for at, name in enumerate(names) if name in classes), names)
        for split, names in wrappers.items()
    }
    return defaultdict(tuple, cut)


def _wrapper(clips_in: Counter[Folder]) -> Folder:
    """A few stray clips beside the classes, or in a folder beside "data", do not make it a class."""
    top: Folder = ()
    while True:
        heads = Counter[Folder]()
        for names, count in clips_in.items():
            if len(names) > len(top) and names[: len(top)] == top:
                heads[names[: len(top) + 1]] += count
        if not heads:
            return top
        [(inner, count)] = heads.most_common(1)
        below = {names[len(inner) :][:1] for names in clips_in if names[: len(inner)] == inner} - {()}
        holds_classes = len(below) > 1 and 2 * (count - clips_in[inner]) > heads.total()
        if len(heads) > 1 and not (holds_classes and _OUTER_FOLDER.fullmatch(inner[-1])):
            return top
        if clips_in[inner] and not holds_classes:
            return top
        top = inner


def _labels(names: Collection[str], label_kind: str | None) -> tuple[dict[str, tuple[str, ...]], bool]:
    """The labels that each folder's name gives, and whether the names follow BirdNET.

    There "Owl,Wren" holds both birds, and "-Owl" and "Noise" hold neither. "Bark, distant" is one class.
    """

    def parts(name: str) -> list[str]:
        split = [part.strip() for part in name.split(",") if part.strip()]
        joined = label_kind == "multi" or _JOINING_COMMA.search(name) or all(part in names for part in split)
        return split if joined else [name]

    divided = {name: parts(name) for name in names}
    negatives = {f"-{part}" for own in divided.values() for part in own if part[0].isalpha()}
    if label_kind == "class" or not any(len(own) > 1 or name in negatives for name, own in divided.items()):
        return {name: (name,) if name else () for name in {*names, ""}}, False

    def events(own: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(p for p in own if p.lower() not in _NO_EVENT and not p.startswith("-")))

    return {"": ()} | {name: events(own) for name, own in divided.items()}, True
