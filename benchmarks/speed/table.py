"""One row of a table, and its line of Markdown."""

from dataclasses import dataclass, field, replace

HEADER = "| What | augkit | Fastest peer | Faster by | For scale |\n|---|--:|---|--:|---|"


@dataclass
class Row:
    """Times are seconds. `peers` and `floor` map a name to a time."""

    what: str
    ours: float = 0.0
    peers: dict[str, float] = field(default_factory=dict)
    floor: dict[str, float] = field(default_factory=dict)
    #: Shown in place of a time.
    shown: str = ""
    in_manual: bool = False

    def per(self, count):
        """The row for one of `count` things that each call did."""
        peers, floor = (
            {name: time / count for name, time in times.items()} for times in (self.peers, self.floor)
        )
        return replace(self, ours=self.ours / count, peers=peers, floor=floor)

    def published(self, wanted=True):
        """The row, marked as one that users would choose by, which docs/benchmarks.md shows."""
        return replace(self, in_manual=wanted)

    def cells(self):
        best = min(self.peers, key=self.peers.get, default=None)
        slower = {name: time for name, time in self.peers.items() if name != best}
        return [
            self.what.replace("|", r"\|"),
            self.shown or spell(self.ours),
            f"{best} {spell(self.peers[best])}" if best else "",
            f"{self.peers[best] / self.ours:.1f}x" if best else "",
            ", ".join(f"{name} {spell(time)}" for name, time in (slower | self.floor).items()),
        ]

    def __str__(self):
        return f"| {' | '.join(self.cells())} |"


def spell(seconds):
    """A time to three figures."""
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"
