"""However a table is saved, it gives the rows that were put into it."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from augkit import AugkitError
from augkit.tables.read import read_table

FILES = [f"{folder}/{name}.wav" for folder in ("in", "out side") for name in ("a", "b.1", "müde", "x,y;z")]
HEADER = ["path", "label", "start", "end", "note"]

reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
words = st.sampled_from(["NA", "007", "1.0", "null", "path", "label"]) | st.text(
    "aü犬 ,;|\t\"'\\#\n", max_size=6
)
records = st.dictionaries(
    st.tuples(st.sampled_from(FILES), st.integers(0, 40).map(lambda eighths: eighths / 8)),
    st.tuples(words.map(lambda label: " ".join(label.split())).filter(bool), words.map(str.strip)),
    min_size=1,
    max_size=8,
)


@st.composite
def saved_by_a_spreadsheet(draw, rows):
    delimiter = draw(st.sampled_from(",;\t"))
    point = draw(st.sampled_from(".,")) if delimiter != "," else "."
    slash = draw(st.sampled_from("/\\"))
    case = draw(st.sampled_from([str.lower, str.upper, str.title]))
    order = draw(st.permutations(range(len(HEADER))))
    space = draw(st.sampled_from(["", " ", "\N{NO-BREAK SPACE}"]))
    before, after = [""] * draw(st.integers(0, 1)), [""] * draw(st.integers(0, 2))
    blanks = st.lists(st.sampled_from([[], [" "], [""] * 5]), max_size=1)

    lines = draw(st.lists(st.sampled_from([["Labels"], ["Birds, 2024; v2", ""], ["File", "x", "", ""], []])))[
        :3
    ]
    body = [
        [
            path.replace("/", slash),
            label,
            *(str(time).replace(".", point) for time in (start, start + 1)),
            note,
        ]
        for (path, start), (label, note) in draw(st.permutations(list(rows.items())))
    ]
    for cells in [list(map(case, HEADER)), *body]:
        lines += [before + [space + cells[at] + space for at in order] + after, *draw(blanks)]

    text = io.StringIO()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(lines)
    return draw(st.sampled_from(["", "\ufeff"])) + text.getvalue().removesuffix(
        draw(st.sampled_from(["", ending]))
    )


def assert_holds(catalog, rows):
    assert [(clip.path, clip.start, clip.end, *clip.labels, *clip.columns) for clip in catalog.clips] == [
        (path, start, start + 1, *rest) for (path, start), rest in sorted(rows.items())
    ]
    assert not catalog.missing


@reuses_folder
@given(records, st.data())
def test_spreadsheet_forms(make, read, rows, data):
    make(*FILES, text={"t.csv": data.draw(saved_by_a_spreadsheet(rows))})
    assert_holds(read("t.csv", label_kind="class"), rows)


@reuses_folder
@given(records, st.booleans())
def test_json_lines(make, read, rows, escaped):
    values = [(path, label, start, start + 1, note) for (path, start), (label, note) in rows.items()]
    lines = [json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=escaped) for row in values]
    make(*FILES, text={"t.jsonl": "\r\n\r\n".join(lines)})
    assert_holds(read("t.jsonl", label_kind="class"), rows)


cells = st.sampled_from(
    [
        *HEADER,
        *("fold", "split", "labels", "Begin Time (s)", "End Time (s)", "Begin File", "onset", "event_label"),
        *(
            "",
            "a.wav",
            "a.wav",
            "A",
            "..",
            "/",
            "1",
            "2,5",
            "-1",
            "1e999",
            "test",
            '"',
            "[1]",
            "[[]]",
            "\\",
            "\0",
        ),
    ]
)


@pytest.mark.parametrize("name", ["a.txt", "t.csv", "meta.txt", "metadata_dev/a.csv"])
@reuses_folder
@given(st.lists(st.lists(cells, max_size=6), max_size=5), st.sampled_from(",\t"), st.booleans())
def test_any_text_gives_rows_or_a_message(make, read, name, lines, delimiter, whole_folder):
    make("a.wav", "foa_dev/a.wav", text={name: "\n".join(map(delimiter.join, lines))})
    with suppress(AugkitError):
        catalog = read("" if whole_folder else name)
        assert all((catalog.root / clip.path).is_file() for clip in catalog.clips)


def test_rows_keep_their_lines_across_blocks(make, tmp_path):
    make(text={"t.csv": "path,label\n" + "".join(f"{row}.wav,x\n\n" for row in range(2000))})
    table = read_table(tmp_path / "t.csv", ["path"])
    assert table.columns[0] == [f"{row}.wav" for row in range(2000)]
    assert list(table.lines) == list(range(2, 4002, 2))


def test_joined_files_may_repeat_the_header(make, tmp_path):
    make(text={"t.csv": "path,label\na.wav,x\npath,label\nb.wav,y\n"})
    assert read_table(tmp_path / "t.csv", ["path"]).columns == [["a.wav", "b.wav"], ["x", "y"]]
