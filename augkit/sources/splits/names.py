"""The words that people use for splits and folds, in cells and in the names of folders and files."""

import re
from collections.abc import Iterable

from augkit.tables.words import name_key

_WORD = re.compile(
    r"(?:audio)?(?:(?P<train>train(?:ing)?)|(?P<val>val|valid|validate|validation)"
    r"|(?P<test>test(?:ing)?|holdout|heldout)|(?P<eval>eval|evaluate|evaluation)"
    r"|(?P<dev>dev|devel|development|trainval(?:id)?))(?:set|data|split|audio|files|labels|list)?"
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
#: From the least to the most held out.
ROLES = ("train", "val", "test")
#: Such as "fold1", "Fold 02" and "fold_3".
FOLD = re.compile(r"fold[ _-]?0*(\d+)", re.IGNORECASE)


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
    taken = set(kinds.values())
    meaning = {"dev": "val" if "train" in taken else "train"}
    taken = {meaning.get(kind, kind) for kind in taken}
    meaning["eval"] = "val" if "test" in taken and "val" not in taken else "test"
    return {text: meaning.get(kind, kind) for text, kind in kinds.items() if kind}
