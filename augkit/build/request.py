"""What the user asked for, checked before any audio or labels are read."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import MISSING, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from augkit.augmentation.policy import Policy, as_policies
from augkit.build.settings import DEFAULT_METHOD, OPTIONS_OF, RunSettings
from augkit.errors import DataError, UsageError, unknown_name, with_value
from augkit.frontend.settings import FeatureSettings
from augkit.options import Options, given_for, options_of
from augkit.planning.rows import fold_of
from augkit.planning.settings import BalanceSettings, ExpandSettings, NewRowSettings, SplitSettings
from augkit.store.export.settings import FormatSettings
from augkit.store.manifest import MANIFEST, Manifest, is_set, read_manifest
from augkit.store.output import require_own_folder

Location = str | os.PathLike


@dataclass(frozen=True)
class Request:
    #: "balance", "expand" or "extract".
    command: str
    source: Path
    out: Path
    methods: tuple[Policy, ...]
    #: Only the options that the user gave, so that the rest can come from an existing set.
    options: Mapping[str, Any]
    #: A set whose features and classes the new one is to have.
    like: Path | None = None
    #: The manifest of the set that `out` holds already.
    finished: Manifest | None = None

    @property
    def from_set(self) -> bool:
        return is_set(self.source)

    @cached_property
    def running(self) -> RunSettings:
        return self.settings(RunSettings)

    @property
    def writes_audio(self) -> bool:
        """Whether the output is audio files, in place of a set."""
        return self.settings(FormatSettings).format != "hdf5"

    @property
    def base(self) -> Manifest | None:
        """The set whose window, classes, splits and policies this job keeps."""
        if self.finished is None or self.running.overwrite:
            return None
        return self.finished if self.running.update or "updated_from" in self.finished else None

    @property
    def new_rows(self) -> NewRowSettings:
        first = OPTIONS_OF[self.command][0]
        return (
            cast(NewRowSettings, self.settings(first)) if first in (BalanceSettings, ExpandSettings) else None
        )

    def makes_split(self, given: Collection[str]) -> bool:
        """Whether augkit divides the rows of a source that has these splits."""
        asked = self.settings(SplitSettings)
        return bool(asked.val_fraction or (asked.folds and not any(fold_of(split, given) for split in given)))

    def given(self, group: type[Options]) -> dict[str, Any]:
        return given_for(self.options, group)

    def settings[Group: Options](
        self, group: type[Group], defaults: Mapping[str, Any] | None = None
    ) -> Group:
        return group(**{**(defaults or {}), **self.given(group)})

    def arguments(self) -> list[str]:
        """A command line that makes the same set, given an output folder."""
        words = ["augkit", self.command, str(self.source), *(("--like", str(self.like)) if self.like else ())]
        words += [word for method in self.methods for word in ("--method", method.name)]
        for name, value in sorted(self.options.items()):
            if name not in _OF_ONE_RUN and value is not None and value is not False:
                words.append("--" + name.replace("_", "-"))
                if value is not True:
                    words.append(",".join(map(str, value)) if isinstance(value, list | tuple) else str(value))
        return words


_OF_ONE_RUN = ("workers", "scheduler", "overwrite", "update", "dry_run")


def make_request(
    command: str,
    source: Location | None,
    out: Location,
    method: Any,
    like: Location | None,
    options: Mapping[str, Any],
) -> Request:
    """Check the arguments of a job. An update takes those that are not given from its set."""
    declared = {field.name: field for group in OPTIONS_OF[command] for field in options_of(group)}
    for name in options.keys() - declared.keys():
        raise unknown_name(
            f"{command} option", name, [*declared, "like" if command == "extract" else "method"]
        )
    running = RunSettings(**given_for(options, RunSettings))
    folder = place(out, "out")
    writes_audio = FormatSettings(**given_for(options, FormatSettings)).format != "hdf5"
    finished = None if writes_audio else read_finished(folder, running.overwrite)
    if finished and running.update:
        _require_same_command(folder, finished, command, options)
        _require_same_splitting(folder, finished, options)
        earlier = {name: value for name, value in _options_of(finished).items() if name in declared}
        options, source = earlier | dict(options), source or finished["source"]["path"]
        if method is None and command != "extract":
            method = _methods_of(folder, finished["settings"]["methods"])
    for name, field in declared.items():
        if field.default is MISSING and name not in options:
            raise UsageError(f"{command} needs --{name}; pass it, as in --{name} 2")
    methods = () if command == "extract" else as_policies(DEFAULT_METHOD if method is None else method)
    paths = place("." if source is None else source, "source"), folder
    request = Request(
        command, *paths, methods, options, None if like is None else place(like, "like"), finished
    )
    if writes_audio:  # That job has a folder of another kind, and other defaults.
        return request
    require_own_folder(folder, "set", request.source)
    if running.update and request.from_set and not finished:
        raise UsageError(
            f"--update finds no set in {folder}; to update {request.source}, name it with -o, "
            "not as the source"
        )
    if not (like or request.from_set or request.base):  # Otherwise they are whole only beside stored ones.
        for group in OPTIONS_OF[command]:
            request.settings(group)
    return request


def read_finished(out: Path, overwrite: bool) -> Manifest | None:
    """The manifest in `out`, if there is one. A damaged one is only passed over when it may be replaced."""
    if not (out / MANIFEST).exists():
        return None
    try:
        return read_manifest(out)
    except DataError:
        if not _is_ours(out):
            raise UsageError(
                f"{out / MANIFEST} is not augkit's and is never overwritten; choose another -o"
            ) from None
        if not overwrite:
            raise
        return None


def _is_ours(out: Path) -> bool:
    try:
        return json.loads((out / MANIFEST).read_bytes())["format"] == "augkit"
    except ValueError:  # Damaged.
        return is_set(out)
    except OSError, KeyError, TypeError:
        return False


def _options_of(manifest: Manifest) -> dict[str, Any]:
    """The options that were given for a set, and all those on its new rows, whose defaults may change."""
    stored = manifest["settings"]
    values = stored["splits"] | stored["source"] | stored["rows"] | {"skip_bad": True}
    values |= FeatureSettings.stored(stored["features"]).values()
    if not os.path.isabs(str(values["audio_root"])):  # It may have been typed in another folder.
        values["audio_root"] = manifest["source"]["root"]
    given = {name: values[name] for name in values if "--" + name.replace("_", "-") in manifest["command"]}
    return stored["growth"] | given


def _methods_of(out: Path, names: Sequence[str]) -> tuple[Policy, ...] | None:
    try:
        return as_policies(names) if names else None
    except UsageError as error:
        raise UsageError(
            f"{out} was made with {', '.join(names)}; pass that method again ({error})"
        ) from None


def _require_same_command(out: Path, manifest: Manifest, command: str, options: Mapping[str, Any]) -> None:
    """Another command replaces all the new rows, which is a slip unless it says how many to make."""
    made_by = manifest["settings"]["command"]
    if command != made_by and not options.keys() & {"target", "copies"}:
        raise UsageError(
            f"{out} was made by {made_by}, so update it with `augkit {made_by} --update`; to {command} "
            "with its rows and splits, name it as the source and choose another -o"
        )


def _require_same_splitting(out: Path, manifest: Manifest, options: Mapping[str, Any]) -> None:
    stored = SplitSettings(**manifest["settings"]["splits"]).values()
    asked = SplitSettings(**{name: options.get(name, value) for name, value in stored.items()})
    for name in ("folds", "fold", "val_fraction", "seed"):
        if getattr(asked, name) != stored[name]:
            raise UsageError(
                f"{asked.spell(name)} is {getattr(asked, name)}, but --update keeps the splits of {out}, "
                f"which was made {with_value(stored[name])}; drop the option, or pass --overwrite to divide "
                "the clips again"
            )


def place(path: Location, name: str) -> Path:
    """An absolute path, since workers may run in another folder. A manifest stands for its set."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        remedy = "; for arrays in memory, use balance_arrays" if hasattr(path, "shape") else ""
        raise UsageError(
            f"{name} is {type(path).__name__ if remedy else repr(path)}, but it must be a path{remedy}"
        )
    absolute = Path(os.path.abspath(os.path.expanduser(path)))
    return absolute.parent if absolute.name == MANIFEST and is_set(absolute.parent) else absolute
