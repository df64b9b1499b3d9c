import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from augkit.augmentation.plugins.identity import identity

SCRIPT = """
import logging, numpy as np
LOG, DEPTH = logging.getLogger("mine"), {depth}
class Filter:
    def __init__(self): self.taps, self.tags, self.me = np.ones(3), {{"a", "b", "c", object}}, self
    def __call__(self, x, rate): return helper(x) if rate in {{"x", "y", "z"}} else LOG.info(x)
def helper(x): return [value * DEPTH for value in np.convolve(x, x)]
transform = Filter()
"""


def scripted(depth):
    names = {}
    exec(SCRIPT.format(depth=depth), names)
    return names["transform"]


def test_it_is_the_same_in_other_processes():
    code = (
        SCRIPT.format(depth=1)
        + "from augkit.augmentation.plugins.identity import *; print(identity(transform))"
    )
    found = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(found) == 1


def test_it_changes_with_code_and_with_any_setting():
    def closure(depth):
        return lambda x, rate: x * depth

    def variants():
        return [
            lambda x, rate: x * 2,
            lambda x, rate: x * 3,
            lambda x, rate: x + 3,
            lambda x, rate, depth=1: x * depth,
            lambda x, rate, depth=2: x * depth,
            closure(np.zeros(5000)),
            closure(np.eye(1, 5000, 2500)[0]),
            partial(np.clip, a_max=1),
            partial(np.clip, a_max=2),
            scripted(1),
            scripted(2),
            scripted(1).__call__,
        ]

    digests = [identity(variant) for variant in variants()]
    assert len(set(digests)) == len(digests)
    assert digests == [identity(variant) for variant in variants()]


METHOD = """
import dataclasses, augkit
@dataclasses.dataclass(frozen=True, kw_only=True)
class Louder(augkit.WaveformMethod):
    name = "louder"
    times: float = augkit.option(2.0, "Gain.")
    def apply(self, sound, drawn): return sound.samples {operator} self.times
print(Louder().describe())
"""


def test_a_method_class_of_the_users_is_described_by_its_code():
    first, again, edited = (
        subprocess.check_output([sys.executable, "-c", METHOD.format(operator=operator)])
        for operator in "**/"
    )
    assert first == again != edited


@pytest.mark.parametrize(
    "method",
    [
        "import helpers.level\ndef method(x, rate): return helpers.level.scaled(x)",
        "from helpers import level\ndef method(x, rate): return x * level.Settings.gain",
        "def method(x, rate):\n    from helpers.level import scaled\n    return scaled(x)",
    ],
)
def test_it_changes_when_a_helper_module_is_edited(method, tmp_path):
    (tmp_path / "helpers").mkdir()
    script = f"{method}\nfrom augkit.augmentation.plugins.identity import identity\nprint(identity(method))"

    def digest(gain):
        helper = f"class Settings: gain = {gain}\ndef scaled(x): return x * Settings.gain"
        (tmp_path / "helpers" / "level.py").write_text(helper)
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path)

    assert digest(2) == digest(2) != digest(3)
