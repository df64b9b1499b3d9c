import re
from dataclasses import MISSING
from pathlib import Path

import pytest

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
