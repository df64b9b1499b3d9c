"""Finds the column that plays each role, by the names that people give it."""

from collections.abc import Sequence
from functools import cache

from augkit.errors import DataError, UsageError, some, unknown_name
from augkit.sources.settings import SourceSettings
from augkit.tables.words import name_key

#: For each role, ranks of names as `name_key` spells them. Two columns of one rank are ambiguous.
_NAMES = {
    "path": (
        "path filepath audiopath audiofilepath wavpath relativepath relpath fullpath",
        "file filename fname audio audiofile audiofilename wav wavfile wavfilename soundfile",
    ),
    "label": (
        "label labels class classes",
        "classname labelname classlabel category categories eventlabel eventlabels scenelabel primarylabel",
        "species tag tags annotation event scene genre emotion",
        "target classid labelid",
    ),
    "group": ("group groupid",),
    "fold": ("fold kfold cvfold foldid",),
    "split": ("split",),
    "start": ("start begin onset starttime begintime",),
    "end": ("end stop endtime stoptime", "offset"),
    "duration": ("duration dur",),
}
#: Names of a label column whose cells are lists.
PLURAL_LABELS = ("labels", "classes", "categories", "eventlabels", "tags")
#: Endings of a time column's name, and what they are in seconds.
TIME_UNITS = {"": 1.0, "s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 0.001}


@cache
def _ranks(role: str) -> list[set[str]]:
    endings = TIME_UNITS if role in ("start", "end", "duration") else [""]
    return [{name + ending for name in rank.split() for ending in endings} for rank in _NAMES[role]]


_USUAL = {name for role in _NAMES for rank in _ranks(role) for name in rank}


def header_names(settings: SourceSettings) -> set[str]:
    """Every name that marks a row as the header."""
    given = (getattr(settings, f"{role}_column", None) or "" for role in _NAMES)
    return _USUAL | {name_key(name) for name in given if name and not name.isdigit() and not is_none(name)}


def is_none(name: str | None) -> bool:
    """Whether a column option turns its role off."""
    return name is not None and name_key(name) == "none"


def usual_columns(names: Sequence[str], role: str) -> list[int]:
    """The columns with the most usual name for a role."""
    keys = list(map(name_key, names))
    for rank in _ranks(role):
        if found := [at for at, key in enumerate(keys) if key in rank]:
            return found
    return []


def find_column(file: str, names: Sequence[str], role: str, given: str | None) -> int | None:
    """The column for a role: the one `given` by name, or else the one with a usual name, if any."""
    if given is None:
        found = usual_columns(names, role)
    else:
        found = [at for at, name in enumerate(names) if name == given.strip()]
        found = found or [at for at, name in enumerate(names) if name_key(name) == name_key(given)]
        if not found and not is_none(given):
            raise UsageError(f"{file}: {unknown_name(f'--{role}-column', given, names)}")
    if len(found) > 1:
        rivals = [names[at] for at in found]
        remedy = f"pass --{role}-column NAME" if len(set(rivals)) > 1 else "rename all but one"
        raise DataError(f"{file}: the {role} could be in any of the columns {some(rivals)}; {remedy}")
    return found[0] if found else None


def no_column(file: str, names: Sequence[str], role: str) -> DataError:
    """The error for a table in which no column plays a role that one must."""
    return DataError(
        f"{file}: no column is known to hold the {role}; pass --{role}-column with one of: {some(names, 40)}"
    )
