"""The files that a job cannot use, gathered so that one message names them all."""

import logging
from collections.abc import Iterable
from pathlib import Path

from augkit.errors import DataError, counted

_MOST_LISTED = 1000


class Damage:
    def __init__(self, root: Path, skip_bad: bool) -> None:
        self._root, self._skip_bad, self._found = root, skip_bad, set[tuple[str, str]]()

    def add(self, found: Iterable[tuple[str, str]], usable: int) -> None:
        """Note (path, reason) pairs. Raises `DataError` if nothing usable is left."""
        self._found.update(found)
        if not usable:
            raise self._error("no audio is left; check the files, and --audio-root for a table")

    def require_none(self) -> None:
        if self._found and not self._skip_bad:
            raise self._error("fix or remove them, or pass --skip-bad to go on without them")

    def forewarn(self) -> None:
        """Say at once that a long decoding will end in an error."""
        if self._found and not self._skip_bad:
            path, reason = min(self._found)
            logging.getLogger("augkit").warning(
                f"{path} cannot be used ({reason}). Decoding goes on, to find all such files; "
                "--skip-bad will reuse the work"
            )

    def entries(self) -> list[dict[str, str]]:
        return [{"path": path, "reason": reason} for path, reason in sorted(self._found)]

    def _error(self, remedy: str) -> DataError:
        lines = [f"{path}: {reason}" for path, reason in sorted(self._found)]
        if len(lines) > _MOST_LISTED:
            lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED:,} more"]
        heading = f"{counted(len(self._found), 'file')} under {self._root} cannot be used; {remedy}:"
        return DataError("\n  ".join([heading, *lines]))
