"""Finds the part of the clips' paths that names, or may name, a speaker, a session or a recording."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from augkit.audio.files import stem_of
from augkit.errors import AugkitError
from augkit.sources.paths.pattern import pattern_columns
from augkit.sources.rows import LabelRows
from augkit.sources.splits.names import FOLD, splits_in_names

#: How public sets name their files. The names stay when people sort the files into folders of their own.
_SCHEMES = (
    ("speaker", r"^(?P<group>[0-9a-f]{8})_nohash_\d+$"),  # Speech Commands
    ("speaker", r"^\d_(?P<group>george|jackson|lucas|nicolas|theo|yweweler)_\d+$"),  # Free Spoken Digits
    ("speaker", r"^(?P<group>\d\d)[ab]\d\d[WLEAFTN][a-f]$"),  # EmoDB
    ("actor", r"^0[1-3]-0[12]-0[1-8](?:-0[12]){3}-(?P<group>\d\d)$"),  # RAVDESS
    ("actor", r"^(?P<group>1\d{3})_[A-Z]{3}_[A-Z]{3}_[A-Z]{1,2}$"),  # CREMA-D
    ("source recording", r"^[1-5]-(?P<group>\d+)-[A-Z](?:-\d\d?)?$"),  # ESC-50
    ("source recording", r"^(?P<group>\d{3,6})-\d-\d{1,2}-\d{1,3}$"),  # UrbanSound8K
    ("video", r"^Y?(?P<group>[\w-]{11})_\d+\.000_\d+\.000$"),  # AudioSet and DESED
    ("location", r"^[a-z_]+-(?P<group>[a-z]+-\d+)-\d+(?:-\d)?-(?:[abc]|s\d+)$"),  # TAU scenes
    ("session", r"^(?:Dev|Eval)Node\d_(?P<group>ex\d+)_\d+$"),  # SINS
)
_UUID = r"(?P<group>[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12})"
_DATE = r"(?P<group>(?<!\d)(?:19|20)\d\d-[01]\d-[0-3]\d)"
_PEOPLE = {
    "speaker": "spkr?", "patient": "pat", "subject": "subj?", "participant": "", "actor": "", "user": "",
}  # fmt: skip
_OCCASIONS = {"session": "sess?", "site": "", "recording": "rec"}
#: Words that say nothing about who or what was recorded.
_FILLERS = re.compile(
    "audio|clip|sample|sound|file|take|track|recording|rec|voice|data|wav|mp3|ogg|flac|m4a|new|old|of|copy|dup"
    r"|duplicate|orig|original|trim|trimmed|quiet|quieter|loud|louder|resampled|noisy|clean|male|female"
    r"|train|training|val|valid|validation|test|testing|dev|eval|fold\d*|",
    re.IGNORECASE,
)
_MEASURE = re.compile(r"\d+(m?s|sec|db|k?hz|bpm)", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_NUMBERED = re.compile(r"[^\W\d_]*\d+")
#: Numbers that count the pieces or the takes of something.
_COUNTED = re.compile(
    r"(t|v|r|n|c|take|rep|run|seg(ment)?|part|chunk|clip|slice|aug|ch|tr|utt?|sample)\d+", re.IGNORECASE
)
_SEPARATORS = "-_. ()#@+,~[]"
_WORDS = re.compile(r"[^-_. ()#@+,~[\]]+")
#: A large set is judged from runs of neighbouring files, since those show what repeats.
_RUNS, _RUN_LENGTH = 12, 250
_LEAST_REPEATED, _LEAST_VARIED = 0.25, 0.1


class NameField(NamedTuple):
    """A part of the paths whose values repeat."""

    #: What the part plainly names, such as "speaker". Empty if that is not known.
    noun: str
    #: A `--pattern` whose `group` is that part.
    pattern: str
    values: list[str]


class _Files(NamedTuple):
    paths: list[str]
    #: Each file's labels and splits. A part that only repeats these is not a group.
    kinds: list[tuple[tuple[str, ...], tuple[str, ...]]]


def group_fields(rows: LabelRows) -> list[NameField]:
    """The parts that could be the group, the likeliest first. One part alone that has a noun is plain."""
    files = _sample(rows)
    stems = list(map(stem_of, files.paths[:: len(files.paths) // 200 + 1]))
    for noun, pattern in _SCHEMES:
        if sum(1 for _ in filter(re.compile(pattern).match, stems)) > 0.8 * len(stems):
            return _named(files, noun, pattern)

    text = "/".join(files.paths).lower()

    def tagged(words: dict[str, str]) -> list[NameField]:
        present = {noun: short for noun, short in words.items() if re.search(f"{noun}|{short or noun}", text)}
        return [
            field for noun, short in present.items() for field in _named(files, noun, _tagged(noun, short))
        ]

    people = tagged(_PEOPLE)
    people += _named(files, "repeated id", _UUID)
    occasions = [
        field
        for field in tagged(_OCCASIONS)
        if field.noun != "recording"
        or _repeated(field.values, files.kinds)  # or else recording_1 is a counter
    ]
    if people:
        return people + occasions
    classes = {
        word.casefold() for name in chain.from_iterable(set(rows.labels)) for word in _WORDS.findall(name)
    }
    others = _unnamed(files, classes)
    # A session holds the parts that vary within it, but a speaker who is named beside it may span sessions.
    for occasion in occasions:
        others = [field for field in others if not _within(field.values, occasion.values)]
    return occasions + others


def with_pattern(pattern: str, given: str | None, paths: list[str]) -> str:
    """One `--pattern` that does the work of both and matches every path, if there is one."""
    lenient = f"{pattern}|$"
    choices = [pattern, lenient]
    if given:
        flags, rest = re.findall(r"(\(\?[a-z]+\))?(.*)", given, re.DOTALL)[0]
        ahead = f".*?{pattern}".removeprefix(".*?^")
        in_path = re.sub(r"^\^", "(?<![^/])", rest)
        merged = [(ahead, rest), (ahead, in_path), (f"{ahead}|", rest)]
        choices = [f"{flags}^(?={new}).*?(?:{old})" for new, old in merged]
    if (step := len(paths) // (_RUNS * _RUN_LENGTH)) > 1:  # A file that is not checked may be an odd one.
        paths, choices = paths[::step], choices[::-1]
    wanted = pattern_columns(lenient, paths, required=False) | (
        pattern_columns(given, paths, required=False) if given else {}
    )
    for choice in choices:
        try:
            if pattern_columns(choice, paths) == wanted:
                return choice
        except AugkitError:
            continue
    return lenient


def _sample(rows: LabelRows) -> _Files:
    # x.wav beside x.mp3 is one name. Copies are found by their sound.
    kinds = zip(rows.labels, rows.splits, strict=True)
    by_path = dict(zip(rows.paths, kinds, strict=True))
    paths = sorted(by_path)
    step = max(_RUN_LENGTH, len(paths) // _RUNS)
    runs = chain.from_iterable(paths[at : at + _RUN_LENGTH] for at in range(0, len(paths), step))
    chosen = list({path.rpartition(".")[0] or path: path for path in runs}.values())
    return _Files(chosen, [by_path[path] for path in chosen])


def _tagged(noun: str, short: str) -> str:
    """For speaker_ann, SpeakerA, speaker07 and spk-7."""
    number = rf"(?i:{noun}{'|' * bool(short)}{short})[-_ ]?\d+"
    return rf"(?<![A-Za-z])(?P<group>{number}|(?i:{noun})(?:[-_ ]id)?(?:[-_ ]|(?=[A-Z]))[^\W_]+)"


def _values(pattern: str, files: _Files) -> list[str]:
    return pattern_columns(pattern, files.paths, required=False).get("group", [""] * len(files.paths))


def _named(files: _Files, noun: str, pattern: str) -> list[NameField]:
    """The field, if most files have it and it joins some of them."""
    values = _values(pattern, files)
    joins = 2 * values.count("") < len(values) and _repeated(values) and _varied(values, files.kinds)
    return [NameField(noun, pattern, values)] if joins else []


def _unnamed(files: _Files, classes: set[str]) -> list[NameField]:
    """The parts that repeat, and that vary within a class, whatever they mean. The likeliest comes first."""
    stems, count = list(map(stem_of, files.paths)), len(files.paths)

    @cache
    def telling(word: str) -> bool:
        return not _FILLERS.fullmatch(word) and word.casefold() not in classes

    counters = [_last_word(list(filter(telling, _WORDS.findall(stem)))) for stem in stems]
    ranked: list[tuple[tuple[float, bool], NameField]] = []
    last_numbers, after_id = [], False
    for pattern in _candidates(files.paths, stems):
        is_folder, found = pattern.endswith("/"), _values(f"{pattern}|$", files)
        kept = _meaningful(set(filter(telling, set(found))), pattern, files)
        # Behind a recording's own id come times, or more pieces of that id. Only words may say more.
        behind_id = after_id and not all(map(str.isalpha, kept))
        if not kept or behind_id or any(found == other.values for _, other in ranked):
            continue
        field, values = NameField("", pattern, found), [value if value in kept else "" for value in found]
        if not is_folder and 2 * len(list(filter(_NUMBERED.fullmatch, values))) > count - values.count(""):
            # A number is a counter if it ends the name, or if it comes again only in other classes.
            inner = ["" if value == last else value for value, last in zip(values, counters, strict=True)]
            if not any(inner) and _joins(values, _repeated(values, files.kinds), files):
                last_numbers.append(field)
            values, repeated = inner, _repeated(inner, files.kinds)
        else:
            repeated = _repeated(values)
            after_id = after_id or (not is_folder and len(kept) > 0.9 * count)
        if _joins(values, repeated, files):
            counts_from_one = any(value.isdecimal() and int(value) < 2 for value in kept)
            ranked.append(((round(values.count("") / count, 1), counts_from_one), field))
    fields = [field for _, field in sorted(ranked, key=lambda pair: pair[0])]
    last = min(last_numbers, key=lambda field: field.values.count(""), default=None)
    return [*fields[:1], last, *fields[1:]] if last and _may_be_no_counter(last, fields) else fields


def _meaningful(values: set[str], pattern: str, files: _Files) -> set[str]:
    """Without splits and measures. A lone letter is a take or a sex, unless several start the names."""
    if pattern.endswith("/"):
        divided = len({splits for _, splits in files.kinds}) > 1
        return values - {*splits_in_names(values), *filter(FOLD.fullmatch, values)} if divided else values
    letters = {value for value in values if _LETTER.fullmatch(value)}
    start_names = len(letters) > 2 and pattern.startswith(("^(?P", "(?<!"))
    return {value for value in values if not _MEASURE.fullmatch(value)} - (set() if start_names else letters)


def _may_be_no_counter(last: NameField, others: list[NameField]) -> bool:
    """Whether the number that ends the names is named, as P3 is, or has a rival for being the counter."""
    if not any(map(str.isdecimal, last.values)):
        return not others and not any(map(_COUNTED.fullmatch, last.values))
    return bool(others) and all(value.isdecimal() and int(value) < 100 for value in others[0].values if value)


def _joins(values: list[str], repeated: int, files: _Files) -> bool:
    count = len(values)
    return repeated >= _LEAST_REPEATED * count and _varied(values, files.kinds) >= _LEAST_VARIED * count


def _last_word(words: list[str]) -> str:
    """Empty if an earlier word is the same, since that one is not the counter."""
    return words[-1] if words and words[-1] not in words[:-1] else ""


def _candidates(paths: list[str], stems: list[str]) -> Iterator[str]:
    """Patterns for each folder of the paths, and for each word of the names from either end."""
    embedded = ".parquet/" in paths[0].lower()  # The shard and the row in such a path say nothing.
    for depth in range(0 if embedded else max(path.count("/") for path in paths)):
        yield "^" + _times("[^/]+/", depth) + "(?P<group>[^/]+)/"
    if any(map(re.compile(_DATE).search, stems)):
        yield _DATE
    # Where no mark parts letters from numbers, as in P01T02, the names must be alike. Hashes are not.
    shapes = Counter(
        re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", stem)) for stem in stems[:: len(stems) // 200 + 1]
    )
    [(shape, count)] = shapes.most_common(1)
    shape = shape if count > 0.9 * shapes.total() else ""
    if shape.startswith(("0a", "a0a")):
        yield r"^(?P<group>[^\W\d_]*\d+)[^\W\d_]"
    used = set("".join(stems))
    marks = "".join("\\" * (mark in "[]") + mark for mark in _SEPARATORS if mark in used) or "_"
    word, gap = f"[^{marks}]+", f"[{marks}]+" if len(marks) > 1 else re.escape(marks) + "+"
    widths = {min(len(_WORDS.findall(stem)), 8) for stem in stems}
    for before in range(max(widths)):
        yield "^" + _times(word + gap, before) + f"(?P<group>{word})"
    for after in range(max(widths)) if len(widths) > 1 else ():
        yield f"(?P<group>{word})" + _times(gap + word, after) + (r"[)\]]?$" if used & {")", "]"} else "$")
    if {"-", "_"} <= used:  # Hyphens may part the fields, and underscores the words within one.
        for after in range(min(max(stem.count("-") for stem in stems), 8)):
            yield "(?P<group>[^-]+)" + _times("-[^-]+", after) + "$"
    least = 1 if shape == "a0" else 2
    yield rf"(?<![^{marks}])(?P<group>[^\W\d_]{{{least},}})\d+$"  # ann12


def _times(pattern: str, count: int) -> str:
    return pattern * count if count < 2 else f"(?:{pattern}){{{count}}}"


def _repeated(values: list[str], kinds: Sequence[Hashable] | None = None) -> int:
    """How many files share their value with another, of the same kind if `kinds` are given."""
    counts = Counter(zip(values, kinds or values, strict=True))
    return sum(count for (value, _), count in counts.items() if value and count > 1)


def _varied(values: list[str], kinds: Sequence[Hashable]) -> int:
    """How many files have another value than the commonest of their kind."""
    counts = defaultdict(list)
    for (value, kind), count in Counter(zip(values, kinds, strict=True)).items():
        counts[kind].append(count if value else 0)
    return sum(sum(own) - max(own) for own in counts.values())


def _within(values: list[str], occasions: list[str]) -> bool:
    """Whether a part is the occasion itself, a piece of its name, or a number that counts within it."""
    pairs = {(value, occasion) for value, occasion in zip(values, occasions, strict=True) if value}
    nested = len(pairs) == len({value for value, _ in pairs})
    return nested or all(value.isdigit() or value in occasion for value, occasion in pairs)
