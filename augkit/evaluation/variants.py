"""What is compared: ways to make and load a training set."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from augkit.augmentation.policy import Policy, as_policy
from augkit.errors import UsageError, unknown_name
from augkit.options import Options, option

_SHARE = re.compile(r"""(?:(?<==)(?:"[^"]*"|'[^']*')|[^|])+""")
_LAST_STEP_MIXUP = re.compile(r"(?:^|\+)\s*mixup\s*(?::([^+]*))?$", re.IGNORECASE)


class Variant(NamedTuple):
    """One row of the results."""

    #: The methods that share the new rows equally. Without any, no rows are added.
    chains: tuple[Policy, ...] = ()
    #: Alpha of the mixup applied while loading, or 0 for none.
    mixup: float = 0.0
    #: Whether batches draw every class equally often.
    weighted: bool = False

    @property
    def name(self) -> str:
        """The variant as `--method` takes it."""
        mixup = "mixup" if self.mixup == _Mixup.alpha else f"mixup:alpha={self.mixup:g}"
        rows = "weighted" if self.weighted else "|".join(chain.name for chain in self.chains)
        return "+".join(filter(None, [rows, mixup if self.mixup else ""])) or "none"


@dataclass(frozen=True, kw_only=True)
class _Mixup(Options):
    alpha: float = option(0.2, "Weights are drawn from Beta(alpha, alpha).", above=0, most=1000)

    def spell(self, name: str) -> str:
        return f"mixup option {name}"


CONTROLS = ("none", "weighted", "copy")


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
    if text not in variants:
        raise unknown_name("--against variant", text, variants)
    return text


def parse_variant(method: Any) -> Variant:
    """A variant from a method, from text such as `a|b+mixup`, or from a list of methods that share."""
    if isinstance(method, str):
        shares = _SHARE.findall(method)
        if "|".join(shares) != method or not shares:
            raise UsageError(f"method {method!r} lacks a name; write it like 'rayleigh|specaugment'")
    else:
        shares = list(method) if isinstance(method, list | tuple) else [method]
    alpha = 0.0
    if shares and isinstance(shares[-1], str) and (found := _LAST_STEP_MIXUP.search(shares[-1])):
        alpha = _mixup_alpha(found[1] or "")
        before = shares.pop()[: found.start()]
        shares += [before] if before else []
    words = [share.strip().lower() if isinstance(share, str) else "" for share in shares]
    if words in (["none"], ["weighted"]):
        return Variant((), alpha, words == ["weighted"])
    if any(re.search(r"(^|\+)\s*mixup\s*($|[:+])", word) for word in words):
        raise UsageError(f"method {method!r}: mixup works on whole batches, so it must come last")
    return Variant(tuple(map(as_policy, shares)), alpha)


def _mixup_alpha(settings: str) -> float:
    if not settings.strip():
        return _Mixup.alpha
    key, _, value = (part.strip() for part in settings.partition("="))
    if key.lower() != "alpha":
        raise unknown_name("mixup option", key, ["alpha"])
    return _Mixup(alpha=value).alpha  # type: ignore[arg-type]
