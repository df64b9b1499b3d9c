"""Takes the group, fold or split from the columns that a source's rows carry."""

from augkit.sources.columns.names import find_column
from augkit.sources.rows import Reading
from augkit.tables.words import name_key, one_spelling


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
