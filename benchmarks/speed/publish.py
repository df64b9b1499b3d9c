"""Writes the tables and the plot of docs/benchmarks.md: python -m benchmarks.speed.publish"""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.speed import results
from benchmarks.speed.table import HEADER

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
PLOT = "images/speed.png"
START, END = (
    "<!-- Written by python -m benchmarks.speed.publish, down to the next comment. -->",
    "<!-- End. -->",
)


def table(rows):
    """Markdown, without the columns that no row fills."""
    lines = [*(line.strip("|").split("|") for line in HEADER.splitlines()), *(row.cells() for row in rows)]
    columns = [column for column in zip(*lines, strict=True) if any(column[2:])]
    return "\n".join(f"| {' | '.join(map(str.strip, line))} |" for line in zip(*columns, strict=True))


def plot(rows):
    """The whole job's seconds, for augkit and for the fastest script."""
    figure = Figure((8, 0.55 * len(rows) + 0.9), layout="constrained")
    axes, places = figure.subplots(), range(len(rows))
    scripts = [min(row.peers.values()) for row in rows]
    ours = axes.barh([place - 0.2 for place in places], [row.ours for row in rows], 0.38, color="#1f6fb2")
    theirs = axes.barh([place + 0.2 for place in places], scripts, 0.38, color="#b8bcc2")
    ratios = [f"{script / row.ours:.1f} times as fast" for script, row in zip(scripts, rows, strict=True)]
    axes.bar_label(ours, ratios, padding=4, fontsize=9)
    axes.set_yticks(places, [row.what for row in rows])
    axes.set_xlabel("Seconds for the whole job on two cores, with start-up")
    axes.invert_yaxis()
    axes.tick_params(left=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        [ours, theirs], ["augkit", "The fastest script"], frameon=False, loc="outside upper right", ncols=2
    )
    figure.savefig(PAGE.parent / PLOT, dpi=110, metadata={"Software": None})


def main():
    parts = []
    for name, rows in results.load().items():
        if rows := [row for row in rows if row.in_manual]:
            heading, method = results.description(name)
            parts += [f"## {heading}", method, table(rows)]
            if name == "jobs":
                plot(rows)
                parts.insert(-2, f"![The time of the whole job on each kind of audio]({PLOT})")
    page = PAGE.read_text(encoding="utf-8")
    parts = [page[: page.index(START)] + START, *filter(None, parts), page[page.index(END) :]]
    PAGE.write_text("\n\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
