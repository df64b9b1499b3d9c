"""Seeds the random generators that a user's transform can reach, and puts them back afterwards."""

import os
import random
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from augkit.augmentation.plugins.identity import is_audiomentations, reachable

#: Hold it around `seeded`: other threads share the generators.
GENERATORS_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):  # Or a child forked by another thread would wait for the lock for ever.
    os.register_at_fork(
        before=GENERATORS_LOCK.acquire,
        after_in_parent=GENERATORS_LOCK.release,
        after_in_child=GENERATORS_LOCK.release,
    )


def generators_of(transform: Any) -> list[Any]:
    """The generators in a transform's attributes, closure and globals.

    Left alone, each worker would start from a copy of them, and all would draw the same values.
    """
    kinds = np.random.Generator | np.random.RandomState | random.Random
    values = reachable(transform)
    found = [
        value for value in values if isinstance(value, kinds) and not isinstance(value, random.SystemRandom)
    ]
    if any(type(value).__name__ == "RoomSimulator" and is_audiomentations(value) for value in values):
        rooms = import_module("pyroomacoustics").random
        found += [rooms] if hasattr(rooms, "get_rng") else []  # Older versions use the global generator.
    return found


@contextmanager
def seeded(seed: int, generators: Sequence[Any]) -> Iterator[None]:
    """Seed these generators and the global ones, each with a stream of its own."""
    with ExitStack() as restore:
        for number, generator in enumerate([random, np.random, *generators]):
            words = [seed % 2**32, seed // 2**32, number]
            if isinstance(generator, np.random.Generator):
                bits = generator.bit_generator
                restore.callback(setattr, bits, "state", bits.state)
                bits.state = type(bits)(words).state
            elif hasattr(generator, "get_rng"):  # The random module of pyroomacoustics.
                restore.callback(generator.seed, generator.get_rng())
                generator.seed(words)
            elif hasattr(generator, "get_state"):
                restore.callback(generator.set_state, generator.get_state(legacy=False))
                generator.seed(words)
            else:
                restore.callback(generator.setstate, generator.getstate())
                generator.seed(repr(words))
        # PyTorch is seeded only where the user has loaded it already.
        if torch_generator := getattr(sys.modules.get("torch"), "default_generator", None):
            restore.callback(torch_generator.set_state, torch_generator.get_state())
            torch_generator.manual_seed(seed)
        yield
