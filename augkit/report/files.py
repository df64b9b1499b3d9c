"""Writes pages, pictures and audio, replacing only files that augkit wrote."""

import os
from collections.abc import Mapping
from pathlib import Path

from augkit.errors import AugkitError, UsageError
from augkit.store.output import has_mark
from augkit.store.writer import whole_file


def require_ours(path: Path) -> None:
    """Raise `UsageError` if something other than one of these files has this name."""
    if os.path.lexists(path) and not has_mark(path):
        raise UsageError(f"{path} is not augkit's and is never overwritten; choose another name with -o")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write each file whole, or none if one would replace a user's own."""
    for path in contents:
        require_ours(path)
    for path, content in contents.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(path) as draft:
                draft.write_bytes(content)
        except OSError as error:
            raise AugkitError(
                f"{path} cannot be written ({error.strerror or error}); choose another place with -o"
            ) from error
