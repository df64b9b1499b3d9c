import pytest

from augkit import DataError
from tests import miniatures
from tests.sources.published import MINIATURES, Row


def rows_of(catalog, top=""):
    return [
        Row(c.path.removeprefix(top), " ".join(sorted(c.labels)), " ".join(c.splits), c.group, c.start)
        for c in catalog.clips
    ]


@pytest.mark.parametrize("top", ["", "unpacked/"])
@pytest.mark.parametrize("name", MINIATURES)
def test_a_download_is_recognised(tmp_path, read, name, top):
    miniature = MINIATURES[name]
    miniature.write(tmp_path / top)
    catalog = read()
    assert miniature.name.split(" (")[0] in catalog.layout
    assert (catalog.root, catalog.label_kind, catalog.missing) == (tmp_path, miniature.kind, [])
    assert rows_of(catalog, top) == miniature.rows


@pytest.mark.parametrize(
    "name",
    ["table", "esc50", "urbansound8k", "tau", "birdclef", "audiofolder", "desed-strong", "audacity", "raven"],
)
def test_the_label_file_gives_the_same_rows(tmp_path, read, name):
    miniature = MINIATURES[name]
    miniature.write(tmp_path)
    assert rows_of(read(next(iter(miniature.text)))) == miniature.rows


def test_a_known_table_in_another_place(tmp_path, read):
    miniature = MINIATURES["urbansound8k"]
    miniature.write(tmp_path)
    (tmp_path / "metadata/UrbanSound8K.csv").rename(tmp_path / "audio/mine.csv")
    catalog = read("audio")
    assert rows_of(catalog) == [row._replace(path=row.path.removeprefix("audio/")) for row in miniature.rows]
    assert catalog.clips[0].end is None


def test_birdclef_by_its_primary_labels(tmp_path, read):
    MINIATURES["birdclef"].write(tmp_path)
    assert read().clips[1].labels[0] == "wren"
    assert read(label_kind="class").classes == ("jay", "wren")


def test_sins(tmp_path, read):
    clips = miniatures.sins(tmp_path, shrink=2000, seconds=0.01)
    assert rows_of(read()) == [
        Row(
            path,
            label,
            " ".join(f"fold{k}/{'test' if k == fold else 'train'}" for k in (1, 2, 3, 4)),
            session,
        )
        for path, label, session, fold in sorted(clips)
    ]
    assert {clip.splits for clip in read(fold_column="none").clips} == {("train",)}
    assert {clip.group for clip in read(group_column="node").clips} == set("1234")

    with (tmp_path / "evaluation_setup/fold1_train.txt").open("a") as listing:
        listing.write("\n" + "\t".join(clips[0][:3]))
    with pytest.raises(DataError, match="both fold1/test and fold1/train"):
        read()


@pytest.mark.parametrize("swapped", [False, True])
def test_sins_evaluation_set(tmp_path, read, swapped):
    clips = miniatures.sins_evaluation(tmp_path, seconds=0.01)
    if swapped:
        file = tmp_path / "evaluation_setup/map.txt"
        file.write_text(
            "\n".join("\t".join(line.split("\t")[::-1]) for line in file.read_text().splitlines())
        )
    catalog = read()
    assert catalog.column_names == ("node", "microphones")
    assert [(clip.path, *clip.labels, *clip.splits, *clip.columns) for clip in catalog.clips] == [
        (path, label, "test", str(node), "known" if node <= 4 else "unknown")
        for path, label, node in sorted(clips)
    ]
    (tmp_path / "evaluation_setup/evaluate.txt").unlink()
    assert len(read(labelled=False).clips) == len(clips)


def test_a_bird_that_is_only_a_secondary_label_is_no_class(tmp_path, read):
    MINIATURES["birdclef"].write(tmp_path)
    catalog = read()
    assert catalog.classes == ("jay", "wren")
    assert "only as secondary labels (1): owl" in catalog.notices[0]


def test_common_voice(make, read):
    header = "client_id\tpath\tsentence\tup_votes\tdown_votes\tage\tgender\n"
    rows = {
        "train": 'ann\t1.mp3\t"Go on\t2\t0\ttwenties\t\nann\t2.mp3\tStay"\t2\t0\tfifties\t\n'
        "cy\t3.mp3\tNo.\t2\t0\t\t\n",
        "dev": "bob\t4.mp3\tYes.\t2\t0\tfifties\t\n",
        "test": "di\t5.mp3\tYes.\t2\t0\ttwenties\t\n",
        "other": "ed\t6.mp3\tYes.\t0\t0\tteens\t\n",
    }
    top = "cv-corpus-17.0/en/"
    tables = {f"{top}{name}.tsv": header + text for name, text in (rows | {"validated": rows["dev"]}).items()}
    make(*(f"{top}clips/{number}.mp3" for number in range(1, 7)), text=tables)
    with pytest.raises(DataError, match=r"--label-column with one of: .*age, gender"):
        read()
    catalog = read(label_column="age")
    assert rows_of(catalog, top + "clips/") == [
        Row("1.mp3", "twenties", "train", "ann"),
        Row("2.mp3", "fifties", "train", "ann"),
        Row("4.mp3", "fifties", "val", "bob"),
        Row("5.mp3", "twenties", "test", "di"),
    ]
    assert catalog.left_out == {
        "they have no label": [top + "clips/3.mp3"],
        "the labels do not name them": [top + "clips/6.mp3"],
    }
    assert len(read(labelled=False).clips) == 5


def test_audioset_downloads_by_any_name(make, read, tmp_path):
    videos = ["--PJHxphWEs", "YbcdefghijK", "abcde_12345", "whole-video", "not-fetched"]
    segments = (
        "# Segments csv created Sun Mar  5 10:54:25 2017\n"
        "# num_ytids=5, num_segs=5, num_unique_labels=2, num_positive_labels=10\n"
        "# YTID, start_seconds, end_seconds, positive_labels\n"
    ) + "".join(f'{video}, 1.000, 1.250, "/m/09x0r,/t/dd00088"\n' for video in videos)
    names = 'index,mid,display_name\n0,/m/09x0r,"Speech"\n1,/t/dd00088,"Gush, loud"\n'
    make(text={"eval_segments.csv": segments, "class_labels_indices.csv": names})
    for name in ("Y--PJHxphWEs_1.000_1.250", "YbcdefghijK", "abcde_12345_1000_1250", "whole-video"):
        miniatures.write_clip(tmp_path / f"wav/{name}.wav", 2 if name == "whole-video" else 0.25)
    catalog = read()
    assert [(clip.start, clip.end) for clip in catalog.clips] == [(0, None)] * 3 + [(1, 1.25)]
    assert catalog.classes == ("Gush, loud", "Speech")
    assert (catalog.missing, catalog.left_out) == ([], {"their audio was not downloaded": ["not-fetched"]})
