"""Stored rows beside their parents."""

import os
from itertools import compress

import numpy as np

from augkit.errors import UsageError, some, unknown_name
from augkit.report.figures import Plot
from augkit.report.sample import Row, Sample, spread
from augkit.report.spectrograms import Member, Panel, draw_panels, family_panels, spell_record
from augkit.store.steps import known_method
from augkit.store.table import ORIGINAL, read_record

_MOST_EXAMPLES = 20


def plot_examples(
    path: str | os.PathLike, method: str | None = None, *, split: str | None = None, examples: int = 3
) -> Plot:
    """Draw new rows of a set beside their parents, each family on one colour scale.

    Parameters
    ----------
    path
        The set's folder. A set with no new rows gives real rows.
    method
        One of the set's methods, such as "auto". By default, all of them.
    split
        By default, the first training split.
    examples
        Children of each method, from different classes where it can.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if examples not in range(1, _MOST_EXAMPLES + 1):
        raise UsageError(
            f"examples is {examples!r}, but it must be a whole number from 1 to {_MOST_EXAMPLES}"
        )
    sample = Sample(path, split)
    methods = [name for name in sample.families if method in (None, name, sample.title(name))]
    if not methods:
        raise unknown_name(f"method of {sample.split}", str(method), map(sample.title, sample.families))
    rows = [
        row for name in methods for row in example_panels(sample, name, int(examples), sample.title(name))
    ]
    return draw_panels(rows, sample.layout)


def example_panels(sample: Sample, method: str, count: int, child_title: str) -> list[list[Panel]]:
    """Rows of panels for up to `count` of a method's families."""
    # Silent parents show nothing of a method, and a second example of a class less than one of a new class.
    families = [family for family in sample.families[method] if not family[0].silent] or sample.families[
        method
    ]
    varied = list({family[-1].labels: family for family in families}.values())
    pool = varied if len(varied) >= count else list({family[0].id: family for family in families}.values())
    chosen = [pool[number] for number in spread(len(pool), count)]
    rows = [family_panels([_members(sample, method, family, child_title)])[0] for family in chosen]
    return (
        rows
        if method != ORIGINAL
        else [[row[0] for row in rows[at : at + 3]] for at in range(0, len(rows), 3)]
    )


def _members(sample: Sample, method: str, family: tuple[Row, ...], child_title: str) -> list[Member]:
    def member(row: Row, role: str, drawn: str = "") -> Member:
        classes = some([sample.manifest["classes"][label] for label in row.labels], 3) if row.labels else ""
        title = ": ".join(filter(None, (role, classes))) or "No label"
        return Member(
            sample.levels(row), title, "; ".join(filter(None, (row.id, drawn))), sample.samples(row)
        )

    *parents, child = family
    if not parents:
        return [member(child, "")]
    steps = sample.manifest["methods"][method]
    record = read_record(sample.folder / child.shard, len(steps), np.array([child.position]))
    # A row names a partner for every step that takes one, even if it did not run.
    if not record.ran[0].all():
        takers = [number for number, step in enumerate(steps) if getattr(known_method(step), "partner", None)]
        if len(takers) == len(parents) - 1:
            parents[1:] = compress(parents[1:], record.ran[0, takers])
    drawn = spell_record(record, [step["name"] for step in steps], bool(record.ran.all()))
    roles = ["Parent", *["Partner"] * (len(parents) - 1)]
    return [*map(member, parents, roles, strict=True), member(child, child_title, drawn)]
