import pytest

from augkit import DataError

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)"


def segments(catalog):
    return [(clip.path, clip.start, clip.end, *clip.labels) for clip in catalog.clips]


@pytest.mark.parametrize("name", ["rec.txt", "rec.wav.txt", "REC_labels.txt", "labels/rec.txt"])
def test_audacity(make, read, name):
    text = "0,5\t1,5\twren\r\n\\\t100\t900\r\n2\t2\tpoint\r\n3\t4\t\r\n0,5\t1,5\tjay\r\n5\t6\tBark, far"
    make("rec.wav", "rec_2.wav", text={name: text})
    catalog = read()
    assert segments(catalog) == [("rec.wav", 0.5, 1.5, "jay", "wren"), ("rec.wav", 5, 6, "Bark, far")]
    assert catalog.label_kind == "multi"
    assert "line 3" in catalog.notices[0]
    assert "rec_2.wav" in catalog.notices[1]


def test_a_mistyped_first_row_is_not_taken_for_a_title(make, read):
    make("rec.wav", text={"rec.txt": "O.5\t1.5\twren\n2\t3\tjay"})
    with pytest.raises(DataError, match=r"line 1: column 'start' is 'O\.5'"):
        read()


def test_labels_of_a_missing_recording_go_to_no_other(make, read):
    make("rec.wav", text=dict.fromkeys(["rec.txt", "rec_b.txt", "rec.2.txt"], "0\t1\tx"))
    catalog = read()
    assert segments(catalog) == [("rec.wav", 0, 1, "x")]
    assert len(catalog.missing) == 2


def test_recordings_of_one_name_take_the_nearest_labels(make, read):
    make("north/rec.wav", "south/rec.wav", text={"north/rec.txt": "0\t1\tx", "south/rec.txt": "0\t1\ty"})
    assert segments(read()) == [("north/rec.wav", 0, 1, "x"), ("south/rec.wav", 0, 1, "y")]


def test_transcripts_leave_class_folders_alone(make, read):
    make("yes/a.wav", "no/b.wav", text={"yes/a.txt": "0 4000 yes, sir", "no/b.txt": "no"})
    assert read().classes == ("no", "yes")


def test_a_log_of_numbers_leaves_class_folders_alone(make, read):
    make("yes/a.wav", "no/b.wav", text={"losses.txt": "1\t0.5\t0.7\n2\t0.4\t0.6"})
    assert read().classes == ("no", "yes")


def test_a_few_labelled_recordings_in_folders_are_ambiguous(make, read):
    make("north/a.wav", "north/b.wav", "south/c.wav", text={"north/a.txt": "0\t1\tjay"})
    with pytest.raises(DataError, match="--layout folders or --layout selections"):
        read()
    assert read(layout="selections").classes == ("jay",)


def test_raven_asks_which_of_the_users_columns_is_the_label(make, read):
    make("rec.wav", text={"rec.txt": f"{RAVEN}\tBird\tQuality\n1\tWaveform 1\t1\t0\t1\t90\tjay\tgood"})
    with pytest.raises(DataError, match="--label-column with one of: Bird, Quality"):
        read()
    [clip] = read(label_column="bird").clips
    assert (clip.labels, clip.columns) == (("jay",), ("good",))


def test_raven_over_several_files(make, read):
    rows = "1\tS\t1\t1\t2\t90\ta.wav\t1\tjay\n2\tS\t1\t63\t64.5\t90\tb.wav\t3\towl"
    text = f"{RAVEN}\tBegin File\tFile Offset (s)\tSpecies\n{rows}"
    make("audio/a.wav", "audio/b.wav", text={"survey.txt": text})
    assert segments(read()) == [("audio/a.wav", 1, 2, "jay"), ("audio/b.wav", 3, 4.5, "owl")]
    make(text={"survey.txt": text.replace("File Offset", "Peak Time")})
    with pytest.raises(DataError, match="File Offset"):
        read("survey.txt")


def test_a_table_of_numbers_is_not_taken_for_audacity_labels(make, read):
    make("1.wav", "2.wav", text={"t.csv": "fname,fold,label\n1,1,x\n2,2,y"})
    assert read("t.csv").classes == ("x", "y")


BIRDNET = f"{RAVEN}\tHigh Freq (Hz)\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)\n"


def birdnet_row(begin, name, path, offset):
    return f"1\tSpectrogram 1\t1\t{begin}\t{begin + 3}\t0\t15000\t{name}\tcode\t0.9\t{path}\t{offset}\n"


@pytest.mark.parametrize("top", ["", "/old/survey/", "D:\\survey\\", "{here}/"])
def test_each_selection_comes_from_its_own_folder(make, read, tmp_path, top):
    top = top.format(here=tmp_path)
    rows = [
        (0, "Wren", "siteA/rec.WAV", 0),
        (60, "nocall", "siteC/rec.WAV", 0),
        (123, "Jay", "siteB/rec.WAV", 3),
    ]
    text = BIRDNET + "".join(birdnet_row(at, name, top + path, offset) for at, name, path, offset in rows)
    make("siteA/rec.WAV", "siteB/rec.WAV", "siteC/rec.WAV", text={"BirdNET_SelectionTable.txt": text})
    expected = [("siteA/rec.WAV", 0, 3, "Wren"), ("siteB/rec.WAV", 3, 6, "Jay")]
    assert segments(read()) == segments(read("BirdNET_SelectionTable.txt")) == expected
    (tmp_path / "siteB/rec.WAV").unlink()
    (tmp_path / "siteC/rec.WAV").unlink()
    assert segments(read()) == expected[:1]
    assert [path for path, _ in read().missing] == [top + "siteB/rec.WAV"]


def test_two_recordings_are_never_one_file(make, read):
    text = BIRDNET + birdnet_row(0, "Wren", "/x/a/rec.wav", 0) + birdnet_row(9, "Jay", "/x/b/rec.wav", 0)
    make("rec.wav", text={"rec.txt": text})
    with pytest.raises(DataError, match=r"could both be rec\.wav"):
        read()


def test_a_bare_name_means_the_recording_beside_the_table(make, read):
    tables = {f"{site}/day.txt": BIRDNET + birdnet_row(0, site, "rec.wav", 0) for site in "ab"}
    make("a/rec.wav", "b/rec.wav", text=tables)
    assert segments(read()) == [("a/rec.wav", 0, 3, "a"), ("b/rec.wav", 0, 3, "b")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("selection.table.txt", BIRDNET + birdnet_row(3, "Great Tit", "/old/field/rec.wav", 3)),
        (
            "results.csv",
            "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
            "3.0,6.0,Parus major,Great Tit,0.9,/old/field/rec.wav",
        ),
        (
            "results.csv",
            "Start (s),End (s),Scientific name,Common name,Confidence\n3,6,Parus major,Great Tit,0.9",
        ),
        (
            "results.r.csv",
            "filepath,start,end,scientific_name,common_name,confidence,lat\n"
            "rec.wav,3,6,Parus major,Great Tit,0.9,-1",
        ),
        (
            "results.kaleidoscope.csv",
            "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence\n"
            "/old,field,rec.wav,3.0,3.0,Parus major,Great Tit,0.9",
        ),
        ("results.txt", "3.0\t6.0\tParus major, Great Tit\t0.9\n"),
    ],
)
def test_birdnet_results(make, read, name, text):
    make("audio/rec.wav", text={f"results/rec.BirdNET.{name}": text})
    catalog = read()
    assert segments(catalog) == [("audio/rec.wav", 3, 6, "Great Tit")]
    assert "BirdNET" in catalog.layout
    assert "0.9" in catalog.clips[0].columns


def test_a_table_that_does_not_name_its_several_recordings(make, read):
    make("rec.wav", text={"rec.txt": f"{RAVEN}\tFile Offset (s)\tSpecies\n1\tS\t1\t63\t64\t90\t3\tjay"})
    with pytest.raises(DataError, match="add Raven's Begin File"):
        read()


def test_an_empty_annotation_column_is_passed_over(make, read):
    make("rec.wav", text={"rec.txt": f"{RAVEN}\tSpecies\tAnnotation\n1\tS\t1\t1\t2\t90\tjay\t"})
    assert read().classes == ("jay",)


def test_the_folders_of_the_label_files_give_the_splits(make, read):
    make(
        "audio/a.wav",
        "audio/b.wav",
        text={"labels/train/a.txt": "0\t1\tjay", "labels/test/b.txt": "0\t1\tjay"},
    )
    assert [clip.splits for clip in read().clips] == [("train",), ("test",)]


def test_a_table_for_each_recording_that_repeats_its_name(make, read):
    make("a.wav", "b.wav", text={f"{n}.csv": f"filename,start,end,label\n{n}.wav,1,2,{n}x" for n in "ab"})
    assert [(clip.path, *clip.labels, clip.start) for clip in read().clips] == [
        ("a.wav", "ax", 1),
        ("b.wav", "bx", 1),
    ]
