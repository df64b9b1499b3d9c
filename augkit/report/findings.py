"""What the maker of a set should act on, the gravest first."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from augkit.errors import counted, some
from augkit.notices import Topic
from augkit.planning.leaks import SHARED
from augkit.planning.rows import role_of
from augkit.planning.together import Tie
from augkit.report.spectra import Spectra
from augkit.store.manifest import Manifest

#: A class is flagged above this many new rows for each real one.
_HEAVY_REUSE = 20
#: A balanced split is flagged when its largest class is over this many times its smallest.
_UNEVEN = 1.5

#: Topics of the job's notices: those that a finding here says better, and a title and section for others.
_RESTATED: tuple[Topic, ...] = ("leakage", "skipped", "silent", "absent")
_TITLES: dict[str, tuple[str, str]] = {
    "padding": ("Padding can give the class away", "classes"),
    "under-target": ("Some classes stay under the target", "classes"),
    "overshoot": ("Some classes overshoot the target", "classes"),
    "raised": ("The largest class has new rows too", "classes"),
    "self-mixed": ("Some rows are mixed with themselves", "classes"),
    "empty-bands": ("Some mel bands are empty", "settings"),
    "left-out": ("Some files or rows were left out", "audio"),
    "alike-classes": ("Some class names are nearly alike", "classes"),
    "one-class": ("There is only one class", "classes"),
    "moved": ("Some clips that were held out now train", "leakage"),
    "copies": ("Some files are copies of each other", "leakage"),
}
_LEAKS: dict[Tie, str] = {
    "audio": "Leakage: the same audio is on both sides of a split",
    "copy": "Leakage: copies of a recording are on both sides of a split",
    "overlap": "Leakage: overlapping segments are on both sides of a split",
    "group": "Leakage: one group is on both sides of a split",
}


class Finding(NamedTuple):
    #: "fix" where scores or rows are wrong as they stand, "check" where they may be, otherwise "note".
    level: str
    title: str
    details: list[str]
    #: The part of the page that shows more.
    section: str


def find(
    manifest: Manifest, spectra: Sequence[Spectra], silent_ids: Sequence[str], unchecked: Sequence[str] = ()
) -> list[Finding]:
    found = [
        *_leaks(manifest),
        *_methods(spectra),
        *_audio(manifest, silent_ids),
        *_absent(manifest),
        *_classes(manifest),
        *_notices(manifest),
    ]
    if unchecked:
        found.append(Finding("note", "Some kinds of leakage were not checked", list(unchecked), "leakage"))
    return sorted(found, key=lambda finding: ("fix", "check", "note").index(finding.level))


def _leaks(manifest: Manifest) -> Iterator[Finding]:
    for kind, title in _LEAKS.items():
        if leaks := [leak for leak in manifest["leaks"] if leak["kind"] == kind]:
            details = [
                f"{' and '.join(leak['splits'])} share {counted(leak['shared'], SHARED[kind])}, "
                f"such as {' and '.join(leak['examples'][0])}."
                for leak in leaks[:2]
            ]
            more = f"So do {counted(len(leaks) - 2, 'more pair')} of splits. " * (len(leaks) > 2)
            remedy = "Held-out scores will be too high. Keep each on one side in the source, and build again."
            yield Finding("fix", title, [*details, more + remedy], "leakage")


def _methods(spectra: Sequence[Spectra]) -> Iterator[Finding]:
    for own in spectra:
        if own.silenced:
            text = f"{own.silenced:,} of {own.rows:,} sampled rows are silent though their parents are not."
            yield Finding("fix", f"{own.method} erases some rows", [f"{text} Weaken its options."], "methods")
        if own.unchanged > own.rows / 2 and own.method != "copy":
            text = f"{own.unchanged:,} of {own.rows:,} sampled rows equal their parents."
            remedy = "Try its options on one clip with augkit preview."
            yield Finding("check", f"{own.method} mostly makes plain copies", [f"{text} {remedy}"], "methods")


def _audio(manifest: Manifest, silent_ids: Sequence[str]) -> Iterator[Finding]:
    if skipped := manifest["skipped"]:
        text = f"{some([entry['path'] for entry in skipped], 3)}. The reasons are listed below."
        yield Finding("check", f"{counted(len(skipped), 'file')} skipped", [text], "audio")
    if silent := silent_rows(manifest):
        names = ", ".join(silent_ids[:3]) + " and more" * (silent > 3)
        text = f"{names}. Check the audio, or take it out of the source."
        title = counted(silent, "silent real row")
        yield Finding("check", title, [text], "audio")


def silent_rows(manifest: Manifest) -> int:
    """The silent real rows of the fold that has the most. Folds list the same rows again."""
    by_fold: dict[str, int] = {}
    for split, counts in manifest["counts"].items():
        fold = split.rpartition("/")[0]
        by_fold[fold] = by_fold.get(fold, 0) + counts["silent"]
    plain = by_fold.pop("", 0)
    return plain + max(by_fold.values(), default=0)


def _absent(manifest: Manifest) -> Iterator[Finding]:
    for training, title in (
        (True, "Some classes have no training rows, and cannot be learnt"),
        (False, "Some classes have no held-out rows, and cannot be scored"),
    ):
        details = []
        for split, counts in manifest["counts"].items():
            pairs = zip(manifest["classes"], counts["classes"]["real"], strict=True)
            absent = [name for name, rows in pairs if not rows]
            if absent and (role_of(split) == "train") == training:
                details.append(f"{split} has no rows of {some(absent)}.")
        if details:
            yield Finding("check", title, details, "classes")


def _classes(manifest: Manifest) -> Iterator[Finding]:
    names = manifest["classes"]
    training = {
        split: own["classes"] for split, own in manifest["counts"].items() if role_of(split) == "train"
    }
    if not (names and training):
        return
    real, new = (np.array([own[kind] for own in training.values()]) for kind in ("real", "new"))
    reuse, total = new / np.maximum(real, 1), real + new
    if (heavy := np.flatnonzero(reuse.max(axis=0) > _HEAVY_REUSE)).size:
        fold, worst = np.unravel_index(reuse.argmax(), reuse.shape)
        others = [names[label] for label in heavy[np.argsort(-reuse.max(axis=0)[heavy])] if label != worst]
        details = [
            f"In {list(training)[fold]}, {names[worst]} has {new[fold, worst]:,} new rows from "
            f"{counted(int(real[fold, worst]), 'real row')}." + f" Also {some(others)}." * bool(others),
            "New rows add variety but no new recordings, so a model can learn these few by heart. Collect "
            "more if you can, and measure the gain with augkit compare.",
        ]
        subject = counted(heavy.size, "class")
        yield Finding(
            "check", f"{subject} with over {_HEAVY_REUSE} new rows for each real one", details, "classes"
        )
    smallest = np.where(total > 0, total, total.max() + 1)
    ratios = total.max(axis=1) / smallest.min(axis=1)
    if _balanced(manifest) and ratios.max() > _UNEVEN:
        fold = ratios.argmax()
        small, large = smallest[fold].argmin(), total[fold].argmax()
        text = (
            f"In {list(training)[fold]}, {names[large]} has {total[fold, large]:,} rows and "
            f"{names[small]} has {total[fold, small]:,}. Even them with --target max or --cap, or train with "
            "class_weights()."
        )
        yield Finding("check", "Classes remain uneven", [text], "classes")
    if _balanced(manifest) and not new.any():
        text = "No class was topped up. Raise --target, or use augkit expand to add rows to every class."
        yield Finding("check", "The set has no new rows", [text], "classes")
    if new.any() and len(training) == len(manifest["counts"]):
        text = (
            "Splitting this set afterwards would put children and their parents on opposite sides. "
            "To measure a model, build it with --val-fraction or --folds."
        )
        yield Finding("check", "No rows are held out", [text], "leakage")


def _balanced(manifest: Manifest) -> bool:
    return manifest["settings"]["command"] == "balance"


def _notices(manifest: Manifest) -> Iterator[Finding]:
    grouped: dict[tuple[str, str], list[str]] = {}
    for notice, topic in zip_longest(manifest["notices"], manifest.get("notice_topics", ())):
        if topic not in _RESTATED:
            grouped.setdefault(_TITLES.get(topic, ("Notices of the job", "")), []).append(notice)
    for (title, section), notices in grouped.items():
        yield Finding("check" if section else "note", title, notices, section)
