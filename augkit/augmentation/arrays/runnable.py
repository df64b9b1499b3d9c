"""Settles what a policy means where there are no labels, once for each text."""

from functools import lru_cache
from typing import Any, Literal

from augkit.augmentation.policy import Policy, as_policy

Output = Literal["spectrogram", "waveform"]


def runnable(method: Any, output: Output, partners: bool = False) -> Policy:
    """The policy that `method` names, with all of `auto`'s steps at full strength."""
    remembered = _built_in(method, output, partners) if type(method) is str else None
    return remembered or _settled(method, output, partners)


def _settled(method: Any, output: Output, partners: bool) -> Policy:
    policy = as_policy(method)
    if not policy.has_auto:
        return policy
    from augkit.augmentation.auto.choice import choose  # It imports many methods.

    return policy.with_auto(as_policy(choose(output=output, partners=partners).text))


@lru_cache(maxsize=256)
def _built_in(text: str, output: Output, partners: bool) -> Policy | None:
    """None where the text names a user's method, which may yet be registered anew."""
    policy = _settled(text, output, partners)
    return policy if all(type(step).__module__.startswith("augkit.") for step in policy.steps) else None
