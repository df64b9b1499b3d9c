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
