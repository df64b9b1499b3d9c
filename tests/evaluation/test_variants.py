import pytest

import augkit
from augkit.evaluation.variants import parse_variant, parse_variants


@pytest.mark.parametrize(
    ("text", "policy", "mixup", "weighted"),
    [
        ("none", None, 0, False),
        ("weighted+mixup", None, 0.2, True),
        ("mixup", None, 0.2, False),
        ("rayleigh+specaugment+mixup:alpha=0.4", "rayleigh+specaugment", 0.4, False),
        ("(rayleigh|room)+specaugment:p=0.5", "(rayleigh|room)+specaugment:p=0.5", 0, False),
        ("gain|noise+mixup", "gain|noise", 0.2, False),
        ('background:folder="a|b,c"', 'background:folder="a|b,c"', 0, False),
    ],
)
def test_text_gives_a_variant_that_is_named_by_it(text, policy, mixup, weighted):
    variant = parse_variant(text)
    assert (variant.policy and variant.policy.name, variant.mixup, variant.weighted) == (
        policy,
        mixup,
        weighted,
    )
    assert variant.name == text


def test_the_controls_are_always_there_and_nothing_twice():
    variants = parse_variants(["Rayleigh", "copy", "rayleigh:sigma=1", ["gain", "noise", "mixup"]])
    assert list(variants) == ["none", "weighted", "copy", "rayleigh", "gain|noise+mixup"]


def test_callables_of_one_name_need_names_of_their_own():
    first, second = lambda x, rate: x, lambda x, rate: -x
    with pytest.raises(augkit.UsageError, match="two different variants are called 'lambda'"):
        parse_variants([first, second])
    assert list(parse_variants({"same": first, "inverted": second}))[3:] == ["same", "inverted"]
    with pytest.raises(augkit.UsageError, match="called 'copy'"):
        parse_variants({"copy": "rayleigh"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mixup+rayleigh", "must come last"),
        ("mixup|rayleigh", "must come last"),
        ("(rayleigh+mixup)", "must come last"),
        ("rayleigh+mixup:0.4", "as in rayleigh"),
        ("mixup:alpha=-1", "above 0"),
        ("mixup:alfa=1", "Did you mean 'alpha'"),
        ("rayleigh|", "lacks a name"),
        ("", "lacks a name"),
        ("raleigh+mixup", "Did you mean 'rayleigh'"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(augkit.UsageError, match=message):
        parse_variant(text)
