"""Takes labels, groups, folds and other columns from file names."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from augkit.audio.files import name_of, stem_of
from augkit.errors import DataError, UsageError, some
from augkit.tables.words import name_key

_ROLES = ("label", "group", "fold", "split")
_EXAMPLE = "(?P<label>[a-z]+)_(?P<group>[0-9]+)"


def compile_pattern(pattern: str) -> re.Pattern:
    """Check the text of `--pattern`."""
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise UsageError(
            f"--pattern '{pattern}' is not a regular expression: {error}; this is one: '{_EXAMPLE}'"
        ) from error
    if not compiled.groupindex:
        raise UsageError(f"--pattern '{pattern}' has no named group; name them as in '{_EXAMPLE}'")
    return compiled


def pattern_gives(pattern: str | None, *roles: str) -> bool:
    """Whether `--pattern` has a named group for any of `roles`."""
    names = compile_pattern(pattern).groupindex if pattern else ()
    return any(name_key(name) in roles for name in names)


def require_spelt_right(pattern: str, named_columns: Collection[str]) -> None:
    """A misspelt role would become a plain column, and a speaker could stand on both sides of a split."""
    for name in compile_pattern(pattern).groupindex:
        key = name_key(name)
        for role in get_close_matches(key, _ROLES, cutoff=0.8):
            if key not in (role, *map(name_key, named_columns)) and abs(len(key) - len(role)) < 2:
                raise UsageError(
                    f"--pattern names a part {name!r}. Did you mean {role!r}? For a plain column, choose a "
                    "name that is less alike"
                )


def pattern_columns(pattern: str, paths: list[str], *, required: bool = True) -> dict[str, list[str]]:
    """A column for each named group, searched for in each file's stem, then its name, then its path.

    A file that does not match is an error if `required`, and otherwise has blanks.
    """
    compiled = compile_pattern(pattern)
    search = compiled.search
    columns: dict[str, list[str]] = {name: [] for name in compiled.groupindex}
    shared: dict[str, str] = {}
    unmatched = set()
    for path in paths:
        match = search(stem_of(path)) or search(name_of(path)) or search(path)
        if match and not match.lastindex and "/" in pattern:  # an optional part that is about folders
            match = search(path) or match
        if not match:
            unmatched.add(path)
        for name, cells in columns.items():
            cell = (match and match[name]) or ""
            cells.append(shared.setdefault(cell, cell))
    if unmatched and required:
        raise DataError(
            f"--pattern '{pattern}' does not match {len(unmatched):,} of {len(set(paths)):,} files: "
            f"{some(sorted(unmatched))}; change the pattern, or rename or move them"
        )
    blank = [name for name, cells in columns.items() if not any(cells)]
    if blank and paths and required:
        raise DataError(
            f"--pattern '{pattern}' gives an empty {blank[0]!r} for every file, such as {paths[0]}; "
            "make that part match something, as + does in place of *"
        )
    return {name: cells for name, cells in columns.items() if name not in blank}
