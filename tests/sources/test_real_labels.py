"""The label files of public sets as they are published, beside empty files in place of the audio."""

import os
import shutil
from collections import Counter

import pytest

from tests.miniatures import SINS_COUNTS


@pytest.fixture
def download(real_data, tmp_path):
    """Copies a label file to its place in the download. Returns its lines, as cells."""

    def download(name, place):
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(real_data / "real-labels" / name, tmp_path / place)
        return [line.split("\t") for line in (tmp_path / place).read_text().splitlines()]

    return download


@pytest.fixture
def touch(tmp_path_factory, tmp_path):
    """Makes many empty files quickly, as links to a few."""

    def touch(paths, text=""):
        paths = sorted(set(paths))
        for folder in {path.rpartition("/")[0] for path in paths}:
            (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for at, path in enumerate(paths):
            if at % 1000 == 0:  # Windows allows 1,023 links to a file
                (original := tmp_path_factory.mktemp("empty") / "file").write_text(text)
            os.link(original, f"{tmp_path}/{path}")

    return touch


def sizes(catalog):
    return Counter(split for clip in catalog.clips for split in clip.splits)


def test_sins(download, touch, read):
    touch(path for path, _, _ in download("sins/dev/meta.txt", "meta.txt"))
    catalog = read()
    assert Counter(clip.labels[0] for clip in catalog.clips) == SINS_COUNTS
    assert (len(catalog.clips), catalog.missing, catalog.notices) == (72_984, [], [])
    assert all(f"_ex{clip.group[1:]}_" in clip.path for clip in catalog.clips)


def test_sins_evaluation_set(download, touch, read):
    touch(path for path, _, _ in download("sins/eval/meta.txt", "meta.txt"))
    catalog = read()
    assert (len(catalog.clips), catalog.classes) == (72_972, tuple(sorted(SINS_COUNTS)))


def test_tau_2020(download, touch, read, tmp_path):
    clips = download("tau2020/fold1_train.csv", "evaluation_setup/fold1_train.csv")[1:]
    clips += download("tau2020/fold1_evaluate.csv", "evaluation_setup/fold1_evaluate.csv")[1:]
    # Only the first lines of meta.csv are at hand. The rest follow from the names.
    header, *known = download("tau2020/meta-excerpt.csv", "meta.csv")
    meta = {
        path: [path, label, "-".join(path.split("-")[1:3]), path[:-4].split("-")[-1]] for path, label in clips
    }
    meta |= {cells[0]: cells for cells in known}
    (tmp_path / "meta.csv").write_text("\n".join(map("\t".join, [header, *meta.values()])))
    touch(meta)
    catalog = read()
    assert (sizes(catalog), len(catalog.classes)) == ({"fold1/train": 13_965, "fold1/test": 2_970}, 10)


@pytest.mark.parametrize("year", [2020, 2021])
def test_tau_nigens(real_data, touch, read, year):
    paths = (real_data / f"real-labels/tau-nigens/files-{year}.txt").read_text().split()
    touch(path for path in paths if path.endswith(".wav"))
    touch((path for path in paths if path.endswith(".csv")), "0,1,0,10,0\n")
    catalog = read()
    assert sizes(catalog) == {"train": 400, "val": 100, "test": 100, "eval/test": 200}
    tested = {clip.group for clip in catalog.clips if clip.splits == ("test",)}
    assert tested == {f"fold{1 if year == 2020 else 6}_room{room}" for room in (1, 2)}
    assert not tested & {clip.group for clip in catalog.clips if clip.splits != ("test",)}
    assert sizes(read("foa_eval")) == {"test": 200}


def test_speech_commands(download, touch, read):
    names = ["testing_list.txt", "validation_list.txt"]
    held_out = [path for name in names for (path,) in download(f"speech-commands/{name}", name)]
    touch([*held_out, "yes/00000000_nohash_0.wav", "_background_noise_/pink_noise.wav"])
    catalog = read()
    assert (sizes(catalog), len(catalog.classes)) == ({"train": 1, "val": 9_981, "test": 11_005}, 35)
    speakers = {(clip.group, clip.splits) for clip in catalog.clips}
    assert len(speakers) == len(dict(speakers)) == len({path.split("/")[1][:8] for path in held_out}) + 1


@pytest.mark.parametrize("endings", [[""], ["", "_16k"], ["_16k"]])
def test_desed(download, touch, read, endings):
    homes = {
        "train/weak": "train/weak",
        "validation/validation": "validation/validation",
        "eval/public": "eval/public",
    }
    for table, folder in homes.items():
        rows = download(f"desed/{table}.tsv", f"metadata/{table}.tsv")[1:]
        touch(f"audio/{folder}{ending}/{row[0]}" for row in rows for ending in endings)
    catalog = read()
    assert (sizes(catalog), len(catalog.classes)) == ({"train": 1_578, "val": 1_168, "test": 692}, 10)
    assert {"_16k/" in clip.path for clip in catalog.clips} == {endings == ["_16k"]}
    assert sum(map(len, catalog.left_out.values())) == len(catalog.clips) * (len(endings) - 1)
