import json

import pytest

from augkit import DataError, UsageError
from tests.miniatures import write_clip


@pytest.fixture
def table(make, read):
    """Reads a table beside a.wav, b.wav and c.wav."""
    make("a.wav", "b.wav", "c.wav")

    def table(text, name="t.csv", **options):
        make(text={name: text})
        return read(name, **options)

    return table


def labels(catalog):
    return [clip.labels for clip in catalog.clips]


def paths(catalog):
    return [clip.path for clip in catalog.clips]


def test_labels_stay_as_typed(table):
    assert table("path,label\na.wav,NA\nb.wav,007\nc.wav,müde").classes == ("007", "NA", "müde")
    lines = (
        '{"file": "a.wav", "label": 1.50}\n{"file": "b.wav", "label": "007"}\n{"label": 7, "file": "c.wav"}'
    )
    assert table(lines, "t.jsonl").classes == ("007", "1.50", "7")


@pytest.mark.parametrize("other", ["Dog bark", "dog_bark", "dog-bark", "dog bark.", "\uff44og bark"])
def test_labels_that_look_alike_are_one_class(table, other):
    catalog = table(f"path,label\na.wav,dog bark\nb.wav,{other}\nc.wav,dog bark")
    assert catalog.classes == ("dog bark",) and f"dog bark and {other}" in catalog.notices[0]


def test_other_columns_travel(table):
    catalog = table(",path,label,Device,speaker\n0,b.wav,x,zoom,ann\n1,a.wav,y,,bob", group_column="SPEAKER")
    assert catalog.column_names == ("Device", "speaker")
    assert [(clip.group, clip.columns) for clip in catalog.clips] == [
        ("bob", ("", "bob")),
        ("ann", ("zoom", "ann")),
    ]


def test_letter_case_never_divides_a_group_or_a_fold(table):
    catalog = table("path,label,group,fold\na.wav,x,ann,one\nb.wav,x,Ann,One\nc.wav,x,bob,two")
    assert [(clip.group, clip.splits[0]) for clip in catalog.clips] == [
        ("Ann", "foldOne/test"),
        ("Ann", "foldOne/test"),
        ("bob", "foldOne/train"),
    ]


def test_a_table_without_a_header(table):
    assert labels(table("x\ta.wav\ny\tb.wav")) == [("x",), ("y",)]
    assert labels(table("a.wav,s1,x\nb.wav,s2,y", label_column="3")) == [("x",), ("y",)]
    assert table("a.wav,\nb.wav,y\nc.wav,y").missing[0][0] == "a.wav"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('path,labels\na.wav,"x, y"\nb.wav,', {}, [("x", "y"), ()]),
        ('path,tags\na.wav,"Bark, far;y"\nb.wav,z', {}, [("Bark, far", "y"), ("z",)]),
        ("path,label\na.wav,\"['y', 'x']\"\nb.wav,[noise]", {}, [("y", "x"), ("[noise]",)]),
        ("path,label\na.wav,x|y\nb.wav,y", {}, [("x", "y"), ("y",)]),
        ('path,label\na.wav,"Bark, far"\nb.wav,Bark', {}, [("Bark, far",), ("Bark",)]),
        ("path,label\na.wav,x|y\nb.wav,y", {"label_kind": "class"}, [("x|y",), ("y",)]),
        ("path,label\na.wav,y\na.wav,x", {"label_kind": "multi"}, [("x", "y")]),
    ],
)
def test_several_labels(table, text, options, expected):
    catalog = table(text, **options)
    assert labels(catalog) == expected
    assert catalog.label_kind == ("multi" if len(expected[0]) > 1 else "class")


@pytest.mark.parametrize(
    "text",
    [
        "path,label,start,end\na.wav,x,61.5,1200\na.wav,y,0,2",
        "path;label;Start (s);End (s)\na.wav;x;61,500;1.200,0\na.wav;y;0;2",
        "path,label,start_time,stop_time\na.wav,x,1:01.5,0:20:00\na.wav,y,,0:02",
        "path,label,start_ms,end_ms\na.wav,x,61500,1200000\na.wav,y,0,2000",
        "path,label,offset,duration\na.wav,x,61.5,1138.5\na.wav,y,0,2",
        "path,label,Start (s),Duration (s)\na.wav,x,61.5,1138.5\na.wav,y,0,2",
        "path,label,onset_ms,dur_ms\na.wav,x,61500,1138500\na.wav,y,0,2000",
    ],
)
def test_segments(table, text):
    assert [(clip.start, clip.end) for clip in table(text).clips] == [(0, 2), (61.5, 1200)]


def test_times_as_events_or_not_at_all(table):
    text = "path,label,start,end\na.wav,x,1,3\na.wav,x,2,4\nb.wav,,,"
    first, silent = table(text, label_kind="events").clips
    assert first.events[["label", "source", "onset", "offset"]].tolist() == [(0, 0, 1, 3), (0, 1, 2, 4)]
    assert (silent.labels, len(silent.events)) == ((), 0)
    assert table(text, start_column="none").clips[0].end is None
    assert table(text, end_column="none").clips[0].end is None


def test_folds_and_splits(table):
    def splits(text, **options):
        return [" ".join(clip.splits) for clip in table(text, **options).clips]

    assert splits("path,label,fold\na.wav,x,1.0\nb.wav,x,Fold 02\nc.wav,x,-1") == [
        "fold1/test fold2/train",
        "fold1/train fold2/test",
        "fold1/train fold2/train",
    ]
    assert splits("path,label,fold\na.wav,x,fold-1\nb.wav,x,fold-2") == [
        "fold1/test fold2/train",
        "fold1/train fold2/test",
    ]
    assert splits("path,label,Usage\na.wav,x,Training\nb.wav,x,dev\nc.wav,x,TEST") == ["train", "val", "test"]
    both = "path,label,fold,split\na.wav,x,1,train\nb.wav,x,2,train\nc.wav,x,,test"
    assert splits(both) == ["train", "train", "test"]
    assert splits(both, split_column="none", fold_column="none") == ["train"] * 3
    assert splits(both, fold_column="fold") == [
        "fold1/val fold2/train",
        "fold1/train fold2/val",
        "fold1/test fold2/test",
    ]


def test_duplicates_and_missing_files_are_named_with_their_lines(table):
    catalog = table('Title\n\npath,label,note\na.wav,x,"two\nlines"\ngone.wav,x\n\n.\\A.WAV,x\nb.wav,\n')
    assert paths(catalog) == ["a.wav"]
    assert "t.csv line 8 repeats line 4" in catalog.notices[0]
    [(blank, why_blank), (gone, why_gone)] = catalog.missing
    assert (blank, gone) == ("b.wav", "gone.wav")
    assert "line 9: the label is blank" in why_blank
    assert "line 6: no such file" in why_gone


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\na.wav,x\nb.wav,x\na.wav,y", r"a\.wav has label 'x' in .* line 2 but 'y' in .* line 4"),
        ("path,label,split\na.wav,x,train\na.wav,x,test", "split train in .* line 2 but test"),
        ("path,label,group\na.wav,x,1\na.wav,x,2", "group '1' in .* line 2 but '2'"),
        ("path,label,class\na.wav,x,y", "label, class; pass --label-column"),
        ("path,label,label\na.wav,x,y", "rename all but one"),
        ("path,animal\na.wav,x", "--label-column with one of: path, animal"),
        ("id,label\na,x", "--path-column with one of: id, label"),
        ("path,label\n", "has no rows"),
        ("", "has no rows"),
        ("path,label\nq.wav,x", "--audio-root"),
        ("path,label\na.wav,x\nb.wav,Bark, far", "line 3: 'far' lies beyond"),
        ('path,label\na.wav,"x\nb.wav,y\nc.wav,y', "line 2: a quote is never closed"),
        ("path,label,split\na.wav,x,train\nb.wav,x,tset", "line 3: the split is 'tset'"),
        ("path,label,fold\na.wav,x,1\nb.wav,x,", "line 3: the fold is ''"),
        ("path,label,start,end\na.wav,x,2,1", "line 2: a.wav runs from 2 s to 1 s"),
        ("path,label,start,end\na.wav,x,0,nan", "line 2: column 'end' is 'nan'"),
        ('path,label,start,end\na.wav,x,0,"1,234"', "could be 1.234 or 1234"),
        ("filename,onset,offset,event_label\na.wav,,2,x", "line 2: the event 'x' needs both"),
    ],
)
def test_bad_tables(table, text, message):
    with pytest.raises(DataError, match=message):
        table(text)


@pytest.mark.parametrize("line", ["[1, 2]", '{"path": "b.wav",}', r'{"path": "b.wav", "label": "\ud800"}'])
def test_bad_json_lines(table, line):
    with pytest.raises(DataError, match=r"t\.jsonl line 2"):
        table('{"path": "a.wav", "label": "x"}\n' + line, "t.jsonl")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_only_utf8_is_read(make, read, tmp_path, encoding):
    make("a.wav")
    (tmp_path / "t.csv").write_text("path,label\na.wav,müde", encoding=encoding)
    for source in ("t.csv", ""):
        with pytest.raises(DataError, match=r"t\.csv.* not.*CSV UTF-8"):
            read(source)


def test_a_misspelt_column_suggests_the_right_one(table):
    with pytest.raises(UsageError, match="Did you mean 'speaker'"):
        table("path,label,speaker\na.wav,x,ann", group_column="speakr")


@pytest.mark.parametrize(
    ("table_file", "name", "found"),
    [
        ("t.csv", "audio/dog/a.1.wav", "audio/dog/a.1.wav"),
        ("t.csv", r"Audio\DOG\A.1.wav", "audio/dog/a.1.wav"),
        ("t.csv", "dog/a.1", "audio/dog/a.1.wav"),
        ("t.csv", "a.1.wav", "audio/dog/a.1.wav"),
        ("t.csv", r"C:\Users\me\dog\a.1.wav", "audio/dog/a.1.wav"),
        ("t.csv", "{top}/audio/dog/a.1.wav", "audio/dog/a.1.wav"),
        ("meta/t.csv", "audio/dog/a.1.wav", "audio/dog/a.1.wav"),
        ("meta/t.csv", "a.1.wav", "audio/dog/a.1.wav"),
        ("meta/t.csv", "../audio/dog/a.1.wav", "../audio/dog/a.1.wav"),
        ("meta/t.csv", "{top}/audio/dog/a.1.wav", "a.1.wav"),
    ],
)
def test_ways_to_write_a_path(make, read, tmp_path, table_file, name, found):
    make("audio/dog/a.1.wav", text={table_file: f"path,label\n{name.format(top=tmp_path)},x"})
    catalog = read(table_file)
    assert paths(catalog) == [found]
    assert (catalog.root / found).samefile(tmp_path / "audio/dog/a.1.wav")


def test_a_missing_file_is_never_replaced_by_a_namesake(make, read):
    make("data/dog/1.wav", "data/cat/2.wav")
    for top in ("", "data/", "/old/"):
        make(text={"t.csv": f"path,label\n{top}dog/1.wav,x\n{top}dog/2.wav,x"})
        assert [path for path, _ in read("t.csv").missing] == [f"{top}dog/2.wav"]


def test_audio_root_settles_which_file_is_meant(make, read, tmp_path):
    make("set/raw/a.wav", "set/clean/a.wav", "far/a.wav", text={"set/t.csv": "path,label\na.wav,x"})
    with pytest.raises(DataError, match=r"clean/a\.wav, raw/a\.wav.*--audio-root"):
        read("set/t.csv")
    assert paths(read("set/t.csv", audio_root="raw")) == ["raw/a.wav"]
    far = read("set/t.csv", audio_root=tmp_path / "far")
    assert (far.root, paths(far)) == (tmp_path / "far", ["a.wav"])
    with pytest.raises(UsageError, match="not a folder"):
        read("set/t.csv", audio_root="nowhere")


@pytest.mark.parametrize("name", ["labels.csv", "labels.txt", "meta/labels.tsv"])
def test_a_folder_is_labelled_by_its_table(make, read, name):
    make("audio/a.wav", "audio/b.wav", text={name: "file,class\na.wav,x", "scores.csv": "epoch,loss\n1,2"})
    catalog = read()
    assert (paths(catalog), catalog.classes) == (["audio/a.wav"], ("x",))
    assert "audio/b.wav" in catalog.notices[0]


def test_a_table_for_each_split(make, read):
    make("train/1.wav", "test/1.wav", text=dict.fromkeys(["train.csv", "test.csv"], "fname,label\n1.wav,x"))
    assert [(clip.path, clip.splits) for clip in read().clips] == [
        ("test/1.wav", ("test",)),
        ("train/1.wav", ("train",)),
    ]


def test_rival_labels_in_one_folder(make, read):
    make("dog/a.wav", "dog/b.wav", "cat/c.wav", text={"fixes.csv": "path,label\ndog/a.wav,wolf"})
    with pytest.raises(DataError, match=r"only 1 of its 3 .* --layout folders or --layout table"):
        read()
    assert read(layout="table").classes == ("wolf",)
    make(text={"more.csv": "path,label\ndog/b.wav,fox"})
    with pytest.raises(DataError, match=r"several label tables: fixes\.csv, more\.csv"):
        read()
    assert read(layout="folders").classes == ("cat", "dog")


def test_every_folder_may_have_its_own_metadata(make, read):
    sites = [f"site{number}" for number in range(40)]
    tables = {f"{site}/metadata.csv": "file_name,label\na.wav,x" for site in sites}
    make(*(f"{site}/a.wav" for site in sites), text=tables)
    assert len(read().clips) == 40


def test_a_segment_without_a_group_joins_that_of_its_file(table):
    catalog = table("path,label,start,end,group\na.wav,x,0,2,\na.wav,x,1,3,ann\nb.wav,x,0,1,")
    assert [clip.group for clip in catalog.clips] == ["ann", "ann", ""]


@pytest.mark.parametrize(
    "sentences",
    [
        ['"Go on', "He left.", 'Stay," she said'],
        ['"Go on', "He left.", 'and stay"'],
        ['"Go on', "He left.", "No end."],
        ['"Go," he said', '"', '5" nails'],
    ],
)
@pytest.mark.parametrize("order", ["{0}\t{1}\t{2}", "{1}\t{0}\t{2}", "{0}\t{2}\t{1}"])
def test_quotes_in_an_unquoted_tsv_are_text(table, sentences, order):
    rows = [("path", "sentence", "label"), *zip(["a.wav", "b.wav", "c.wav"], sentences, "xyz", strict=True)]
    catalog = table("".join(order.format(*row) + "\n" for row in rows), "t.tsv")
    assert [(clip.path, *clip.columns, *clip.labels) for clip in catalog.clips] == rows[1:]


def test_a_quoted_tsv_keeps_its_line_breaks(table):
    catalog = table('path\tlabel\tnote\n"a.wav"\t"x"\t"two\nlines"\nb.wav\ty\t"say ""hi"""', "t.tsv")
    assert [clip.columns for clip in catalog.clips] == [("two\nlines",), ('say "hi"',)]


@pytest.mark.parametrize("cell", ["['x' 'y']", "[x, y]", "('x', 'y')", "{'y', 'x'}", '[""x"", null, ""y""]'])
def test_ways_to_print_a_list(table, cell):
    assert labels(table(f'path,label\na.wav,"{cell}"')) == [("x", "y")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('path,label\na.wav,"x\nb.wav,y\nc.wav,z"', "line 2: a quote is never closed"),
        ("path,label\na.wav,x\nb.wav,#REF!", "line 3: column 'label' is #REF!"),
        ("path;label;start;end\na.wav;x;0;2,5\nb.wav;x;0;1.200", "line 3: .* could be 1.200 or 1200"),
        ("path;label;start_ms;end_ms\na.wav;x;0;61.500", "could be 61.500 or 61500"),
        ("path,label\na.wav,x\npath,label,fold\nb.wav,x,1\nc.wav,x,2", "line 3: 'fold' lies beyond"),
        ("path,label\na.wav,[0 1 0]", "names no class"),
        ("path,label\na.wav,{'bird': 1}", "must be a name or a list of names"),
        ("path,label,start_frame,end_frame\na.wav,x,0,100", "counts frames"),
        ("path,label,start_sample,duration\na.wav,x,0,1", "only one of the columns"),
    ],
)
def test_cells_that_would_be_misread(table, text, message):
    with pytest.raises(DataError, match=message):
        table(text)


def test_times_in_samples_follow_each_files_rate(table, tmp_path):
    write_clip(tmp_path / "a.wav", sample_rate=8000)
    write_clip(tmp_path / "b.wav", sample_rate=16000)
    catalog = table('path,label,start_sample,End (samples)\na.wav,x,400,"2,000"\nb.wav,x,400,2000')
    assert [(clip.start, clip.end) for clip in catalog.clips] == [(0.05, 0.25), (0.025, 0.125)]
    [clip] = table("path,label,start_sample,duration,sr\nc.wav,x,500,2,1000").clips
    assert (clip.start, clip.end) == (0.5, 2.5)


def test_a_column_of_folders_is_part_of_the_path(make, read):
    make(
        "1.wav",
        "north/1.wav",
        "south/1.wav",
        text={"t.csv": "folder,file,label\nnorth,1.wav,x\nsouth,1.wav,y"},
    )
    assert [(clip.path, *clip.labels) for clip in read("t.csv").clips] == [
        ("north/1.wav", "x"),
        ("south/1.wav", "y"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '[{"path": "a.wav", "label": "x"},\n {"path": "b.wav", "label": 7}]',
        '{"data": [{"wav": "a.wav", "labels": "x"}, {"wav": "b.wav", "labels": ["7"]}]}',
        '{\n"a.wav": "x",\n"b.wav": 7\n}',
        '{"audio": {"path": "a.wav", "bytes": null}, "label": "x"}\n{"audio": "b.wav", "label": 7}',
    ],
)
def test_json(table, read, text):
    assert labels(table(text, "t.json")) == labels(read()) == [("x",), ("7",)]


def test_columns_of_several_files_match_in_any_case(make, read):
    tables = {"train.csv": "file,label,Mic\na.wav,x,zoom", "test.csv": "file,label,mic\nb.wav,x,phone"}
    make("a.wav", "b.wav", text=tables | {"sample_submission.csv": "file,label\nb.wav,y"})
    assert [clip.columns for clip in read().clips] == [("zoom",), ("phone",)]


def test_a_list_of_held_out_clips_is_no_table(make, read):
    make("dog_a.wav", "cat_b.wav", text={"testing_list.txt": "cat_b.wav"})
    catalog = read(pattern="(?P<label>[a-z]+)_")
    assert [(clip.path, *clip.splits) for clip in catalog.clips] == [
        ("cat_b.wav", "test"),
        ("dog_a.wav", "train"),
    ]


PAIRS = {"audio/007.wav": "dog", "audio/010.wav": "cat", "audio/100.wav": "dog"}
RECORDS = [{"file": path, "label": label} for path, label in PAIRS.items()]


def lines(header, row):
    rows = (row.format(n=n, path=path, stem=path[6:9], label=PAIRS[path]) for n, path in enumerate(PAIRS, 1))
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("kaggle.csv", lines("ID,Class", "{stem},{label}")),
        ("no_header.csv", lines("", "{stem},{label}")),
        ("zeros_lost.csv", "file,label\n7,dog\n10,cat\n100,dog"),
        ("kaldi.txt", lines("", "{path} {label}")),
        ("r.txt", lines('"file" "label"', '"{n}" "{path}" "{label}"')),
        ("r.tsv", lines('"file"\t"label"', '"{n}"\t"{path}"\t"{label}"')),
        ("lists.json", json.dumps({"file": list(PAIRS), "label": list(PAIRS.values())})),
        (
            "columns.json",
            json.dumps({"file": dict(enumerate(PAIRS)), "label": dict(enumerate(PAIRS.values()))}),
        ),
        ("index.json", json.dumps(dict(enumerate(RECORDS)))),
        (
            "orient.json",
            json.dumps({"columns": ["file", "label"], "index": [0, 1, 2], "data": [*PAIRS.items()]}),
        ),
    ],
)
def test_tables_as_pandas_r_and_competitions_write_them(make, read, name, text):
    make(*PAIRS, text={name: text})
    for source in ("", name):
        assert {clip.path: clip.labels[0] for clip in read(source).clips} == PAIRS


def test_a_list_of_classes_is_not_a_table_of_numbered_clips(make, read):
    make(
        *(f"{label}/{n}.wav" for label in "ab" for n in range(4)), text={"classes.csv": "id,label\n0,a\n1,b"}
    )
    assert len(read().clips) == 8


def test_a_table_that_cannot_be_used_does_not_leave_one_class(make, read):
    make(*PAIRS, text={"labels.csv": "row,label\nA,dog\nB,cat\nC,dog"})
    with pytest.raises(DataError, match=r"no labels for it were found in labels\.csv"):
        read()


def test_audio_root_stands_for_the_folder_that_the_table_names(make, read, tmp_path):
    make(*PAIRS, text={"t.csv": lines("file,label", "old/clips/{stem}.wav,{label}")})
    with pytest.raises(DataError, match="--audio-root"):
        read()
    assert {clip.path: clip.labels[0] for clip in read(audio_root=str(tmp_path / "audio")).clips} == PAIRS


@pytest.mark.parametrize("names", ["from,to", "t0,t1", "xmin,xmax", "clip_start,clip_end", "start,length"])
def test_other_names_of_times(make, read, names):
    make("a.wav", text={"t.csv": f"path,label,{names}\na.wav,x,1,3"})
    assert read().clips[0][4:6] == (1, 4 if "length" in names else 3)


@pytest.mark.parametrize("cell", ["cat dog", '"c(""cat"", ""dog"")"'])
def test_lists_as_kaggle_and_r_write_them(make, read, cell):
    make("a.wav", "b.wav", "c.wav", text={"t.csv": f"path,tags\na.wav,{cell}\nb.wav,cat\nc.wav,dog"})
    assert read().clips[0].labels == ("cat", "dog")


def test_notes_on_the_clips_are_no_rival_table(make, read):
    make(
        *PAIRS,
        text={"labels.csv": lines("file,label", "{path},{label}"), "notes.txt": lines("", "{path} fine")},
    )
    assert read().classes == ("cat", "dog")


@pytest.mark.parametrize("option", ["sheet", "start_column", "annotator", "audio_root"])
def test_an_option_that_would_do_nothing_is_refused(make, read, option):
    make("cat/1.wav", "dog/1.wav")
    with pytest.raises(UsageError, match="is for label files"):
        read(**{option: "cat"})
