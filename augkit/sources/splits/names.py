"""The words that people use for splits and folds, in cells and in the names of folders and files."""

import re
from collections import Counter
from collections.abc import Iterable

from augkit.tables.words import name_key

_WORD = re.compile(
    r"(?:audio)?(?:(?P<train>train(?:ings?)?|trn)|(?P<val>vali?|valid|validat(?:e|ion|ing))"
    r"|(?P<test>test(?:s|ing)?|tst|holdout|heldout)|(?P<eval>eval|evaluate|evaluation)"
    r"|(?P<dev>dev|devel|development|trainval(?:id)?))(?:sets?|data|daten|split|audio|files|labels|list)?"
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
#: These are languages too, so they are splits only beside "tr" and with nothing else.
_SHORT = {"tr": "train", "cv": "val", "va": "val", "te": "test", "tt": "test", "ts": "test"}
#: An evaluation set beside both a validation and a test set.
EVALUATION = "eval/test"
#: From the least to the most held out.
ROLES = ("train", "val", "test", EVALUATION)
#: Such as "fold1", "Fold 02", "split_3" and "cv4".
FOLD = re.compile(r"(?:k?fold|split|cv)[ _-]?0*(\d+)", re.IGNORECASE)
_MOST_SPELLINGS = 30


def split_names(spellings: Iterable[str]) -> dict[str, str]:
    """Which of train, val and test each of `spellings` means, for those that are only a split's name."""
    return _settled({text: _kind(name_key(text)) for text in spellings})


def splits_in_names(paths: Iterable[str]) -> dict[str, str]:
    """As `split_names`, where the split may be one word of a name: train_clean, data/test-0001.parquet.

    The last part of a path that has such a word counts. Pass all the rivals at once, since dev and eval
    depend on which others there are.
    """
    kinds = {path: next(filter(None, map(_kind_within, path.split("/")[::-1])), "") for path in paths}
    return _settled(kinds)


def are_splits(cells: Iterable[str]) -> bool:
    """Whether most of a column's filled cells are splits, and not all of one."""
    counts = Counter(filter(None, cells))
    roles = splits_in_names(counts) if len(counts) <= _MOST_SPELLINGS else {}
    return len(set(roles.values())) > 1 and 2 * sum(map(counts.__getitem__, roles)) > counts.total()


def without_split(name: str) -> str:
    """What is left of a name such as dog_train."""
    rest = re.sub(r"[^\W\d_]+", lambda word: "" if _kind(word[0].lower()) else word[0], name)
    return "" if rest == name else rest.strip("-_. ")


def _kind(word: str) -> str:
    match = _WORD.fullmatch(word)
    return str(match.lastgroup) if match else ""


def _kind_within(name: str) -> str:
    kinds = {_kind(word.lower()) for word in (name_key(name), *_WORDS.findall(name))} - {""}
    kinds = kinds - {"dev", "eval"} or kinds  # dev-train and dev-test are parts of a development set
    if kinds == {"train", "val"}:
        return "dev"
    return kinds.pop() if len(kinds) == 1 else ""


def _settled(kinds: dict[str, str]) -> dict[str, str]:
    """dev and eval take the place that the others leave free."""
    short = {text: kind or _SHORT.get(text.lower(), "") for text, kind in kinds.items() if text}
    if "tr" in map(str.lower, short) and len(short) > 1 and all(short.values()):
        kinds = short
    taken = set(kinds.values())
    meaning = {"dev": "val" if "train" in taken else "train"}
    taken = {meaning.get(kind, kind) for kind in taken}
    meaning["eval"] = "test" if "test" not in taken else EVALUATION if "val" in taken else "val"
    return {text: meaning.get(kind, kind) for text, kind in kinds.items() if kind}
