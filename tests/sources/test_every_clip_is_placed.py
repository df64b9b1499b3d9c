"""Whatever odd members a source has, each clip is in a split or named as left out, or there is an error.

A clip that its owner held out is never trained on.
"""

import random
from collections import Counter

import pytest

from augkit import DataError

SPELLINGS = {
    "train": ["train", "Training", "train_clean", "TRAIN set"],
    "val": ["val", "valid", "Validation", "dev", "val-2"],
    "test": ["test", "testing", "test_clean", "holdout", "TestData"],
}
CLASSES = ["dog", "cat", "copying", "m\u00fcde", "car horn", "test_tone", "007"]
FOLDERS = ["{split}/{label}", "{label}/{split}", "data/{split}/{label}/park", "{split}/audio/{label}"]
STRAYS = [
    "stray.wav",
    "{first}/stray.wav",
    "extra/stray.wav",
    "{folder}/deep/odd.WAV",
    ".old/a.wav",
    "{folder}/.b.wav",
]
OTHERS = ["notes.txt", "{folder}/cover.png", "{first}/empty/", "README.md", "{folder}/._a.wav"]
SEEDS = range(120)


def clips_of(rng, folder):
    """The label, role and spelt split of each path."""
    roles = ["train", *rng.sample(["val", "test"], rng.randint(1, 2))]
    spelt = {role: rng.choice(SPELLINGS[role]) for role in roles}
    labels = rng.sample(CLASSES, rng.randint(2, 3))
    pairs = [(label, role) for label in labels for role in roles if role == "train" or rng.random() < 0.8]
    pairs += [(labels[0], role) for role in roles] * 2
    return {
        f"{folder.format(split=spelt[role], label=label)}/{at}.wav": (label, role, spelt[role])
        for at, (label, role) in enumerate(pairs)
    }


def odd_members(rng, clips):
    """Stray audio, and things that are not audio."""
    path = rng.choice(list(clips))
    places = {"first": path.split("/")[0], "folder": path.rpartition("/")[0]}
    return [[name.format(**places) for name in names if rng.random() < 0.15] for names in (STRAYS, OTHERS)]


def respelt(rng, path):
    return rng.choice(
        [path, f"./{path}", path.replace("/", "\\"), path[:-4], path[:-3] + "flac", path.upper()]
    )


def folders(rng):
    clips = clips_of(rng, rng.choice(FOLDERS))
    return clips, {}


def lists(rng):
    clips = clips_of(rng, rng.choice(["{label}", "data/{label}"]))
    texts = {}
    for path, (_, role, spelt) in clips.items():
        if role != "train":
            texts.setdefault(f"{spelt}_list.txt", []).extend(
                [respelt(rng, path), *rng.choice([[], [""], ["gone.wav"]])]
            )
    return clips, {name: "\n".join(lines) for name, lines in texts.items()}


def table(rng):
    in_paths = rng.random() < 0.4
    clips = clips_of(rng, rng.choice(FOLDERS) if in_paths else "audio")
    rows = [
        [respelt(rng, path), label, "" if in_paths else spelt] for path, (label, _, spelt) in clips.items()
    ]
    for _ in range(rng.randint(0, 2)):
        row = rng.choice(rows)
        match rng.randrange(5):
            case 0:
                rows.append(list(row))
            case 1:
                rows.append(["gone.wav", *row[1:]])
            case 2:
                row[1] = ""
            case 3:
                row[2] = rng.choice(["", "?", "tset"])
            case 4:
                row[0] = ""
    header = ["path", "label", rng.choice(["set", "use"] + ["split"] * (not in_paths))]
    return clips, {"labels.csv": "\n".join(map(",".join, [header, *rows]))}


@pytest.mark.parametrize("layout", [folders, lists, table])
def test_every_clip_is_placed_once(make, read, layout):
    refused = 0
    for seed in SEEDS:
        rng = random.Random(seed)
        clips, texts = layout(rng)
        strays, others = odd_members(rng, clips)
        make(*(f"{seed}/{name}" for name in [*clips, *strays, *others]))
        make(text={f"{seed}/{name}": text for name, text in texts.items()})
        try:
            catalog = read(str(seed))
        except DataError as error:
            assert any(sign in str(error) for sign in ("stray.wav", "labels.csv line")), seed
            refused += 1
            continue

        placed = {clip.path: clip for clip in catalog.clips}
        named = [
            *placed,
            *dict(catalog.missing),
            *(name for own in catalog.left_out.values() for name in own),
        ]
        for path in [*clips, *strays]:
            assert Counter(named)[".old" if path.startswith(".old") else path] == 1, (seed, path)
        for path in clips.keys() & placed.keys():
            assert (*placed[path].labels, *placed[path].splits) == clips[path][:2], (seed, path)
        if layout is not table:
            assert clips.keys() <= placed.keys(), seed
        absent = sum(text.count("gone.wav") for text in texts.values())
        assert sum(name.startswith("gone.wav") for name in named) == min(
            absent, 1 if layout is table else absent
        )
    assert refused < len(SEEDS) / 3
