"""What makes two runs the same job, and how to say where they differ."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from xxhash import xxh3_64

from augkit.build.folder.journal import INPUTS, SETTINGS, write_whole
from augkit.errors import some


class Identity:
    """Everything that decides a set's rows: settings by name, and a line for each input."""

    def __init__(
        self, settings: dict[str, Any], inputs: Callable[[], Iterable[tuple[str, str, str]]]
    ) -> None:
        self._settings, self._inputs = json.dumps(settings, indent=1), inputs

    @cached_property
    def fingerprint(self) -> str:
        digest = xxh3_64(self._settings.encode())
        for line in self._lines():
            digest.update(line.encode())
        return digest.hexdigest()[:12]

    def record(self, folder: Path) -> None:
        if not (folder / INPUTS).exists():
            write_whole(folder / SETTINGS, [self._settings])
            write_whole(folder / INPUTS, self._lines())

    def difference(self, folder: Path) -> str:
        """How this job differs from the one recorded in `folder`."""
        try:
            then, now = json.loads((folder / SETTINGS).read_bytes()), json.loads(self._settings)
            with open(folder / INPUTS, encoding="utf-8") as lines:
                old, new = _by_name(lines), _by_name(self._lines())
        except (OSError, ValueError):
            return "its record of settings is gone"
        kept = [name for name in new if name in old]
        inputs = {
            "new files": [name for name in new if name not in old],
            "files gone": [name for name in old if name not in new],
            "changed files": [name for name in kept if old[name][0] != new[name][0]],
            "changed labels": [name for name in kept if old[name][1] != new[name][1]],
        }
        differences = [
            f"{name} was {_shown(then.get(name))} and is now {_shown(now.get(name))}"
            for name in then | now
            if then.get(name) != now.get(name)
        ]
        differences += [
            f"{kind}: {some(list(map(json.loads, names)))}" for kind, names in inputs.items() if names
        ]
        return "; ".join(differences) or "its inputs are in another order"

    def _lines(self) -> Iterator[str]:
        return (f"{json.dumps(name)}\t{file}\t{labels}\n" for name, file, labels in self._inputs())


def _by_name(lines: Iterable[str]) -> dict[str, list[int]]:
    """For each input, a sum that follows its file and one that follows the labels of all its segments."""
    states: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for line in lines:
        name, file, labels = line.split("\t")
        states[name] = [hash(file), states[name][1] + hash(labels)]
    return states


def _shown(value: Any) -> str:
    return (
        "not set" if value is None else some(list(map(str, value))) if isinstance(value, list) else str(value)
    )
