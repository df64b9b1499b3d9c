import datetime
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from augkit import DataError, UsageError

openpyxl = pytest.importorskip("openpyxl")
pytest.importorskip("python_calamine")

LABELS = [["path", "label"], ["a.wav", "dog"], ["b.wav", "cat"]]


@pytest.fixture
def book(make, read, tmp_path):
    """Saves sheets of rows beside a.wav, b.wav and c.wav, and reads the folder."""
    make("a.wav", "b.wav", "c.wav")

    def book(sheets, change=None, stored=None, **options):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if change:
            change(sheet)
        workbook.save(tmp_path / "t.xlsx")
        if stored:
            store_values(tmp_path / "t.xlsx", stored)
        return read(**options)

    return book


def store_values(file, values):
    """Give the formulas values, as a spreadsheet does when it saves."""
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    values = iter(values)

    def calculated(match):
        value = next(values)
        return f'{match[1]} t="{"str" if isinstance(value, str) else "n"}">{match[2]}<v>{value}</v>'

    with zipfile.ZipFile(file, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, re.sub(r'(<c r="\w+")>(<f>.*?</f>)<v ?(?:/>|></v>)', calculated, text))


def labels(catalog):
    return {clip.path: " ".join(clip.labels) for clip in catalog.clips}


def test_typed_cells_are_read_as_shown(book):
    rows = [["path", "label", "day", "level"], ["a.wav", 7, datetime.date(2024, 2, 1), 0.1 + 0.2]]
    rows += [["b.wav", 7.0, None, True], ["c.wav", 7]]

    def with_zeros(sheet):
        sheet["B4"].number_format = "000"

    catalog = book(rows, with_zeros)
    assert labels(catalog) == {"a.wav": "7", "b.wav": "7", "c.wav": "007"}
    assert [clip.columns for clip in catalog.clips] == [("2024-02-01", "0.3"), ("", "TRUE"), ("", "")]


@pytest.mark.parametrize(
    ("value", "shown_as", "seconds"),
    [
        (90.5, "0", 90.5),
        (datetime.time(0, 1, 30, 500000), "mm:ss.0", 90.5),
        (datetime.timedelta(seconds=90), "[h]:mm:ss", 90),
        (datetime.time(1, 30), "h:mm:ss", 5400),
        (datetime.time(1, 30), "h:mm", 90),  # what Excel makes of a typed 1:30
        ("1:30", "@", 90),
    ],
)
def test_times(book, value, shown_as, seconds):
    def formatted(sheet):
        sheet["D2"].number_format = shown_as

    [clip] = book([["path", "label", "start", "end"], ["a.wav", "x", 0, value]], formatted).clips
    assert clip.end == seconds


def test_titles_margins_and_merged_cells(book):
    rows = [["Field labels"], [], [None, "File", "Class", "Group"], [None, "a.wav", "dog", "s1"]]
    rows += [[None, "b.wav"], [], [None, "c.wav", "cat", None, None, "ask Ann"]]

    def merge(sheet):
        for cells in ("A1:D1", "C4:C5", "D4:D7"):
            sheet.merge_cells(cells)

    clips = book(rows, merge).clips
    assert [(*clip.labels, clip.group) for clip in clips] == [("dog", "s1"), ("dog", "s1"), ("cat", "s1")]


def test_the_sheet_of_labels_is_found(book):
    def hide(sheet):
        sheet.sheet_state = "hidden"

    sheets = {
        "About": [["Made in May"], ["by Ann"]],
        "Files": [["path"], ["a.wav"]],
        "Labels": LABELS,
        "Old": LABELS[:2],
    }
    catalog = book(sheets, hide)
    assert labels(catalog) == {"a.wav": "dog", "b.wav": "cat"}
    assert "sheets not used: About, Files" in catalog.notices[0]


def test_a_sheet_for_each_split(book):
    catalog = book({"Train": LABELS, "Test set": [["Label", "File"], ["dog", "c.wav"]]})
    assert [clip.splits for clip in catalog.clips] == [("train",), ("train",), ("test",)]


def test_rival_sheets(book):
    sheets = {"North": LABELS, "South": [LABELS[0], ["c.wav", "owl"]]}
    with pytest.raises(DataError, match="North, South; pass --sheet"):
        book(sheets)
    assert book(sheets, sheet="south").classes == ("owl",)
    assert book(sheets, sheet="North, South").classes == ("cat", "dog", "owl")
    assert book(sheets, sheet="all", label_column="sheet").classes == ("North", "South")
    with pytest.raises(UsageError, match="Did you mean 'South'"):
        book(sheets, sheet="suoth")


def test_formulas_give_their_saved_values(book):
    rows = [["path", "label", "note"], ["a.wav", '=LOWER("DOG")', '=""'], ["b.wav", "=1+1"]]
    catalog = book(rows, stored=["dog", "", 2])
    assert [(*clip.labels, *clip.columns) for clip in catalog.clips] == [("dog", ""), ("2", "")]


@pytest.mark.parametrize("stored", [None, [0]])
@pytest.mark.parametrize("column", ["label", "speaker"])
def test_a_formula_that_was_never_calculated_is_refused(book, column, stored):
    rows = [["path", "category", column], ["a.wav", "dog", "=A2"]]
    with pytest.raises(DataError, match=r"t\.xlsx\[Sheet1\] row 2: .* never saved"):
        book(rows, stored=stored)


def test_a_formula_that_is_not_needed_may_lack_its_value(book):
    assert book([["path", "label", "length"], ["a.wav", "dog", "=LEN(A2)"]]).classes == ("dog",)


def test_an_error_cell_is_no_class(book):
    with pytest.raises(DataError, match="row 4: column 'label' is #N/A"):
        book([*LABELS, ["c.wav", "#N/A"]])


def test_a_selection_table_in_a_workbook(book, read, tmp_path):
    book([["Begin Time (s)", "End Time (s)", "Begin File", "Species"], [1, 2.5, "a.wav", "jay"]])
    assert [(clip.path, clip.start, clip.end) for clip in read("t.xlsx").clips] == [("a.wav", 1, 2.5)]


def test_the_old_format(make, read, tmp_path):
    """The file has a margin, and the number 7 in a cell that is merged over both rows."""
    make("a.wav", "b.wav")
    shutil.copy(Path(__file__).with_name("labels.xls"), tmp_path)
    assert [(clip.path, *clip.labels, clip.end) for clip in read().clips] == [
        ("a.wav", "7", 1.5),
        ("b.wav", "7", 2),
    ]


def write_ods(path, first_cell=""):
    """The least that LibreOffice's format needs."""
    rows = [["path", "label"], ["a.wav", "dog"], ["b.wav", "cat"]]
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    body = body.replace("<table:table-cell", f"<table:table-cell {first_cell}", 1)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Labels">{body}</table:table>')


def test_libreoffices_format(make, read, tmp_path):
    make("a.wav", "b.wav")
    write_ods(tmp_path / "t.ods")
    assert [(clip.path, *clip.labels) for clip in read().clips] == [("a.wav", "dog"), ("b.wav", "cat")]
    write_ods(tmp_path / "t.ods", 'table:number-rows-spanned="2"')
    with pytest.raises(DataError, match=r"merged down a column; save it as \.xlsx"):
        read()


def test_a_damaged_workbook(make, read):
    make("a.wav", text={"t.xlsx": "path,label\na.wav,x"})
    with pytest.raises(DataError, match=r"t\.xlsx cannot be read as a workbook"):
        read("t.xlsx")


def test_without_the_extra(book, make, read, monkeypatch):
    book(LABELS)
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(UsageError, match="pip install openpyxl python-calamine"):
        read()
    make("dog/a.wav", "cat/b.wav")
    assert read().classes == ("cat", "dog")
