import re
from dataclasses import MISSING
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import kstest, loguniform, uniform

from augkit.augmentation.method import Batch, Layout
from augkit.augmentation.registry import _BUILT_IN, method_class
from augkit.options import options_of

PAGE = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", _BUILT_IN)
def test_the_page_agrees_with_the_code(name):
    method = method_class(name)
    assert re.search(rf"\[`{name}`\].* \| {method.domain} \| {method.keeps} \|", PAGE)
    section = re.search(rf"\n### {name}\n(.*?)\n##", PAGE, re.DOTALL)[1]
    assert f"(images/method-{name}.png)" in section
    stated = {}
    for names, defaults in re.findall(r"^\| (`.*?`) \| (.*?) \|", section, re.MULTILINE):
        stated |= zip(re.findall(r"`(\w+)`", names), defaults.replace("`", "").split(", ") * 2, strict=False)
    for field in options_of(method):
        assert field.name in stated
        if field.default not in (None, MISSING):
            assert stated[field.name] == str(field.default).lower().removesuffix(".0"), field.name


@pytest.mark.parametrize(
    ("name", "drawn", "stated"),
    [
        ("warp", "semitones", uniform(-3, 6)),
        ("rubato", "stretch", loguniform(1 / 1.6, 1.6)),
        ("tempo", "stretch", loguniform(1 / 1.25, 1.25)),
        ("roll", "delay_frames", uniform(-500, 1000)),
        ("crop", "frames", uniform(700, 300)),
        ("contrast", "factor", loguniform(1 / 1.35, 1.35)),
        ("spectrum-mix", "share", uniform(0, 0.5)),
        ("gain-field", "knots_db", uniform(-6, 12)),
    ],
)
def test_draws_have_the_distribution_that_the_page_gives(name, drawn, stated):
    rng, examples, frames = np.random.default_rng(0), 2000, 1000
    batch = Batch(np.zeros((examples, 1, 1, frames), np.float32), np.full(examples, frames), Layout("db"))
    draws = method_class(name)().draw(lambda *shape: rng.random((examples, *shape)), batch)
    assert kstest(draws[drawn].ravel(), stated.cdf).pvalue > 0.01
