"""The columns that decide a split: those of groups, folds and splits. Names are as `name_key` spells them."""

import re

from augkit.sources.columns.names import find_column, usual_columns
from augkit.sources.rows import Reading
from augkit.sources.settings import SourceSettings
from augkit.tables.words import name_key, one_spelling

_ENDING = "s?(id|uuid|guid|hash|name|code|key|no|nr|num|number|index|idx|email)?"
_PEOPLE = (
    "speaker|spkr?|talker|client|subject|subj|participant|patient|person|individual|user|uploader|actor|singer"
    "|child|infant|baby|volunteer|reader|informant|caller|respondent|interviewee|contributor"
    "|sprecher|proband|locuteur|hablante|falante|paciente|parlante"
)
_PREFIX = "(?:recording|record|rec|study|source|anon|original)?"
PERSON_COLUMN = re.compile(f"{_PREFIX}({_PEOPLE}){_ENDING}")
#: Columns that name who or what was recorded.
GROUP_COLUMN = re.compile(f"{_PREFIX}({_PEOPLE}|session|site|recording){_ENDING}")
#: Columns that often do.
LIKELY_GROUP_COLUMN = re.compile(
    "(artist|performer|recordist|student|location|place|room|station|recorder|deployment|animal|machine|hive"
    f"|nest|colony|video|song|track|album|conversation|dialogue|interview|visit){_ENDING}"
    "|(source|src|original|orig|parent)(file|filename|path|audio|clip)|(?!device|mic).+(?<!val)id|groups|groupname"
)
#: Columns that do if they have more than a few values.
POSSIBLE_GROUP_COLUMN = re.compile(
    "source|src|origin|url|link|id|who|owner|voice|date|day|case|mrn|trial|farm|plot|specimen|cluster"
    "|(cat|dog|pet|bird|first|last|full)?name"
)
#: Columns that divide the rows, whatever their cells are.
SPLIT_COLUMN = re.compile(r"(data|cv|official)?(split|partition)s?(name|type|id)?|train(val|or)?test(split)?")
#: Columns that do if a cell names a held-out split.
POSSIBLE_SPLIT_COLUMN = re.compile(r"(data)?(set|subset|usage|phase|stage|mode)(name|type)?")
#: Takes the split from a name such as is_test. A column named valid says whether a row can be used.
FLAG_COLUMN = re.compile(
    r"(?!valid$)(?:is|in|(?:used?)?for)?((?:train|val|test|eval|dev|h[eo]ld).*?)(?:flag)?"
)


def decides_split(name: str, settings: SourceSettings) -> bool:
    """Whether a column's name, or an option, says that it may."""
    key, given = name_key(name), (settings.group_column, settings.fold_column, settings.split_column)
    patterns = GROUP_COLUMN, LIKELY_GROUP_COLUMN, SPLIT_COLUMN, POSSIBLE_SPLIT_COLUMN, FLAG_COLUMN
    return (
        key in map(name_key, filter(None, given))
        or any(usual_columns([name], role) for role in ("group", "fold"))
        or any(pattern.fullmatch(key) for pattern in patterns)
    )


def role_column(reading: Reading, role: str, given: str | None) -> str | None:
    """The name of the column for a role: the one `given`, or else one with a usual name."""
    names = list(reading.rows.columns)
    at = find_column(reading.rows.files[0] if reading.rows.files else reading.layout, names, role, given)
    return None if at is None else names[at]


def take_column(reading: Reading, role: str, given: str | None) -> list[str] | None:
    """The cells of a role's column. The column still travels with the rows if its name says more."""
    name, columns = role_column(reading, role, given), reading.rows.columns
    if name is None:
        return None
    return one_spelling(columns.pop(name) if name_key(name) == role != "fold" else columns[name])
