"""Splits against brute force: what stays together, which classes train, and what an update keeps."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from augkit import UsageError
from augkit.augmentation.randomness import keys_of
from augkit.planning.leaks import find_leaks, left_out_notice
from augkit.planning.plan import plan_rows
from augkit.planning.rows import Rows
from augkit.planning.settings import SplitSettings
from augkit.planning.splits import make_splits
from augkit.planning.together import together
from augkit.planning.update import Earlier
from augkit.ragged import Ragged


def random_clips(rng, count, first=0, groups=40):
    """Segments as dicts. Those with one `sound` are identical, and those with one `take` are copies."""
    return [
        {
            "id": f"clip{number}",
            "label": int(rng.integers(3)),
            "file": f"file{rng.integers(groups * 2)}",
            "group": f"group{rng.integers(groups)}",
            "sound": f"sound{rng.integers(groups * 20)}",
            "take": rng.integers(groups * 10),
            "start": (start := float(rng.integers(12))),
            "end": start + float(rng.integers(1, 5)),
        }
        for number in range(first, first + count)
    ]


def tied(a, b):
    overlap = a["file"] == b["file"] and min(a["end"], b["end"]) > max(a["start"], b["start"])
    return overlap or any(a[key] == b[key] for key in ("group", "sound", "take"))


def rows_of(clips):
    keys = (keys_of(clip[key] for clip in clips) for key in ("id", "file", "group", "sound"))
    copies = [(i, j) for (i, a), (j, b) in combinations(enumerate(clips), 2) if a["take"] == b["take"]]
    return Rows(
        tuple("abc"),
        Ragged.from_numbers([[clip["label"]] for clip in clips]),
        *keys,
        spans=np.array([(clip["start"], clip["end"]) for clip in clips]),
        copies=np.array(copies, np.int64).reshape(-1, 2),
    )


def plan_of(rows, earlier=None, **splitting):
    division = make_splits(rows, {"train": np.ones(len(rows), bool)}, SplitSettings(**splitting), earlier)
    return plan_rows(rows, division, None, {}, 0)


def grouped(labels, groups):
    keys = np.arange(len(labels), dtype=np.uint64)
    return Rows(tuple("abcde"), Ragged.from_numbers(labels), keys, keys, keys_of(map(str, groups)), keys)


@pytest.mark.parametrize("seed", range(20))
def test_rows_stay_together_exactly_when_a_chain_of_ties_connects_them(seed):
    clips = random_clips(np.random.default_rng(seed), 40, groups=30)
    reach = np.array([[tied(a, b) for a in clips] for b in clips])
    for _ in range(6):
        reach = reach @ reach
    keys = together(rows_of(clips))
    np.testing.assert_array_equal(keys[:, None] == keys, reach)


@pytest.mark.parametrize("seed", range(20))
def test_a_leak_is_reported_exactly_when_a_tie_crosses_the_splits(seed):
    rng = np.random.default_rng(seed)
    clips, side = random_clips(rng, 10, groups=12), rng.permutation(10) % 3
    splits = {name: side == number for number, name in enumerate(("train", "val", "test"))}
    crossed = {
        pair
        for pair in combinations(splits, 2)
        for a, b in product(*(np.flatnonzero(splits[name]) for name in pair))
        if tied(clips[a], clips[b])
    }
    leaks = find_leaks(rows_of(clips), np.arange(10), splits, ())
    assert {leak.splits for leak in leaks} == crossed
    assert all(tied(clips[a], clips[b]) for leak in leaks for a, b in leak.examples)


def test_segments_that_only_meet_may_be_divided():
    rows = replace(grouped([[0]] * 3, "abc"), recordings=np.zeros(3, np.uint64))
    keys = together(replace(rows, spans=np.array([[0, 0.1 + 0.2], [0.3, 2], [1.9, 3]])))
    assert keys[0] != keys[1] == keys[2]


def untrained(labels, trains):
    """The classes that some fold has no training rows of."""
    classes = {label for own in labels for label in own}
    return classes - set.intersection(
        *({c for row in np.flatnonzero(train) for c in labels[row]} for train in trains)
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_ring_of_classes_trains_in_both_folds(seed):
    labels = [["xyz".index(label)] for label in "yyxxzz"]
    splits = plan_of(grouped(labels, "abbccd"), folds=2, seed=seed).splits
    assert not untrained(labels, [splits["fold1/train"], splits["fold2/train"]])


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.sets(st.integers(0, 4), min_size=1, max_size=2), st.integers(0, 5)),
        min_size=3,
        max_size=10,
    ),
    st.sampled_from([2, 2, 3, 0.3, 0.7]),
    st.integers(0, 9),
)
def test_every_class_trains_wherever_some_split_of_the_groups_allows_it(entries, parts, seed):
    labels, groups = (
        [sorted(own) for own, _ in entries],
        np.unique([group for _, group in entries], return_inverse=True)[1],
    )
    folds = parts if parts > 1 else None
    assume(groups.max() + 1 >= (folds or 2))
    splitting = {"folds": folds} if folds else {"val_fraction": parts}
    splits = plan_of(grouped(labels, groups), seed=seed, **splitting).splits
    assert all(mask.any() for mask in splits.values())
    missed = untrained(labels, [mask for name, mask in splits.items() if name.endswith("train")])
    if missed:
        for choice in product(range(folds or 2), repeat=groups.max() + 1):
            if len(set(choice)) == (folds or 2):
                other = untrained(labels, [np.array(choice)[groups] != part for part in range(folds or 1)])
                assert not (other < missed if folds else not other)


def test_a_long_chain_of_classes_is_mended_without_recursion():
    labels, groups = [[row // 2] for row in range(3000)], (np.arange(3000) + 1) // 2
    rows = replace(grouped(labels, groups), classes=tuple(map(str, range(1500))))
    splits = plan_of(rows, folds=2).splits
    assert not untrained(labels, [splits["fold1/train"], splits["fold2/train"]])


def places(clips, plan):
    return {
        clip["id"]: own
        for row, clip in enumerate(clips)
        if (own := {name for name, mask in plan.splits.items() if mask[row]})
    }


def updated(clips, before, **splitting):
    names = {name for own in before.values() for name in own}
    splits = {name: np.array([name in before.get(clip["id"], ()) for clip in clips]) for name in names}
    return plan_of(
        rows_of(clips), Earlier(np.array([clip["id"] in before for clip in clips]), splits), **splitting
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "splitting",
    [{"val_fraction": 0.3}, {"folds": 3}, {"folds": 3, "val_fraction": 0.3}, {"folds": 3, "fold": "2"}],
    ids=str,
)
def test_no_run_of_updates_moves_a_clip_or_leaks(seed, splitting):
    rng = np.random.default_rng(seed)
    clips = random_clips(rng, 40)
    before, left_out = places(clips, plan_of(rows_of(clips), **splitting)), 0
    for step in range(1, 5):
        clips = [clip for clip in clips if rng.random() > 0.1] + random_clips(rng, 12, 100 * step)
        clips[rng.integers(len(clips))]["label"] = 0
        regrouped = step == 3
        if regrouped:
            clips[0]["group"] = clips[1]["group"]
        plan = updated(clips, before, **splitting)
        after = places(clips, plan)
        for clip, out in zip(clips, plan.left_out, strict=True):
            assert out == (clip["id"] not in after)
            if clip["id"] in before and not (regrouped and out):
                assert after[clip["id"]] == before[clip["id"]]
        for a, b in combinations([clip for clip in clips if clip["id"] in after], 2):
            assert not tied(a, b) or after[a["id"]] == after[b["id"]]
        before, left_out = after, left_out + plan.left_out.sum()
    assert left_out


def separate(count, first=0, label=0, **fields):
    return [
        {
            "id": f"{n}",
            "label": label,
            "file": f"{n}",
            "group": f"{n}",
            "sound": f"{n}",
            "take": n,
            "start": 0,
            "end": 1,
        }
        | fields
        for n in range(first, first + count)
    ]


def test_only_the_clip_that_joins_two_sides_is_left_out_and_it_is_named():
    clips = separate(10, group="ann") + separate(3, 10, group="bob")
    before = {clip["id"]: {"train" if clip["group"] == "ann" else "val"} for clip in clips}
    clips += separate(1, 20, group="ann", take=11) + separate(1, 21, group="ann") + separate(1, 22, take=12)
    plan = updated(clips, before, val_fraction=0.2)
    assert places(clips, plan) == before | {"21": {"train"}, "22": {"val"}}
    assert "1 row that would tie" in left_out_notice(plan.left_out, [clip["id"] for clip in clips])[0]


def test_new_clips_keep_the_split_stratified():
    clips = separate(50) + separate(10, 50, 1)
    before = places(clips, plan_of(rows_of(clips), val_fraction=0.2))
    clips += separate(10, 100) + separate(20, 200, 1) + separate(10, 300, 2)
    val = updated(clips, before, val_fraction=0.2).splits["val"]
    assert np.bincount([clips[row]["label"] for row in np.flatnonzero(val)]).tolist() == [12, 6, 2]


def test_an_update_stops_when_the_groups_have_changed_throughout():
    clips = separate(200)
    before = places(clips, plan_of(rows_of(clips), val_fraction=0.3))
    with pytest.raises(UsageError, match=r"60 of the set's 200 rows.*--overwrite"):
        updated(
            [clip | {"group": f"speaker{int(clip['id']) % 2}"} for clip in clips], before, val_fraction=0.3
        )
