"""What the user asked for, checked before any file is read."""

import os
from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from augkit.augmentation.chain import Chain
from augkit.build.settings import OPTIONS_OF
from augkit.errors import UsageError, unknown_name
from augkit.options import Options, options_of
from augkit.planning.plan import Growth
from augkit.planning.settings import BalanceSettings, ExpandSettings
from augkit.store.manifest import MANIFEST, is_set

Group = TypeVar("Group", bound=Options)


@dataclass(frozen=True)
class Request:
    #: "balance", "expand" or "extract".
    command: str
    source: Path
    out: Path
    methods: tuple[Chain, ...]
    #: Only the options that the user gave, so that the rest can come from an existing set.
    options: Mapping[str, Any]
    #: A set whose features and classes the new one is to have.
    like: Path | None = None

    def __post_init__(self) -> None:
        declared = {field.name: field for group in OPTIONS_OF[self.command] for field in options_of(group)}
        for name in self.options:
            if name not in declared:
                raise unknown_name(
                    f"{self.command} option", name, ["method", *declared] if self.methods else declared
                )
        for name, field in declared.items():
            if field.default is MISSING and name not in self.options:
                raise UsageError(f"{self.command} needs --{name}; pass it, as in --{name} 2")
        if not (self.like or self.from_set):  # Otherwise options are whole only beside the stored ones.
            for group in OPTIONS_OF[self.command]:
                self.settings(group)

    @property
    def from_set(self) -> bool:
        return is_set(self.source)

    @property
    def growth(self) -> Growth:
        first = OPTIONS_OF[self.command][0]
        return cast(Growth, self.settings(first)) if first in (BalanceSettings, ExpandSettings) else None

    def given(self, group: type[Options]) -> dict[str, Any]:
        return {
            field.name: self.options[field.name] for field in options_of(group) if field.name in self.options
        }

    def settings(self, group: type[Group], defaults: Mapping[str, Any] | None = None) -> Group:
        return group(**{**(defaults or {}), **self.given(group)})

    def arguments(self) -> list[str]:
        """A command line that makes the same set, given an output folder."""
        words = ["augkit", self.command, str(self.source), *(("--like", str(self.like)) if self.like else ())]
        words += [word for method in self.methods for word in ("--method", method.name)]
        for name, value in sorted(self.options.items()):
            if name not in ("workers", "scheduler", "overwrite") and value is not None and value is not False:
                words.append("--" + name.replace("_", "-"))
                if value is not True:
                    words.append(",".join(map(str, value)) if isinstance(value, list | tuple) else str(value))
        return words


def place(path: str | os.PathLike, name: str) -> Path:
    """An absolute path, since workers may run in another folder. A manifest stands for its set."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        remedy = "; for arrays in memory, use balance_arrays" if hasattr(path, "shape") else ""
        raise UsageError(
            f"{name} is {type(path).__name__ if remedy else repr(path)}, but it must be a path{remedy}"
        )
    absolute = Path(os.path.abspath(os.path.expanduser(path)))
    return absolute.parent if absolute.name == MANIFEST and is_set(absolute.parent) else absolute
