"""Wherever the labels are kept, a job stores the rows that class folders give."""

import json

import pytest

import augkit
from tests.sets import class_folders, stored_rows
from tests.sources.test_label_studio import FORMS, annotation, choice, exported, region


def workbook(folder, clips):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [("File", "Class"), *clips]:
        book.active.append(row)
    book.save(folder / "labels.xlsx")


def parquet(folder, clips):
    arrow, writer = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    names = ["dog", "cat"]
    audio = [{"bytes": (folder / path).read_bytes(), "path": path} for path, _ in clips]
    table = arrow.table({"audio": audio, "label": [names.index(label) for _, label in clips]})
    features = json.dumps({"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}})
    writer.write_table(table.replace_schema_metadata({"huggingface": features}), folder / "train-0.parquet")
    for path, _ in clips:
        (folder / path).unlink()


def label_studio(form, result):
    def write(folder, clips):
        tasks = {f"/data/upload/1/0a1b2c3d-{path[6:]}": [annotation(result(label))] for path, label in clips}
        for name, text in exported(form, tasks).items():
            (folder / name).write_text(text)

    return write


def text(name, header, row):
    def write(folder, clips):
        rows = (
            row.format(path=p, name=p[6:], label=c, cat=int(c == "cat"), dog=int(c == "dog"))
            for p, c in clips
        )
        (folder / name).write_text("\n".join([header, *rows]))

    return write


SOURCES = {
    "workbook": workbook,
    "parquet": parquet,
    **{f"choices-{form}": label_studio(form, choice) for form in FORMS},
    "regions": label_studio("csv", lambda label: region(0, 0.25, label)),
    "opensoundscape": text("t.csv", "file,start_time,end_time,dog,cat", "{path},0.0,0.25,{dog},{cat}"),
    "birdnet": text("t.csv", "Start (s),End (s),Common name,Confidence,File", "0,0.25,{label},0.9,/x/{name}"),
    "common-voice": text(
        "validated.tsv", "client_id\tpath\tsentence\tup_votes\tlabel", '{name}\t{name}\t"\t2\t{label}'
    ),
    "fsdkaggle": text("train_post_competition.csv", "fname,label,manually_verified", "{name},{label},1"),
}


def contents(source, out):
    augkit.extract(source, out, workers=1)
    return sorted(
        (row["class"], row["label"], row["features"].tobytes()) for row in stored_rows(out).values()
    )


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    top = tmp_path_factory.mktemp("same")
    return class_folders(top / "in", dog=3, cat=2), contents(top / "in", top / "out")


@pytest.mark.parametrize("name", SOURCES)
def test_same_rows_as_class_folders(folders, tmp_path, name):
    (tmp_path / "in/clips").mkdir(parents=True)
    clips = []
    for number, file in enumerate(sorted(folders[0].glob("*/*.wav"), reverse=True)):
        clips.append((f"clips/{number}.wav", file.parent.name))
        (tmp_path / "in" / clips[-1][0]).write_bytes(file.read_bytes())
    SOURCES[name](tmp_path / "in", clips)
    assert contents(tmp_path / "in", tmp_path / "out") == folders[1]
