"""What a job made, or would make, as data and as a table."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from augkit.errors import counted, size_text, some
from augkit.planning.rows import role_of, sibling
from augkit.store.manifest import AutoEntry, Manifest, SplitCounts

_TITLES = {"new_classes": "New classes", "relabelled": "Relabelled or regrouped"}


@dataclass(frozen=True, repr=False)
class Summary:
    """`print(summary)` gives the table that the command ends with."""

    out: Path
    #: "planned" (estimated from headers), "written", or "unchanged" when the set was finished already.
    state: str
    command: str
    #: What was recognised as the source.
    layout: str
    classes: list[str]
    #: (planes, bands, frames) of a row, its type, and its length in seconds. Audio files have no shape,
    #: and a duration and a `sample_rate` of 0 where they keep their own.
    shape: list[int]
    dtype: str
    duration: float
    #: By split: `real`, `new` and `silent` rows, and under `classes` lists with one entry a class.
    counts: dict[str, SplitCounts]
    bytes: int
    #: Ends of clips too short for a window of their own, which were dropped: `count` and `seconds`.
    slivers: dict[str, float]
    skipped: list[dict[str, str]]
    notices: list[str]
    #: [Hz, files] for each sample rate in the source, the most common first; and that of the rows.
    source_rates: list[list[int]]
    sample_rate: int
    #: After an update: the files `added`, `removed`, `moved`, `changed` and `relabelled`; `new_classes`.
    changes: dict[str, list[str]]
    #: By training split, the `policy` that `auto` stood for and the `reasons` for it.
    auto: dict[str, AutoEntry]

    @classmethod
    def of(cls, manifest: Manifest, out: Path, state: str) -> Self:
        settings = manifest["settings"]
        return cls(
            out,
            state,
            settings["command"],
            manifest["source"]["layout"],
            manifest["classes"],
            manifest["shape"],
            manifest["dtype"],
            settings["rows"]["duration"],
            manifest["counts"],
            manifest["bytes"],
            manifest["slivers"],
            manifest["skipped"],
            manifest["notices"],
            manifest["source"].get("sample_rates", []),
            settings["features"]["sample_rate"],
            manifest.get("changes", {}) if state != "unchanged" else {},
            manifest.get("auto", {}),
        )

    def to_dict(self) -> dict[str, Any]:
        """The same, ready for JSON."""
        return asdict(self) | {"out": str(self.out)}

    def __repr__(self) -> str:
        lines = []
        for split in self.counts:
            if role_of(split) == "train" or sibling(split, "train") not in self.counts:
                lines += [*self._table(split), ""]
        lines += self._policies()
        if self.slivers["count"]:
            count, seconds = self.slivers["count"], self.slivers["seconds"]
            total = f"{seconds:,.2f}" if seconds >= 0.01 else "under 0.01"
            lines.append(
                f"Dropped {counted(int(count), 'remainder')} under 5% of a window ({total} s in all)."
            )
        if self.skipped:
            lines.append(f"Skipped files: {len(self.skipped):,}.")
        if self.source_rates:
            rates = some([f"{rate:,} Hz ({counted(files, 'file')})" for rate, files in self.source_rates])
            same = not self.sample_rate or [rate for rate, _ in self.source_rates] == [self.sample_rate]
            lines.append(
                f"Recorded at {rates}" + ("." if same else f"; rows are at {self.sample_rate:,} Hz.")
            )
        for change, names in self.changes.items():
            noun = "class" if change == "new_classes" else "file"
            title = _TITLES.get(change, change.capitalize())
            lines += [f"{title}: {counted(len(names), noun)} ({some(names, 3)})."] * bool(names)
        rows = f"rows of {self.duration:.6g} s, {' x '.join(map(str, self.shape))} {self.dtype}"
        if not self.shape:
            rows = f"{self.dtype} files" + (f" of {self.duration:.6g} s" if self.duration else "")
        verb = {"planned": "Would write about", "written": "Wrote", "unchanged": "Finished set of"}[
            self.state
        ]
        return "\n".join([*lines, f"{verb} {size_text(self.bytes)}, {rows}: {self.out}"])

    def _policies(self) -> Iterator[str]:
        """What `auto` stands for, once for all the splits that agree."""
        agreeing: dict[str, list[str]] = {}
        for split in (split for split in self.auto if self.counts[split]["new"]):
            agreeing.setdefault(self.auto[split]["policy"], []).append(split)
        for policy, splits in agreeing.items():
            stage = ", before its steps are checked on the audio," * (
                self.state == "planned" and not self.changes
            )
            yield f"For {some(splits)}, auto{stage} is: --method {shlex.quote(policy)}"
            yield from (f"  {reason}" for reason in self.auto[splits[0]]["reasons"])

    def _table(self, split: str) -> list[str]:
        counts = self.counts[split]
        real, new = [*counts["classes"]["real"], counts["real"]], [*counts["classes"]["new"], counts["new"]]
        total, recordings = [a + b for a, b in zip(real, new, strict=True)], counts["classes"]["recordings"]
        columns: dict[str, Sequence[Any]] = {"real": real, "new": new, "total": total, "sources": recordings}
        if counts["new"]:
            columns["reuse per source"] = [
                f"{made / sources:,.1f} (most {most:,})" if made else "0"
                for made, sources, most in zip(new, recordings, counts["classes"]["most_reuse"], strict=False)
            ]
        if any(counts["classes"]["padding"]):
            columns["padding"] = [f"{share:.0%}" for share in counts["classes"]["padding"]]
        for role in ("val", "test") if role_of(split) == "train" else ():
            if held_out := self.counts.get(sibling(split, role)):
                columns[role] = [*held_out["classes"]["real"], held_out["real"]]
        names = [split, *(f"  {name}" for name in self.classes), "  all rows"]
        width = max(map(len, names))
        lines = [name.ljust(width) for name in names]
        for title, values in columns.items():
            cells = [title, *(f"{value:,}" if isinstance(value, int) else value for value in values), ""]
            width = max(map(len, cells)) + 2
            lines = [line + cell.rjust(width) for line, cell in zip(lines, cells, strict=False)]
        sizes = total[:-1]
        if self.command == "balance" and role_of(split) == "train" and len(set(sizes)) > 1:
            lines.append(
                f"  Classes remain uneven, from {min(sizes):,} to {max(sizes):,} rows"
                + ("." if new[sizes.index(max(sizes))] or not min(sizes) else "; see --target max and --cap.")
            )
        return [line.rstrip() for line in lines]
