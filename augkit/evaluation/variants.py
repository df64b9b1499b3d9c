"""What is compared: ways to make and load a training set."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from augkit.augmentation.policy import Policy, as_policy
from augkit.errors import UsageError, require_known
from augkit.options import Options, option

CONTROLS = ("none", "weighted", "copy")
_LAST_STEP_MIXUP = re.compile(r"(?:^|\+)\s*mixup\s*(?::([^+=]*)=([^+]*))?$", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class _Mixup(Options):
    alpha: float = option(0.2, "Weights are drawn from Beta(alpha, alpha).", above=0, most=1000)

    def spell(self, name: str) -> str:
        return f"mixup option {name}"


class Variant(NamedTuple):
    """One row of the results."""

    #: Makes the new rows. Without one, no rows are added.
    policy: Policy | None = None
    #: Alpha of the mixup applied to each batch, or 0 for none.
    mixup: float = 0.0
    #: Whether batches draw every class equally often.
    weighted: bool = False

    @property
    def name(self) -> str:
        """The variant as `--method` takes it."""
        mixup = "mixup" if self.mixup == _Mixup.alpha else f"mixup:alpha={self.mixup:g}"
        rows = self.policy.name if self.policy else "weighted" * self.weighted
        return "+".join(filter(None, [rows, mixup if self.mixup else ""])) or "none"


def parse_variants(methods: Any) -> dict[str, Variant]:
    """The controls and then the user's variants, by name. `methods` is one, a list, or a dict by name."""
    if isinstance(methods, Mapping):
        named = [(str(name), parse_variant(method)) for name, method in methods.items()]
    else:
        listed = methods if isinstance(methods, list | tuple) else [methods]
        named = [(variant.name, variant) for variant in map(parse_variant, listed)]
    variants = {name: parse_variant(name) for name in CONTROLS}
    for name, variant in named:
        if variants.setdefault(name, variant) != variant:
            raise UsageError(
                f"two different variants are called {name!r}; name each yourself, as in "
                "method={'gentle': first, 'strong': second}"
            )
    return variants


def find_variant(text: str, variants: Mapping[str, Variant]) -> str:
    """The name of the variant that `--against` means, however that spells it."""
    with suppress(UsageError):
        text = text if text in variants else parse_variant(text).name
    require_known("--against variant", [text], variants)
    return text


def parse_variant(method: Any) -> Variant:
    """A variant from a policy, or from a list of policies to draw from. Text or a list may end in mixup."""
    parts, alpha = list(method) if isinstance(method, list | tuple) else [method], 0.0
    if parts and isinstance(parts[-1], str) and (found := _LAST_STEP_MIXUP.search(parts[-1])):
        require_known("mixup option", [(found[1] or "alpha").strip().lower()], ["alpha"])
        alpha = _Mixup(alpha=found[2] if found[1] else _Mixup.alpha).alpha  # type: ignore[arg-type]
        parts[-1:] = filter(None, [parts[-1][: found.start()]])
    words = [part.strip().lower() if isinstance(part, str) else "" for part in parts]
    if words in (["none"], ["weighted"]) or (alpha and not words):
        return Variant(None, alpha, words == ["weighted"])
    if any(re.search(r"(^|[+|(])\s*mixup\s*($|[:+|)])", word) for word in words):
        raise UsageError(
            f"method {method!r}: mixup works on whole batches, so it must come last, as in "
            "rayleigh+mixup or rayleigh+mixup:alpha=0.4"
        )
    return Variant(as_policy(parts), alpha)
