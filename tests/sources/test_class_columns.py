import pytest

from augkit import DataError


@pytest.fixture
def table(make, read):
    make("a.wav", "b.wav")

    def table(text, **options):
        make(text={"t.csv": text})
        return read(**options)

    return table


def labels(catalog):
    return [clip.labels for clip in catalog.clips]


def test_opensoundscape(table):
    catalog = table(
        "file,start_time,end_time,WOTH,EATO,Owl\na.wav,0.0,2.0,1.0,1.0,0.0\na.wav,2.0,4.0,0.0,0.0,0.0"
    )
    assert [(clip.start, clip.end, clip.labels) for clip in catalog.clips] == [
        (0, 2, ("EATO", "WOTH")),
        (2, 4, ()),
    ]
    assert (catalog.label_kind, catalog.classes) == ("multi", ("EATO", "Owl", "WOTH"))
    assert labels(table("file,start_time,end_time,WOTH\na.wav,0,2,True\na.wav,2,4,False")) == [("WOTH",), ()]


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        (",dog,cat\na.wav,1,0\nb.wav,0,1", "dog cat"),
        ("Birds\nFile;dog;cat;notes\na.wav;x;;faint\nb.wav;;X;", "dog cat"),
        ("file,0,1,fold,verified\na.wav,TRUE,FALSE,0,1\nb.wav,FALSE,TRUE,1,1", "0 1"),
        ("file,go,stop,speaker\na.wav,1,0,0\nb.wav,0,1,1", "go stop"),
    ],
)
def test_one_class_for_each_clip(table, text, classes):
    catalog = table(text)
    assert labels(catalog) == [(name,) for name in classes.split()]
    assert (catalog.label_kind, set(catalog.classes)) == ("class", set(classes.split()))


def test_flags_beside_a_label_are_not_classes(table):
    assert table("file,label,loud,near\na.wav,dog,1,0").classes == ("dog",)
    text = "file,animal,place,loud,near\na.wav,dog,park,1,0\nb.wav,cat,home,0,1"
    with pytest.raises(DataError, match="--label-column"):
        table(text)
    assert labels(table(text, label_column="loud,near")) == [("loud",), ("near",)]


def test_a_mistyped_mark_is_named(table):
    with pytest.raises(DataError, match="line 4: the class column 'cat' is 'l'"):
        table("file,dog,cat,owl\na.wav,1,0,0\nb.wav,0,0,1\nc.wav,0,l,0")


def test_columns_beside_class_folders_are_ambiguous(make, read):
    make("north/a.wav", "south/b.wav", text={"t.csv": "file,dog,cat\nnorth/a.wav,1,0\nsouth/b.wav,0,1"})
    with pytest.raises(DataError, match="dog, cat could be the classes; pass --layout"):
        read()
    assert read(layout="table").classes == ("cat", "dog")
