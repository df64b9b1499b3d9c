"""Lists a source's classes, and questions those that look like a misreading."""

import re
import unicodedata
from collections import Counter, defaultdict
from itertools import chain

from augkit import limits
from augkit.errors import DataError, some
from augkit.notices import Notice
from augkit.sources.catalog import Clip
from augkit.sources.rows import Reading, printable, report
from augkit.sources.settings import SourceSettings

_WORD = re.compile(r"[^\W\d_]{3}")
_JOINT = re.compile(r"(?<=[^\W\d])[-_](?=[^\W\d])")
_POINT_ZERO = re.compile(r"^(-?\d+)\.0$")
_RECORDING = re.compile(
    r"(clip|rec|recording|audio|song|track|sample|file|take|utt|utterance|id)?[-_ ]?\d[-_ \d]*|[-\da-f]{8,}",
    re.IGNORECASE,
)
#: Among so many clips, a class for each is a misreading far more often than a small set.
_MANY_CLIPS = 10


def unify_labels(reading: Reading) -> None:
    """Give "Dog bark" and "dog_bark", or 1 and 1.0, their commonest spelling. Am and AM are two codes."""
    sets = Counter(reading.rows.labels)
    counts = Counter(dict.fromkeys(reading.empty_classes, 0))
    for labels, count in sets.items():
        counts.update(dict.fromkeys(labels, count))
    spellings = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        spellings[_spelling_key(name) if _WORD.search(name) else _POINT_ZERO.sub(r"\1", name)].append(name)
    alike = [names for names in spellings.values() if len(names) > 1]
    if usual := {name: names[0] for names in alike for name in names[1:]}:
        spelt = {labels: tuple(dict.fromkeys(usual.get(name, name) for name in labels)) for labels in sets}
        reading.rows.labels = list(map(spelt.__getitem__, reading.rows.labels))
        reading.empty_classes = [usual.get(name, name) for name in reading.empty_classes]
        reading.notices += report("each taken as one class", [" and ".join(names) for names in alike])


def _spelling_key(name: str) -> str:
    return _JOINT.sub(" ", unicodedata.normalize("NFKC", name).casefold().rstrip("."))


def find_classes(reading: Reading) -> tuple[str, ...]:
    """The sorted classes. Names that are nearly alike get a notice."""
    classes = sorted({*chain.from_iterable(set(reading.rows.labels)), *map(printable, reading.empty_classes)})
    if len(classes) > limits.MAX_CLASSES:
        raise DataError(
            f"{reading.layout} has {len(classes):,} classes ({some(classes, 3)}), but the most is "
            f"{limits.MAX_CLASSES:,}; pass --label-column if these are not the labels"
        )
    spellings = defaultdict(list)
    for name in classes:
        spellings[_spelling_key(name)].append(name)
    alike = [" and ".join(names) for names in spellings.values() if len(names) > 1]
    reading.notices += report(
        "kept as separate classes, though they are spelt nearly alike", alike, "alike-classes"
    )
    return tuple(classes)


def require_shared_classes(clips: list[Clip], reading: Reading, settings: SourceSettings) -> None:
    """If most clips have a class to themselves, the labels are probably ids, text or an unread format."""
    sets = Counter(clip.labels for clip in clips)
    holders = Counter(label for labels, count in sets.items() for label in labels * min(count, 2))
    alone = [labels[0] for labels in sets if labels and all(holders[label] == 1 for label in labels)]
    if len(clips) < 3 or len(alone) <= 0.75 * len(clips):
        return
    problem = f"{len(alone):,} of the {len(clips):,} clips have a class to themselves"
    problem += f" ({some([repr(label[:40]) for label in alone], 3)})"
    chosen = settings.label_column or settings.label_kind or settings.pattern
    files = reading.rows.files
    # A folder for each bird with one clip in each is a set to augment, and a folder for each song is not.
    misread = files or 2 * sum(1 for label in alone if _RECORDING.fullmatch(label)) > len(alone)
    if misread and len(clips) >= _MANY_CLIPS and not chosen:
        remedy = "--label-column NAME for another column" if files else "a label file as SOURCE, or --pattern"
        raise DataError(
            f"{files[0] if files else reading.root}: {problem}, so these do not look like labels; pass "
            f"{remedy}, or --label-kind class if they are right"
        )
    text = f"{problem}; if these are not the labels, choose them with --label-column or --pattern"
    reading.notices.append(Notice(text, "alike-classes"))
