"""Stops where a folder that would be a class may well be a speaker, a version or a split."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from augkit.errors import DataError, some
from augkit.sources.columns.names import is_none
from augkit.sources.rows import printable
from augkit.sources.settings import SourceSettings
from augkit.sources.splits.folders import Folder, SplitFolders
from augkit.sources.splits.names import split_names

#: Folders that more often hold every class than are one.
_NO_CLASS = re.compile(
    r"(speaker|spk|actor|subject|patient|participant|user|site|session|mic|device|batch|set|part|day|run"
    r"|v(?=\d)|version)[-_ ]?(\d+|[a-z])|20\d\d[-\d]*|raw|orig(inal)?s?|aug(mented)?|(pre)?processed"
    r"|resampled|(audio|data|wav)s?([-_ ].+)?",
    re.IGNORECASE,
)


def refuse_doubtful_classes(
    root: Path, classed: Mapping[Folder, Folder], found: SplitFolders, settings: SourceSettings
) -> None:
    """`classed` gives each folder of clips its class and the folders below that, without splits and folds."""
    inner, splits = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    around_splits = False
    for folder, names in classed.items():
        if names:
            inner[names[0]].update(names[1:2])
            splits[names[0]].add(found.place(folder).split)
            around_splits |= found.inside_classes and names[1:2] == folder[-1:]

    named = {} if is_none(settings.split_column) else split_names(inner.keys() - {"valid", "Valid"})
    if len(inner) > 2 and not found.splits and "train" not in named.values():
        for name in (name for name in named if not inner[name]):
            raise DataError(
                f"{root}: the folder {name} lies beside the classes, and may hold clips to test on; sort "
                "those into class folders inside it, move it away, or pass --layout folders if it is a class"
            )

    # Both dog/ann and ann/dog are usual, and only the names or the splits can tell them apart.
    holders = Counter(name for names in inner.values() for name in names if not _NO_CLASS.fullmatch(name))
    shared = [name for name, count in holders.items() if count > 1]
    crossed = len(shared) > 1 and 2 * len(shared) > len(holders)
    apart = len(set().union(*splits.values())) > 1 and all(len(own) == 1 for own in splits.values())
    if (apart and holders.keys() & inner.keys()) or (
        crossed and (around_splits or apart or named or all(map(_NO_CLASS.fullmatch, inner)))
    ):
        outer, below = some(sorted(name for name in inner if inner[name]), 4), some(sorted(holders), 4)
        raise DataError(
            printable(
                f"{root}: the classes could be the folders {outer}, or the folders {below} "
                "inside them. For the outer ones pass --layout folders, and for the inner ones --pattern "
                "'(?P<label>[^/]+)/[^/]+$'. If the outer ones are splits, name them train, val and test"
            )
        )
