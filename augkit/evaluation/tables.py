"""A comparison's results as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from augkit.errors import counted
from augkit.evaluation.results import AVERAGES
from augkit.text_table import text_table

_MOST_CLASSES = 30
_WIDTH = 120


def title(result: Mapping[str, Any]) -> str:
    """Which rows a result is for."""
    part = "" if result["column"] is None else f", {result['column']} = {result['value'] or '(empty)'}"
    return f"{result['set']}{part}: {counted(result['rows'], 'row')}"


def is_clear(entry: Mapping[str, Any]) -> bool:
    """Whether a difference's interval leaves out zero."""
    return entry["low"] is not None and (entry["low"] > 0 or entry["high"] < 0)


def results_text(results: Sequence[Mapping[str, Any]], against: str, seeds: int) -> str:
    """A table of averages for each result, one of classes for each whole set, and what they show."""
    sections = [
        f"F1 in points, then the difference from {against} with its 95% interval. *: it leaves out 0."
    ]
    for result in results:
        covered = " and ".join(filter(None, [f"{seeds} seeds" if seeds > 1 else "", result["blocks"]]))
        heading = f"{title(result)}; " + (
            f"intervals over {covered}" if covered else "too few runs for intervals"
        )
        rows = [
            [name, *(_cell(scores[average], name != against) for average in AVERAGES)]
            for name, scores in result["variants"].items()
        ]
        rows += [
            [f"({name} guess)", *(_cell({"f1": scores[average]}, False) for average in AVERAGES)]
            for name, scores in result["guesses"].items()
        ]
        sections.append("\n".join([heading, *text_table([["", *AVERAGES], *rows], align="<", width=_WIDTH)]))
        if result["column"] is None:
            sections.append(_class_table(result, against))
    sections.append("\n".join(_verdict(result, against) for result in results if result["column"] is None))
    return "\n\n".join(sections)


def _class_table(result: Mapping[str, Any], against: str) -> str:
    sizes, variants = result["class_rows"], result["variants"]
    present = sorted(filter(sizes.get, sizes), key=sizes.get)
    rows = [
        [
            f"{label} ({sizes[label]:,})",
            *(_cell(variants[name]["per_class"][label], name != against) for name in variants),
        ]
        for label in present[:_MOST_CLASSES]
    ]
    lines = text_table([["class (rows)", *variants], *rows], align="<", width=_WIDTH)
    if len(present) > len(rows):
        lines.append(f"{len(present) - len(rows):,} larger classes are in the JSON")
    return "\n".join(lines)


def _verdict(result: Mapping[str, Any], against: str) -> str:
    leads = [scores["over_guessing"] for scores in result["variants"].values()]
    if not any(lead["difference"] > 0 and (lead["low"] is None or lead["low"] > 0) for lead in leads):
        clearly = "clearly " * any(lead["difference"] > 0 for lead in leads)
        return (
            f"Macro F1, {result['set']}: nothing {clearly}beats constant or random guessing, so these scores "
            "cannot rank the methods. Check the labels and groups, or try more --steps, --folds or audio."
        )
    clear = {
        name: scores["macro"] for name, scores in result["variants"].items() if is_clear(scores["macro"])
    }
    ranked = sorted(clear, key=lambda name: -clear[name]["difference"])
    findings = [
        f"clearly {word} than {against}: {', '.join(names)}"
        for word, sign in (("better", 1), ("worse", -1))
        if (names := [name for name in ranked if sign * clear[name]["difference"] > 0])
    ]
    nothing = f"nothing differs clearly from {against}"
    if all(scores["macro"]["low"] is None for scores in result["variants"].values()):
        nothing = "there are no intervals to judge by. Add --seeds, or hold out more groups."
    return f"Macro F1, {result['set']}: " + ("; ".join(findings) or nothing)


def _cell(entry: Mapping[str, Any], with_difference: bool) -> str:
    if entry["f1"] is None:
        return "-"
    text = f"{entry['f1']:5.1f}"
    if with_difference:
        text += f" {entry['difference']:+5.1f}"
        if entry["low"] is not None:
            margin = entry["high"] - entry["difference"]
            text += (f" ±{margin:4.1f}" if margin < 99.95 else " ±100+") + "*" * is_clear(entry)
    return text
