import csv
import io
import json

import pytest

from augkit import DataError

FORMS = ["json", "json-min", "csv"]


def choice(*names, control="topic"):
    return {"from_name": control, "to_name": "audio", "type": "choices", "value": {"choices": list(names)}}


def region(start, end, *names):
    value = {"start": start, "end": end, "channel": 0, "labels": list(names)}
    return {"from_name": "sounds", "to_name": "audio", "type": "labels", "value": value}


def annotation(*results, by=1, **more):
    return {"completed_by": by, "result": list(results), "was_cancelled": False, "lead_time": 2.5} | more


def flat_rows(tasks):
    """As Label Studio's converter flattens them: a row for each annotation, and a lone choice as text."""
    for task in tasks:
        for number, one in enumerate(task["annotations"] or [annotation(by="")]):
            row = task["data"] | {"id": task["id"]}
            for result in [] if one["was_cancelled"] else one["result"]:
                value = result["value"]
                if "choices" in value:
                    row[result["from_name"]] = value["choices"][0] if len(value["choices"]) == 1 else value
                else:
                    row.setdefault(result["from_name"], []).append(value)
            yield row | {"annotator": one["completed_by"], "annotation_id": number, "lead_time": 2.5}


def exported(form, annotations, data=None):
    """A file's name and text, for the annotations of each address."""
    tasks = [
        {"id": number, "annotations": own, "predictions": [annotation(choice("guess"))]}
        | {"data": {"audio": address} | (data or {})}
        for number, (address, own) in enumerate(annotations.items(), 1)
    ]
    if form != "csv":
        return {"project-1.json": json.dumps(tasks if form == "json" else list(flat_rows(tasks)), indent=1)}
    rows, text = list(flat_rows(tasks)), io.StringIO()
    writer = csv.DictWriter(text, sorted(set().union(*rows)), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(
        {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in row.items()} for row in rows
    )
    return {"project-1.csv": text.getvalue()}


def rows_of(catalog):
    return [(clip.path, clip.start, clip.end, *clip.labels) for clip in catalog.clips]


@pytest.mark.parametrize("form", FORMS)
def test_choices(make, read, form):
    tasks = {
        "/data/upload/1/0a1b2c3d-a.wav": [annotation(choice("Bark, far"))],
        "/data/upload/1/12345678-b.wav": [
            annotation(choice("x"), was_cancelled=True),
            annotation(choice("cat")),
        ],
        "/data/upload/1/ffffffff-c.wav": [
            annotation(choice("cat", "owl")),
            annotation(choice("owl", "cat"), by=2),
        ],
        "/data/upload/1/00000000-d.wav": [annotation(choice("x"), was_cancelled=True)],
        "/data/upload/1/11111111-e.wav": [],
    }
    make(*(f"audio/{name}.wav" for name in "abcde"), text=exported(form, tasks))
    catalog = read()
    assert [(clip.path, clip.labels) for clip in catalog.clips] == [
        ("audio/a.wav", ("Bark, far",)),
        ("audio/b.wav", ("cat",)),
        ("audio/c.wav", ("cat", "owl")),
    ]
    assert "Label Studio" in catalog.layout
    assert not catalog.missing
    assert "skipped or have no label (2)" in catalog.notices[0]


@pytest.mark.parametrize("form", FORMS)
def test_regions(make, read, form):
    regions = region(0.5, 2.5, "dog"), region(3, 4, "cat"), region(0.5, 2.5, "owl")
    make(
        "a.wav", text=exported(form, {"/data/upload/1/0a1b2c3d-a.wav": [annotation(*regions)]}, {"group": 7})
    )
    assert rows_of(read()) == [("a.wav", 0.5, 2.5, "dog", "owl"), ("a.wav", 3, 4, "cat")]
    assert {clip.group for clip in read().clips} == {"7"}
    assert len(read(label_kind="events").clips[0].events) == 3


def test_regions_in_a_plain_table(make, read):
    cell = '"[{""start"": 0.5, ""end"": 2.5, ""labels"": [""dog""]}]"'
    make("a.wav", "b.wav", text={"t.csv": f"audio,label\na.wav,{cell}\nb.wav,{cell.replace('0.5', '1')}"})
    assert rows_of(read()) == [("a.wav", 0.5, 2.5, "dog"), ("b.wav", 1, 2.5, "dog")]
    make(text={"t.csv": f'audio,label\na.wav,{cell}\nb.wav,{cell[:-12]}"'})
    with pytest.raises(DataError, match=r"line 3: .* neither choices nor regions"):
        read()


def test_a_recording_with_thousands_of_regions(make, read):
    regions = [region(second, second + 1, "dog") for second in range(3000)]
    make("a.wav", text=exported("csv", {"a.wav": [annotation(*regions)]}))
    assert len(read().clips) == 3000


@pytest.mark.parametrize(
    ("address", "found"),
    [
        ("/data/upload/3/0a1b2c3d-my_dog_1.wav", "clips/my dog (1).wav"),
        ("/data/upload/3/99999999-x.wav", "upload/3/99999999-x.wav"),
        ("http://localhost:8080/data/upload/3/0a1b2c3d-y.wav", "clips/y.wav"),
        ("/data/local-files/?d=sets/south/r%20c.wav", "south/r c.wav"),
        ("s3://bucket/2024/north/r%20c.wav", "north/r c.wav"),
        ("https://example.org/files/y.wav?Expires=1&Signature=a%2Fb", "clips/y.wav"),
    ],
)
def test_addresses(make, read, address, found):
    files = "clips/my dog (1).wav", "clips/y.wav", "upload/3/99999999-x.wav", "north/r c.wav", "south/r c.wav"
    make(*files, text=exported("json", {address: [annotation(choice("dog"))]}))
    assert [clip.path for clip in read("project-1.json").clips] == [found]


def test_an_upload_with_namesakes_is_refused(make, read):
    make(
        "a/1.wav",
        "b/1.wav",
        text=exported("json", {"/data/upload/1/0a1b2c3d-1.wav": [annotation(choice("x"))]}),
    )
    with pytest.raises(DataError, match=r"any of a/1\.wav, b/1\.wav"):
        read("project-1.json")


@pytest.mark.parametrize("form", FORMS)
def test_annotators_who_disagree(make, read, form):
    tasks = {"a.wav": [annotation(choice("dog")), annotation(choice("cat"), by=2)]}
    make("a.wav", "b.wav", text=exported(form, tasks | {"b.wav": [annotation(choice("owl"))]}))
    with pytest.raises(DataError, match=r"a\.wav \(by 1 and 2\).*--annotator"):
        read()
    assert read(annotator="2").classes == ("cat", "owl")


def test_ground_truth_wins_and_a_guess_in_the_data_is_no_label(make, read):
    tasks = {
        "a.wav": [annotation(choice("dog")), annotation(choice("cat"), by=2, ground_truth=True)],
        "b.wav": [],
    }
    make("a.wav", "b.wav", text=exported("json", tasks, {"label": "guess", "topic": "guess"}))
    assert rows_of(read()) == [("a.wav", 0, None, "cat")]


@pytest.mark.parametrize("form", FORMS)
def test_several_controls(make, read, form):
    make(
        "a.wav",
        text=exported(form, {"a.wav": [annotation(choice("dog"), choice("good", control="quality"))]}),
    )
    with pytest.raises(DataError, match="--label-column with one of: quality, topic"):
        read()
    [clip] = read(label_column="topic").clips
    assert (clip.labels, clip.columns) == (("dog",), ("good",))
