"""Tells the folders that are splits and folds from those that are classes, at any depth."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from augkit.sources.splits.names import FOLD, ROLES, split_names, splits_in_names

#: A folder's path, as its parts.
Folder = tuple[str, ...]


class Place(NamedTuple):
    """What a folder's path says about the clips in it."""

    #: Such as "train" or "fold1/test". Empty if the other clips have a split and these do not.
    split: str
    fold: str
    #: The parts of the path that are neither.
    names: Folder


@dataclass(frozen=True)
class SplitFolders:
    """For each depth, the names there that are splits, and those that are folds."""

    splits: dict[int, dict[str, str]]
    folds: dict[int, dict[str, str]]
    #: Whether the splits lie inside the folders of the classes.
    inside_classes: bool
    #: Whether each fold has training and held-out clips of its own, as in fold1/train and fold1/test.
    divided_folds: bool = False

    @property
    def names(self) -> list[str]:
        return [name for level in (*self.folds.values(), *self.splits.values()) for name in sorted(level)]

    def place(self, folder: Folder) -> Place:
        # Where no folder is for training, whatever is not held out is.
        roles = [] if any("train" in level.values() for level in self.splits.values()) else ["train"]
        fold, names = "", []
        for depth, name in enumerate(folder):
            if name in self.splits.get(depth, ()):
                roles.append(self.splits[depth][name])
            elif name in self.folds.get(depth, ()):
                fold = self.folds[depth][name]
            else:
                names.append(name)
        # Held out at any depth is held out: train/val/dog is for validation.
        split = max(roles, key=ROLES.index, default="train" if fold else "")
        if fold and self.divided_folds:
            split, fold = f"fold{fold}/{split}", ""
        return Place(split, fold, tuple(names))


def find_split_folders(clips_in: Mapping[Folder, int], *, among_classes: bool) -> SplitFolders:
    """Find them from the number of clips in each folder. If `among_classes`, folders are the labels too."""
    splits: dict[int, dict[str, str]] = {}
    folds, inside_classes, folds_come_first = {}, False, False
    for depth in range(max(map(len, clips_in), default=0)):
        clips, inner = Counter[str](), defaultdict[str, set[str]](set)
        for folder, count in clips_in.items():
            if len(folder) > depth:
                clips[folder[depth]] += count
                inner[folder[depth]].update(folder[depth + 1 : depth + 2])
        numbered = {name: match[1] for name in clips if (match := FOLD.fullmatch(name))}
        if len(numbered) > 1:
            folds[depth], folds_come_first = numbered, among_classes
            clips = Counter({name: count for name, count in clips.items() if name not in numbered})
        found = splits_in_names(clips)
        if 2 * sum(clips[name] for name in found) <= clips.total():  # such as train_horn and test_tone
            found = split_names(clips)
        everything = sum(clips[name] for name in found) == sum(clips_in.values())
        if _are_not_classes(found, inner, set(clips)) if among_classes else _divide(found, everything):
            splits[depth] = found
            inside_classes = inside_classes or not (among_classes or len(splits) > 1)
        elif len(clips) > 1 and depth not in folds:
            among_classes = False
    result = SplitFolders(splits, folds if splits or folds_come_first else {}, inside_classes)
    divided = any(place.fold and place.split != "train" for place in map(result.place, clips_in))
    return replace(result, divided_folds=divided)


def _divide(found: dict[str, str], everything: bool) -> bool:
    """Whether the names hold some clips out from the others."""
    if len(set(found.values())) > 1:
        return True
    # With no other split beside them, test_tone and valid are only words.
    plain = split_names(name for name in found if name.casefold() != "valid")
    return bool(set(plain.values()) - {"train"}) and not everything


def _are_not_classes(found: dict[str, str], inner: dict[str, set[str]], names: set[str]) -> bool:
    """Beside "car" and "bus", a "train" or a "test" that holds clips is a class."""
    below = {name for split in found for name in inner[split]}
    others = names - found.keys()
    if len(set(found.values())) > 1:
        return bool(below) or not others
    if not others:
        return bool(below and split_names(found))
    # One held-out folder counts if it repeats the classes that lie beside it, or in the one other folder.
    classes = others if len(others) > 1 else others | inner[min(others)]
    return _divide(found, everything=False) and bool(below & classes)
