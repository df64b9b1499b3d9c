"""Lists a source's classes, and questions those that look like a misreading."""

import unicodedata
from collections import Counter, defaultdict
from itertools import chain

from augkit import limits
from augkit.errors import DataError, some
from augkit.notices import Notice
from augkit.sources.catalog import Clip
from augkit.sources.rows import Reading, printable, report
from augkit.sources.settings import SourceSettings

#: In a table of so many clips, a class for each is a wrong column far more often than a small set.
_MANY_CLIPS = 10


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
        spellings[unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip(".")].append(name)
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
    if reading.rows.files and len(clips) >= _MANY_CLIPS and not chosen:
        raise DataError(
            f"{reading.rows.files[0]}: {problem}, so these do not look like labels; pass --label-column NAME "
            "for another column, or --label-kind class if they are right"
        )
    text = f"{problem}; if these are not the labels, choose them with --label-column or --pattern"
    reading.notices.append(Notice(text, "alike-classes"))
