import pickle
from dataclasses import dataclass

import numpy as np
import pytest

import augkit
from augkit import Compose, OneOf, Step
from augkit.augmentation.policy import as_policy
from augkit.augmentation.randomness import Randomness


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" ( Rayleigh | room ) + specaugment : P = .5 ", "(rayleigh|room)+specaugment:p=0.5"),
        ("speed+rayleigh|pitch+room", "speed+rayleigh|pitch+room"),
        ("((copy+room))+(gaussian)", "copy+room+gaussian"),
        ("(copy|room):p=0.25+gaussian:p=1", "(copy|room):p=0.25+gaussian"),
        ("copy|(room|gaussian)", "copy|(room|gaussian)"),
        ("rayleigh:p=0.5,sigma=2", "rayleigh:sigma=2,p=0.5"),
        ("(background:folder=rain (old)|noise)", 'background:folder="rain (old)"|noise'),
        ("AUTO:p=0.5+copy", "(auto):p=0.5+copy"),
    ],
)
def test_text_has_one_spelling_that_reads_back(typed, name):
    assert str(as_policy(typed)) == name
    assert as_policy(name) == as_policy(typed) == pickle.loads(pickle.dumps(as_policy(typed)))


def test_objects_and_operators_match_the_text():
    text = as_policy("(rayleigh:sigma=2|room|copy)+specaugment:p=0.5")
    masks = Step("specaugment", p=0.5)
    assert Compose([OneOf([Step("rayleigh", sigma=2), "room", "copy"]), masks]) == text
    assert (Step("rayleigh", sigma=2) | "room" | "copy") + masks == text
    assert augkit.chain("rayleigh:sigma=2|room|copy", masks) == text


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("room+", "raleigh|copy", "Did you mean 'rayleigh'"),
        ("room+rayleigh:sigma=2,", "sigm=1", "Did you mean 'sigma'"),
        ("room+rayleigh:sigma=2,", "p=2", "at most 1"),
        ("rayleigh:p=0.5,", "sigma=x+room", "finite number"),
        ("copy+", "(room|rayleigh", "never closed"),
        ("room|rayleigh", ")", "never opened"),
        ("room|", "|copy", "lacks a name"),
        ("(room|copy):", "sigma=2", "Choose from: p"),
        ("auto:", "strength=2", "Choose from: p"),
        ("(room)", "copy", "cannot stand here"),
    ],
)
def test_a_mistake_is_pointed_at(before, after, message):
    with pytest.raises(augkit.UsageError, match=message) as error:
        as_policy(before + after)
    text, pointer = str(error.value).splitlines()[-2:]
    assert text[pointer.index("^") :] == after


def test_absurd_text_is_refused():
    for text in ("(" * 2000 + "copy" + ")" * 2000, "+".join(["copy"] * 10_000)):
        with pytest.raises(augkit.UsageError, match=r"nest|limit"):
            as_policy(text)


def test_steps_run_as_often_as_the_text_says():
    policy = as_policy("(copy|(room+gaussian:p=0.5)|(copy|room)):p=0.9+rayleigh:p=0.2+copy:p=0")
    ran = policy.choose(
        Randomness.keyed(np.arange(100_000, dtype=np.uint64) * np.uint64(977)).choices, 100_000
    )
    np.testing.assert_allclose(ran.mean(axis=0), [0.3, 0.3, 0.15, 0.15, 0.15, 0.2, 0], atol=0.006)
    assert ran[:, [0, 1, 3, 4]].sum(axis=1).max() == 1
    assert ran[ran[:, 2], 1].all()
    assert abs(np.corrcoef(ran[:, 0], ran[:, 5])[0, 1]) < 0.02


def test_waveform_steps_come_first_on_every_path():
    as_policy("speed+rayleigh|pitch+room").require_output(audio=False)
    with pytest.raises(augkit.UsageError, match=r"speed\+rayleigh"):
        as_policy("rayleigh+speed").require_output(audio=False)


def test_a_users_option_called_p_stays_its_own():
    @augkit.register_method
    @dataclass(frozen=True, kw_only=True)
    class Norm(augkit.WaveformMethod):
        name = "p-norm"
        p: float = augkit.option(2.0, "Order.")

    policy = as_policy("(p-norm:p=3):p=0.5")
    assert (policy.steps[0].p, policy.p) == (3, 0.5)
    assert as_policy(Step(Norm(p=3), p=0.5).name).name == policy.name


@pytest.mark.parametrize("policy", ["auto", "rayleigh+room", "rayleigh:sigma=2", augkit.Step("room")])
def test_a_step_of_a_whole_policy_is_pointed_to_compose(policy):
    with pytest.raises(augkit.UsageError, match=r"use Compose\(\[.*\], p=0.5\)"):
        augkit.Step(policy, p=0.5)
