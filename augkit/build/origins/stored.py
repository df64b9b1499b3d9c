"""A job's real rows, from an existing set. Nothing is decoded."""

from collections.abc import Iterator
from dataclasses import replace

from augkit.build.origins.origin import Originals, Outline, read_originals
from augkit.build.recipe import Recipe
from augkit.build.request import Request, place
from augkit.build.running.build import Build
from augkit.build.settings import RowSettings
from augkit.errors import UsageError
from augkit.frontend.settings import FeatureSettings
from augkit.planning.rows import Splits
from augkit.planning.settings import SplitSettings
from augkit.sources.settings import SourceSettings
from augkit.store.manifest import original_shards, read_manifest, splits_of, store_of

#: These leave the stored features as they are.
_FREE_OPTIONS = ("dtype", "audio_root", "spatial")


class StoredOrigin:
    """An `Origin`."""

    def __init__(self, request: Request) -> None:
        self._manifest = manifest = read_manifest(request.source)
        stored = Recipe.stored_in(manifest)
        _require_same_features(request, stored, manifest["settings"]["source"])
        source = request.settings(SourceSettings)
        self.recipe = replace(
            stored,
            root=place(source.audio_root, "--audio-root") if source.audio_root else stored.root,
            rows=replace(stored.rows, dtype=request.options.get("dtype", stored.rows.dtype)),
            spatial=source.spatial or stored.spatial,
        )
        if self.recipe.label_kind == "none" and request.command == "balance":
            raise UsageError(f"{request.source} has no labels, so it has no classes to balance; use expand")
        if any(method.on_waveform for method in request.methods) and not self.recipe.root.is_dir():
            raise UsageError(
                f"waveform methods need the audio of {request.source}, but {self.recipe.root} is gone; "
                "say where it is now with --audio-root"
            )
        self._names = original_shards(manifest)
        receipts, splits = (
            [manifest["shards"][name] for name in self._names],
            splits_of(manifest, self._names),
        )
        self._originals = read_originals(
            store_of(request.source, manifest, self._names), receipts, splits, stored
        )
        self.made_splits, self.notices = set(manifest["made_splits"]), list[str]()
        # An option repeated from the command that made the set asks for the splits that it already has.
        asked, earlier = request.settings(SplitSettings), manifest["settings"]["splits"]
        self.splitting = replace(
            asked,
            folds=None if asked.folds == earlier["folds"] else asked.folds,
            val_fraction=None if asked.val_fraction == earlier["val_fraction"] else asked.val_fraction,
        )
        if cap := manifest["settings"]["growth"].get("cap"):
            self.notices.append(
                f"{request.source} was made with --cap {cap}, and holds only the rows it kept"
            )
        self.provenance = {key: manifest[key] for key in ("skipped", "slivers")}
        layout = "the real rows of an augkit set"
        self.provenance["source"] = {
            "path": str(request.source),
            "root": str(self.recipe.root),
            "layout": layout,
        }

    def estimate(self) -> Outline:
        return self._originals.outline

    def inputs(self) -> Iterator[tuple[str, str, str]]:
        for name, splits in zip(self._names, splits_of(self._manifest, self._names), strict=True):
            yield name, self._manifest["shards"][name]["checksum"], repr(splits)

    def require_whole(self) -> None:
        pass

    def originals(self, build: Build, expected: Splits) -> Originals:
        return self._originals


def _require_same_features(request: Request, stored: Recipe, source: dict) -> None:
    if request.like:
        raise UsageError(f"--like needs audio, but {request.source} is a set already; give its audio instead")
    for group, kept in (
        (FeatureSettings, stored.features.values()),
        (RowSettings, stored.rows.values()),
        (SourceSettings, source),
    ):
        asked = request.settings(group, kept)
        for name, value in asked.values().items():
            same = value == kept.get(name)
            if name == "duration":
                same = value is None or round(value * stored.features.sample_rate) == stored.window_samples
            if not same and name not in _FREE_OPTIONS:
                raise UsageError(
                    f"{asked.spell(name)} is {value}, but {request.source} was made with {kept.get(name)}, "
                    f"and its rows are used as they are; drop the option, or start from {stored.root}"
                )
