from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from augkit import UsageError
from augkit.augmentation.policy import as_policies
from augkit.augmentation.randomness import keys_of
from augkit.planning.leaks import find_leaks
from augkit.planning.plan import plan_rows
from augkit.planning.rows import Rows, held_out_from, memberships
from augkit.planning.settings import BalanceSettings, ExpandSettings, SplitSettings
from augkit.planning.splits import make_splits
from augkit.ragged import Ragged

#: A recording is (labels, group, windows).
single_label = st.lists(
    st.tuples(st.tuples(st.integers(0, 3)), st.integers(0, 12), st.integers(1, 4)), min_size=1, max_size=30
)


def table(recordings):
    """(id, labels, recording, group) for each row."""
    return [
        (f"{number}#{window}", labels, str(number), f"g{group}")
        for number, (labels, group, windows) in enumerate(recordings)
        for window in range(windows)
    ]


def rows_of(entries, sounds=None):
    ids, labels, recordings, groups = zip(*entries, strict=True)
    keys = keys_of(ids), keys_of(recordings), keys_of(groups), keys_of(sounds or ids)
    return Rows(tuple("abcd"), Ragged.from_numbers(labels), *keys)


def split_and_plan(rows, given, splitting, growth, methods):
    division = make_splits(rows, given, splitting)
    return plan_rows(rows, division, growth, dict.fromkeys(division.splits, methods), splitting.seed)


def plan_of(entries, growth=None, methods=("rayleigh",), sounds=None, given_splits=None, **splitting):
    splits = given_splits or {"train": np.ones(len(entries), bool)}
    rows = rows_of(entries, sounds)
    return split_and_plan(rows, splits, SplitSettings(**splitting), growth, as_policies(list(methods)))


def named(entries, plan, split="train"):
    """Each new row's method and parents' ids, by its key."""
    new = plan.new[split]
    return {
        key: (method, [entries[parent][0] for parent in parents if parent >= 0])
        for key, method, parents in zip(new.keys, new.method, new.parents, strict=True)
    }


def one_each(counts):
    labels = [label for label, count in enumerate(counts) for _ in range(count)]
    return table([((label,), number, 1) for number, label in enumerate(labels)])


@given(single_label, st.integers(1, 60), st.integers(1, 3))
def test_classes_reach_the_target_with_even_use_of_recordings_windows_and_methods(
    recordings, target, methods
):
    entries = table(recordings)
    new = plan_of(entries, BalanceSettings(target=target), ["rayleigh", "copy", "gaussian"][:methods]).new[
        "train"
    ]
    assert len(set(new.keys)) == len(new.keys)
    uses = Counter(new.parents[:, 0].tolist())
    for label in {labels[0] for labels, _, _ in recordings}:
        members = [row for row, entry in enumerate(entries) if entry[1] == (label,)]
        assert sum(uses[row] for row in members) == max(target - len(members), 0)
        by_recording = {
            name: [uses[row] for row in members if entries[row][2] == name]
            for name in {entries[row][2] for row in members}
        }
        assert np.ptp([sum(windows) for windows in by_recording.values()]) <= 1
        assert max(np.ptp(windows) for windows in by_recording.values()) <= 1
        assert np.ptp(np.bincount(new.method[new.owner == label], minlength=methods)) <= 1


@given(single_label, st.integers(1, 40), st.randoms())
def test_order_changes_nothing_and_a_higher_target_keeps_the_earlier_rows(recordings, target, random):
    entries, methods = table(recordings), ["mix-shuffle", "freq-mixstyle"]
    assume(len({entry[3] for entry in entries}) >= 2)
    shuffled = random.sample(entries, len(entries))
    fewer = named(entries, plan_of(entries, BalanceSettings(target=target), methods, folds=2), "fold1/train")
    more = named(
        shuffled, plan_of(shuffled, BalanceSettings(target=target + 9), methods, folds=2), "fold1/train"
    )
    assert {key: more[key] for key in fewer} == fewer


@given(single_label, st.integers(2, 4), st.integers(0, 5))
def test_made_splits_keep_groups_whole_and_parents_in_training(recordings, folds, seed):
    entries = table(recordings)
    assume(len({entry[3] for entry in entries}) >= 2 * folds + 2)
    plan = plan_of(
        entries,
        BalanceSettings(target=30),
        ["mix-shuffle+freq-mixstyle"],
        folds=folds,
        val_fraction=0.2,
        seed=seed,
    )
    assert (sum(plan.splits[f"fold{fold + 1}/test"] for fold in range(folds)) == 1).all()
    for fold in range(1, folds + 1):
        masks = [plan.splits[f"fold{fold}/{role}"] for role in ("train", "val", "test")]
        assert (sum(masks) == 1).all() and all(mask.any() for mask in masks)
        groups = [{entries[row][3] for row in np.flatnonzero(mask)} for mask in masks]
        assert sum(map(len, groups)) == len(set.union(*groups))
        assert masks[0][plan.new[f"fold{fold}/train"].parents].all()


@given(single_label)
def test_a_partner_is_another_recording_of_the_class_wherever_there_is_one(recordings):
    entries = table(recordings)
    for first, second in plan_of(entries, BalanceSettings(target=40), ["mix-shuffle"]).new["train"].parents:
        classmates = [entry for entry in entries if entry[1] == entries[first][1]]
        assert entries[second] in classmates
        assert (entries[first][2] != entries[second][2]) == (len({entry[2] for entry in classmates}) > 1)
        assert (first != second) == (len(classmates) > 1)


@given(single_label, st.integers(1, 4))
def test_max_reuse_holds_for_every_row_and_is_used_up(recordings, most):
    entries = table(recordings)
    plan = plan_of(entries, BalanceSettings(target=700, max_reuse=most))
    assert np.bincount(plan.new["train"].parents[:, 0]).tolist() == [most] * len(entries)
    assert "--max-reuse" in plan.notices[0]


@given(
    st.lists(
        st.tuples(st.sets(st.integers(0, 3), min_size=1).map(tuple), st.just(0), st.integers(1, 3)),
        min_size=1,
    ),
    st.integers(1, 40),
    st.integers(1, 3),
)
def test_max_reuse_counts_a_row_once_for_all_its_labels(recordings, target, most):
    entries = table(recordings)
    parents = plan_of(entries, BalanceSettings(target=target, max_reuse=most)).new["train"].parents[:, 0]
    assert max(Counter(parents.tolist()).values(), default=0) <= most


@given(single_label, st.integers(1, 3))
def test_expand_copies_every_row_with_every_method(recordings, copies):
    entries = table(recordings)
    new = plan_of(entries, ExpandSettings(copies=copies), ["copy", "mix-shuffle"]).new["train"]
    assert Counter(zip(new.parents[:, 0], new.method, strict=True)) == {
        (row, method): copies for row in range(len(entries)) for method in (0, 1)
    }
    assert len(set(new.keys)) == len(new.keys)


@pytest.mark.parametrize(
    ("settings", "totals"),
    [
        ({"target": "max"}, [50, 50, 50, 0]),
        ({"target": "median"}, [50, 41, 41, 0]),
        ({"target": 48, "threshold": 40}, [50, 41, 48, 0]),
        ({"target": 20, "cap": 45}, [45, 41, 20, 0]),
        ({"target": "max", "cap": 30}, [30, 30, 30, 0]),
        ({"target": 60, "augment_all": True}, [100, 100, 100, 0]),
        ({"target": 60, "min_new_share": 0.5}, [100, 100, 100, 0]),
        ({"target": 20, "min_new_share": 0.5}, [100, 82, 40, 0]),
        ({"target": 200, "min_new_share": 0.5}, [200, 200, 200, 0]),
    ],
)
def test_quotas(settings, totals):
    entries = one_each([50, 41, 3])
    plan = plan_of(entries, BalanceSettings(**settings))
    chosen = [*np.flatnonzero(plan.splits["train"]), *plan.new["train"].parents[:, 0]]
    assert np.bincount([entries[row][1][0] for row in chosen], minlength=4).tolist() == totals
    assert any("no rows of d" in notice for notice in plan.notices)


def test_folds_and_validation_are_stratified_and_share_few_combinations():
    entries = one_each([500, 100, 25, 10])
    plan, labels = plan_of(entries, folds=5, val_fraction=0.2), np.array([entry[1][0] for entry in entries])
    for fold in range(1, 6):
        assert np.bincount(labels[plan.splits[f"fold{fold}/test"]]).tolist() == [100, 20, 5, 2]
        np.testing.assert_allclose(
            np.bincount(labels[plan.splits[f"fold{fold}/val"]], minlength=4),
            [80, 16, 4, 1.6],
            rtol=0.1,
            atol=1,
        )
    assert len(memberships(plan.splits, len(entries))[1]) == 10


def test_one_fold_is_the_same_alone_and_a_cap_spares_held_out_rows():
    entries, growth = one_each([60, 9]), BalanceSettings(target=12, cap=12)
    every, alone = plan_of(entries, growth, folds=3), plan_of(entries, growth, folds=3, fold=2)
    assert list(alone.splits) == ["fold2/train", "fold2/test"]
    assert named(entries, alone, "fold2/train") == named(entries, every, "fold2/train")
    assert [mask.sum() for mask in alone.splits.values()] == [12 + 6, 20 + 3]


def test_identical_audio_ties_groups_together_and_is_found_in_given_splits():
    entries = one_each([40])
    sounds = [str(row // 2) for row in range(40)]
    plan = plan_of(entries, sounds=sounds, folds=4)
    assert all((mask[::2] == mask[1::2]).all() for mask in plan.splits.values())
    given_splits = {"train": np.arange(40) < 31, "test": np.arange(40) >= 31}
    (leak,) = find_leaks(rows_of(entries, sounds), [entry[0] for entry in entries], given_splits, ())
    assert (leak.kind, leak.shared, leak.examples, leak.made) == ("audio", 1, [("30#0", "31#0")], False)


def test_rows_are_balanced_by_their_rarest_label_and_overshoot_is_reported():
    entries = table([((1, 0), 0, 2), ((1,), 1, 15), ((2,), 2, 5)])
    plan = plan_of(entries, BalanceSettings(target=20))
    assert plan.new_counts["train"].tolist() == [18, 18, 15, 0]
    assert "overshoot 20: b (35)" in plan.notices[0]


@pytest.mark.parametrize(
    ("splitting", "message"),
    [({"folds": 4}, "4 groups.*form 3"), ({"fold": 1}, "no folds"), ({"folds": 2, "fold": 3}, "1, 2")],
)
def test_impossible_splits_are_explained(splitting, message):
    with pytest.raises(UsageError, match=message):
        plan_of(one_each([3]), **splitting)


def test_too_many_rows_are_refused_before_they_are_planned():
    with pytest.raises(UsageError, match="at most 50,000,000"):
        plan_of(one_each([1, 1]), BalanceSettings(target=40_000_000))


def test_an_evaluation_split_beside_the_folds_is_audited_and_kept_with_any_fold():
    entries, row = table([((0,), group, 1) for group in (0, 1, 2, 0)]), np.arange(4)
    splits = {"fold1/train": row == 0, "fold1/test": row == 1, "fold2/train": row == 2, "test": row == 3}
    plan = plan_of(entries, given_splits=splits, fold=1)
    assert list(plan.splits) == ["test", "fold1/train", "fold1/test"]
    assert [leak.splits for leak in find_leaks(rows_of(entries), row, plan.splits, ())] == [
        ("fold1/train", "test")
    ]


@given(single_label, st.randoms(), st.sampled_from([BalanceSettings(target=40), ExpandSettings(copies=2)]))
def test_silent_rows_are_parents_only_in_a_class_without_audible_ones(recordings, random, new_rows):
    entries = table(recordings)
    silent, labels = (
        np.array([random.random() < 0.5 for _ in entries]),
        np.array([own[1][0] for own in entries]),
    )
    rows, everything = replace(rows_of(entries), silent=silent), {"train": np.ones(len(entries), bool)}
    plan = split_and_plan(
        rows, everything, SplitSettings(), new_rows, as_policies(["mix-shuffle+freq-mixstyle"])
    )
    parents = plan.new["train"].parents
    for row in np.unique(parents[:, :2]):
        assert not silent[row] or silent[labels == labels[row]].all()
    assert silent.all() or not silent[parents[:, 2]].any()
    assert (plan.new_counts["train"] + np.bincount(labels, minlength=4))[labels].min() >= getattr(
        new_rows, "target", 3
    )


def test_a_held_out_split_with_a_prefix_but_no_training_rows_is_no_fold():
    entries, row = table([((0,), group, 1) for group in (0, 1, 2, 0)]), np.arange(4)
    plan = plan_of(entries, given_splits={"train": row < 3, "eval/test": row == 3}, folds=3, fold=2)
    assert list(plan.splits) == ["eval/test", "fold2/train", "fold2/test"]
    assert held_out_from(plan.splits, "fold2/train").sum() == 2
    (leak,) = find_leaks(rows_of(entries), row, {"train": row < 3, "eval/test": row == 3}, ())
    assert leak.splits == ("train", "eval/test")
