"""A digest of a user's callable, so that a resumed job notices when its code or settings have changed."""

import dis
import inspect
import logging
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import xxhash

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_DEEPEST = 40


def identity(transform: Any) -> str:
    """Equal across runs and processes for equal code and settings. Pickles are not: they hold state."""
    digest = xxhash.xxh3_64()
    for token in _tokens(transform, {}, 0):
        digest.update(token.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()


def reachable(transform: Any) -> list[Any]:
    """The objects that the digest looks into, in an order that is the same in every process."""
    seen: dict[int, Any] = {}
    for _ in _tokens(transform, seen, 0):
        pass
    return list(seen.values())


def is_audiomentations(value: Any) -> bool:
    """Whether `value` is one of that library's transforms or compositions, without importing it."""
    return callable(value) and any(
        base.__module__.startswith("audiomentations.") for base in type(value).__mro__
    )


def _tokens(value: Any, seen: dict[int, Any], depth: int) -> Iterator[str]:
    if value is None or isinstance(value, str | bytes | int | float | complex | range | np.generic):
        yield repr(value)
    elif isinstance(value, os.PathLike):
        yield str(os.fspath(value))
    elif inspect.ismodule(value) and not _is_users(value):
        yield f"{value.__name__} {vars(value).get('__version__')}"
    elif isinstance(value, logging.Logger):  # It leads to every other logger, and to their caches.
        yield value.name
    elif hasattr(value, "__array__") and not inspect.isclass(value):
        array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
        yield f"{array.dtype}{array.shape}{xxhash.xxh3_64_hexdigest(content)}"
    elif isinstance(value, set | frozenset):
        yield from sorted(map(identity, value))
    else:
        yield getattr(value if callable(value) else None, "__qualname__", type(value).__qualname__)
        if depth < _DEEPEST and id(value) not in seen:
            if not isinstance(value, tuple):  # Python shares equal tuples in some runs and not in others.
                seen[id(value)] = value  # Held, so that no later object takes its id.
            for part in _contents(value):
                yield from _tokens(part, seen, depth + 1)
        yield "end"


def _contents(value: Any) -> list[Any]:
    """What decides how `value` behaves."""
    if inspect.ismodule(value):
        return [item for item in vars(value).items() if not item[0].startswith("__")]
    if isinstance(value, property | staticmethod | classmethod):
        return [value.fget if isinstance(value, property) else value.__func__]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, FunctionType):
        return _function_contents(value)
    if inspect.isclass(value):
        own = [base for base in value.__mro__ if not base.__module__.startswith("augkit.")]
        return [
            member
            for base in own
            for name, member in vars(base).items()
            if isinstance(member, FunctionType)
            or (_is_users(sys.modules.get(base.__module__)) and name[:2] != "__" and name != "_abc_impl")
        ]
    if is_audiomentations(value):  # Its other attributes are caches and the last call's draws.
        settings = {name: getattr(value, name, None) for name in inspect.signature(type(value)).parameters}
        frozen = getattr(value, "parameters", None) if value.are_parameters_frozen else None
        return [type(value), settings, frozen]
    slots = [getattr(value, name, None) for name in getattr(type(value), "__slots__", ())]
    return [type(value), getattr(value, "__dict__", None), slots]


def _is_users(module: Any) -> bool:
    """Whether a module may have been edited. A version stands for the code of libraries, and of augkit."""
    if getattr(module, "__name__", "augkit").partition(".")[0] == "augkit":
        return False
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    return not file.startswith(_LIBRARY_FOLDERS) if file else module.__name__ == "__main__"


def _function_contents(function: FunctionType) -> list[Any]:
    enclosed = inspect.getclosurevars(function).nonlocals
    # Libraries keep caches in globals.
    if function.__code__.co_filename.startswith(_LIBRARY_FOLDERS) or (function.__module__ or "").startswith(
        "augkit."
    ):
        return [function.__module__, enclosed]
    names = sorted(_names(function.__code__) & function.__globals__.keys())
    used_globals = {name: function.__globals__[name] for name in names}
    return [
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        enclosed,
        used_globals,
        list(_imported(function.__code__, function.__globals__.get("__package__"))),
    ]


def _imported(code: CodeType, package: str | None) -> Iterator[Any]:
    """The user's modules that a function imports only when it runs."""
    steps = list(dis.get_instructions(code))
    for at in (at for at, step in enumerate(steps) if step.opname == "IMPORT_NAME"):
        level, names, name = (step.argval for step in steps[at - 2 : at + 1])
        with suppress(ImportError, TypeError, ValueError):
            spec = find_spec(name.partition(".")[0]) if not level else None
            if level or (
                spec
                and spec.origin not in ("built-in", "frozen")
                and not str(spec.origin).startswith(_LIBRARY_FOLDERS)
            ):
                yield __import__(name, {"__package__": package}, None, names or ["__name__"], level)
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        yield from _imported(inner, package)


def _names(code: CodeType) -> set[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names, inner))
