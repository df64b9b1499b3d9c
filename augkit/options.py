"""Declares an option once, for the Python API, the command line, config files and `name:option=value`."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, get_args

from augkit.errors import UsageError, unknown_name

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_RULES = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text"}


def option(default: Any = MISSING, help: str = "", **rules: Any) -> Any:
    """A field of an `Options` class.

    `rules` may hold `choices`, the inclusive bounds `least` and `most`, the exclusive bounds `above` and
    `below`, and a `metavar` for the command's help. Without a default the option is required.
    """
    return field(default=default, metadata={"help": help, **rules})


@dataclass(frozen=True, kw_only=True)
class Options:
    """Frozen settings whose `option` fields are converted from text and checked on construction."""

    def __post_init__(self) -> None:
        for declared in options_of(type(self)):
            value = getattr(self, declared.name)
            if value is not declared.default:
                object.__setattr__(self, declared.name, _checked(self.spell(declared.name), value, declared))
        self.check()

    def spell(self, name: str) -> str:
        """An option's name as messages show it."""
        return "--" + name.replace("_", "-")

    def check(self) -> None:
        """Raise `UsageError` where options are fine alone but not together."""

    def values(self) -> dict[str, Any]:
        """Every option by name."""
        return {declared.name: getattr(self, declared.name) for declared in options_of(type(self))}


def options_of(cls: type) -> list[Field]:
    """The fields of `cls` that were declared with `option`."""
    return [declared for declared in fields(cls) if "help" in declared.metadata]


def names_of(*groups: type) -> list[str]:
    """The names of these classes' options."""
    return [declared.name for group in groups for declared in options_of(group)]


def given_for(values: Mapping[str, Any], *groups: type) -> dict[str, Any]:
    """Those of `values` that are options of these classes."""
    return {name: values[name] for name in names_of(*groups) if name in values}


def types_of(declared: Field) -> tuple[Any, ...]:
    """The types that an option takes, in the order that text is tried as them."""
    return get_args(declared.type) if isinstance(declared.type, UnionType) else (declared.type,)


def spell_value(value: Any) -> str:
    """An option's value as it is typed in a policy."""
    if isinstance(value, str):
        quote = "'" if '"' in value else '"'
        return quote + value + quote if re.search(r"[,+|()]", value) else value
    return str(value).lower().removesuffix(".0")


def _checked(place: str, value: Any, declared: Field) -> Any:
    value = _converted(place, value, types_of(declared))
    rules = declared.metadata
    if isinstance(value, str) and "choices" in rules:
        for choice in rules["choices"]:
            if choice.lower() == value.strip().lower():
                return choice
        error = unknown_name(f"{place} value", value, rules["choices"])
        raise (
            UsageError(f"{error}, or a whole number in plain digits") if int in types_of(declared) else error
        )
    if isinstance(value, Real):
        for rule, words, holds in (
            ("least", "at least", value >= rules.get("least", value)),
            ("most", "at most", value <= rules.get("most", value)),
            ("above", "above", value > rules.get("above", -math.inf)),
            ("below", "below", value < rules.get("below", math.inf)),
        ):
            if not holds:
                raise UsageError(f"{place} is {value}, but it must be {words} {rules[rule]:,}")
    return value


def _converted(place: str, value: Any, types: tuple[Any, ...]) -> Any:
    if value is None and NoneType in types:
        return None
    for kind in types:
        try:
            if kind is bool:
                return _BOOLEANS[str(value).lower()]
            if isinstance(value, bool):
                continue
            if kind is int and (isinstance(value, str | Integral) or value == int(value)):
                return int(value)
            if kind is float and math.isfinite(float(value)):
                return float(value)
            if kind is str and isinstance(value, str | os.PathLike | Integral):
                return str(value)
            if kind is str and isinstance(value, list | tuple):
                return ",".join(map(str, value))
        except KeyError, TypeError, ValueError, OverflowError:
            continue
    wanted = " or ".join(_RULES[kind] for kind in types if kind in _RULES)
    raise UsageError(f"{place} is {value!r}, but it must be {wanted}")
