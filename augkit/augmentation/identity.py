"""A digest of a user's callable, so that a resumed job notices when its code or settings have changed."""

import inspect
import logging
import os
import sysconfig
from collections.abc import Iterator, Mapping
from functools import partial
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
    elif inspect.ismodule(value):
        yield value.__name__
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
        members = (member for base in value.__mro__ for member in vars(base).values())
        return [member for member in members if isinstance(member, FunctionType) and not _is_ours(member)]
    if is_audiomentations(value):  # Its other attributes are caches and the last call's draws.
        settings = {name: getattr(value, name, None) for name in inspect.signature(type(value)).parameters}
        frozen = getattr(value, "parameters", None) if value.are_parameters_frozen else None
        return [type(value), settings, frozen]
    slots = [getattr(value, name, None) for name in getattr(type(value), "__slots__", ())]
    return [type(value), getattr(value, "__dict__", None), slots]


def _is_ours(function: FunctionType) -> bool:
    """augkit's version stands for its own code."""
    return (function.__module__ or "").startswith("augkit.")


def _function_contents(function: FunctionType) -> list[Any]:
    enclosed = inspect.getclosurevars(function).nonlocals
    if function.__code__.co_filename.startswith(_LIBRARY_FOLDERS):  # Libraries keep caches in globals.
        return [function.__module__, enclosed]
    names = sorted(_names(function.__code__) & function.__globals__.keys())
    used_globals = {name: function.__globals__[name] for name in names}
    return [function.__code__, function.__defaults__, function.__kwdefaults__, enclosed, used_globals]


def _names(code: CodeType) -> set[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names, inner))
