"""The methods behind the steps that a manifest lists."""

from collections.abc import Mapping
from typing import Any

from augkit.augmentation.method import Method
from augkit.augmentation.registry import method_class
from augkit.errors import UsageError
from augkit.options import options_of


def known_method(step: Mapping[str, Any]) -> type[Method] | None:
    """The class of a stored step, or None for one that only the program that made the set knows."""
    try:
        method = method_class(step["name"])
    except UsageError:
        return None
    # A plugged-in function may be called noise or gain too, but it has no options.
    return method if bool(step["options"]) == bool(options_of(method)) else None
