"""Methods as text: `name`, `name:option=value,option=value`, or a chain `a+b`."""

import re
from collections.abc import Mapping
from dataclasses import MISSING
from typing import Any

from augkit.augmentation.method import Method
from augkit.augmentation.registry import method_class
from augkit.errors import UsageError, unknown_name
from augkit.options import options_of

_QUOTED = r"""(?<==)(?:"[^"]*"|'[^']*')"""
# A plus before a digit belongs to a number, as in 1e+3.
_STEP = re.compile(rf"(?:{_QUOTED}|\+(?=[\d.])|[^+])+")
_SETTING = re.compile(rf"(?:{_QUOTED}|[^,])+")


def parse_steps(text: str) -> tuple[Method, ...]:
    """The methods that `text` names, in order."""
    steps = _STEP.findall(text)
    if not steps or "+".join(steps) != text or not all(step.strip() for step in steps):
        raise UsageError(f"method {text!r} lacks a name; write it like rayleigh or room+specaugment")
    return tuple(_parse_step(step) for step in steps)


def build_method(name: str, options: Mapping[str, Any]) -> Method:
    """The method `name` with these options, which are checked."""
    method = method_class(name)
    declared = {field.name: field for field in options_of(method)}
    for key in options:
        if key not in declared:
            raise unknown_name(f"{method.name} option", key, declared)
    for key, field in declared.items():
        if field.default is MISSING and key not in options:
            raise UsageError(f"{method.name} needs the option {key}; write {method.name}:{key}=...")
    return method(**options)


def spell_step(method: Method) -> str:
    """The shortest text that names `method`: its name, and the options that are not at their defaults."""
    changed = [
        f"{field.name}={spell_value(value)}"
        for field in options_of(type(method))
        if (value := getattr(method, field.name)) != field.default
    ]
    return f"{method.name}:{','.join(changed)}" if changed else method.name


def spell_value(value: Any) -> str:
    """An option's value as it is typed."""
    if isinstance(value, str):
        quote = "'" if '"' in value else '"'
        return quote + value + quote if re.search(r"[,+]", value) else value
    return str(value).lower().removesuffix(".0")


def _parse_step(text: str) -> Method:
    name, _, settings = text.partition(":")
    if "," in name:
        raise UsageError(
            f"method {text!r} has a comma in its name; repeat --method (in Python, pass a list) to share "
            "the new rows, chain methods as a+b, and give options as name:option=value"
        )
    options: dict[str, str] = {}
    for setting in filter(str.strip, _SETTING.findall(settings)):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.lower().replace("-", "_")
        if not equals or key in options:
            raise UsageError(
                f"method {text!r}: {setting.strip()!r} {'repeats an option' if equals else 'has no value'}; "
                "write name:option=value,option=value, with quotes round a value that holds a comma or a plus"
            )
        options[key] = value[1:-1] if len(value) > 1 and value[0] == value[-1] in "\"'" else value
    return build_method(name, options)
