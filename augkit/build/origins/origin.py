"""What a job needs from its source, whether that is audio or an existing set."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from augkit.build.recipe import Recipe
from augkit.build.running.build import Build
from augkit.planning.rows import Rows, Splits
from augkit.planning.settings import SplitSettings
from augkit.store.manifest import read_rows, split_masks
from augkit.store.store import FeatureStore
from augkit.store.table import COLUMNS, RowTable, own_column


class Outline(NamedTuple):
    """The real rows as a plan sees them."""

    rows: Rows
    #: The splits that came with the source.
    given: Splits
    #: Each row's real audio, before padding.
    seconds: np.ndarray
    silent: np.ndarray


class Originals(NamedTuple):
    """The real rows, stored."""

    store: FeatureStore
    table: RowTable
    #: The receipt of each of the store's shards.
    receipts: list[dict[str, Any]]
    outline: Outline


class Origin(Protocol):
    recipe: Recipe
    notices: list[str]
    #: The splits that remain to be made.
    splitting: SplitSettings
    #: The splits among the given ones that augkit divided earlier.
    made_splits: set[str]
    #: The manifest's entries on the source and on what was left out of it.
    provenance: dict[str, Any]

    def estimate(self) -> Outline:
        """The rows that are expected, without decoding anything."""

    def inputs(self) -> Iterator[tuple[str, str, str]]:
        """For each input its name, and texts that change with its file and with its labels."""

    def require_whole(self) -> None:
        """Raise `DataError` naming every damaged file found so far, unless they are to be skipped."""

    def originals(self, build: Build, expected: Splits) -> Originals:
        """Store the real rows, with those that are `expected` to share their splits in the same shards."""


def read_originals(
    store: FeatureStore, receipts: list[dict[str, Any]], splits: Sequence[Sequence[str]], recipe: Recipe
) -> Originals:
    """The rows that these shards really hold. `splits` are the given ones of each shard."""
    derived = ("method", "parents")
    names = [*(name for name in COLUMNS if name not in derived), *map(own_column, recipe.column_names)]
    table = read_rows(store, names)
    outline = Outline(
        table.for_planning(recipe.classes), split_masks(store, splits), table["duration"], table["silent"]
    )
    return Originals(store, table, receipts, outline)
