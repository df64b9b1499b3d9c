"""Errors that a user can act on. Each message gives the place, the value, the rule and the remedy."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

#: What each extra installs. Naming that works however augkit itself was installed.
_PACKAGES = {
    "train": "torch",
    "dask": "'dask[distributed]'",
    "stretch": "python-stretch",
    "parquet": "pyarrow",
    "excel": "openpyxl python-calamine",
}


class AugkitError(Exception):
    """Base of every error that augkit raises on purpose. The command prints it and exits 1."""


class UsageError(AugkitError, ValueError):
    """The call is wrong: an option, a name or an array's shape. The command exits 2."""


class DataError(AugkitError, ValueError):
    """The call is right, but audio, labels or stored shards are not."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a misspelt method, option, column or split, with the nearest right name."""
    by_lower_case = {option.lower(): option for option in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    return UsageError(f"unknown {kind} {name!r}.{hint} Choose from: {some(list(by_lower_case.values()), 40)}")


def require_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Raise `unknown_name` for the first of `names` that is not known."""
    known = list(known)
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few names, and how many follow."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest or "(none)"


def counted(count: int, noun: str) -> str:
    """Such as "1 class" or "1,200 classes"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def with_value(value: object) -> str:
    """How a set was made, for a message about an option: "with 40" or "without it"."""
    return "without it" if value is None else f"with {value}"


def size_text(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


@contextmanager
def resumable(place: object, work: str, hint: str = "") -> Iterator[None]:
    """Turn a full disk or a refused write into the error of a job that keeps its finished `work`."""
    try:
        yield
    except OSError as error:
        place = error.filename if isinstance(error.filename, str) else place
        raise AugkitError(
            f"{place}: {error.strerror or error}{hint}; put that right and run the same command "
            f"again, which keeps the {work} that are finished"
        ) from error


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(
            f"this needs the {extra!r} extra, and {module} does not import ({error}); "
            f"run: pip install {_PACKAGES[extra]}"
        ) from error
