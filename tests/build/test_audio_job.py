import json
from collections import Counter

import numpy as np
import pytest
import soundfile

import augkit
from tests.sets import run
from tests.store.test_export import metadata, noise


def shape_of(path):
    info = soundfile.info(path)
    return info.samplerate, info.channels, info.frames, info.subtype, info.format


def contents(out):
    return {row["file_name"]: (out / row["file_name"]).read_bytes() for row in metadata(out)}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    source = tmp_path_factory.mktemp("mixed")
    for index in range(10):
        noise(source / "cat" / f"{index}.wav", 0.2 + index / 50, 44100, 1 + index % 2)
    for index in range(5):
        noise(source / "dog" / f"{index}.flac", 3 if index == 4 else 0.3, 8000)
    return source


@pytest.mark.parametrize("method", ["rayleigh", "auto", "speed:min_rate=1.5,max_rate=2+noise:p=0.5"])
def test_files_keep_their_sources_rate_channels_and_length(mixed, tmp_path, method):
    out = tmp_path / "out"
    summary = augkit.balance(mixed, out, target=12, method=method, format="wav", val_fraction=0.2)
    rows = metadata(out)
    assert Counter(file.parent.relative_to(out).as_posix() for file in out.rglob("*.wav")) == {
        "train/cat": 12, "train/dog": 12, "val/cat": 2, "val/dog": 1
    }  # fmt: skip
    assert (summary.counts["train"]["real"], summary.counts["train"]["new"], summary.notices) == (12, 12, [])
    training = {row["id"] for row in rows if row["split"] == "train"}
    for row in rows:
        source, file = mixed / row["source_path"], out / row["file_name"]
        assert shape_of(file) == (*shape_of(source)[:3], "PCM_16", "WAV")
        if row["method"] == "original":
            np.testing.assert_array_equal(soundfile.read(file)[0], soundfile.read(source)[0])
        else:
            assert row["split"] == "train" and row["parent"] in training
            assert (
                not np.array_equal(soundfile.read(file)[0], soundfile.read(source)[0]) or row["steps"] == "[]"
            )


def test_rate_length_and_channels_can_be_asked_for(mixed, tmp_path):
    options = [
        "--format",
        "flac",
        "--sample-rate",
        "22050",
        "--duration",
        "1",
        "--channels",
        "mean",
        "--copies",
        "1",
        "-m",
        "shift",
    ]
    assert "16-bit FLAC files of 1 s" in run("expand", mixed, "-o", tmp_path / "out", *options).stdout
    found = Counter(map(shape_of, (tmp_path / "out").rglob("*.flac")))
    assert found == {(22050, 1, 22050, "PCM_16", "FLAC"): 2 * (14 + 3)}


def test_loud_files_are_turned_down_and_deep_ones_keep_their_bits(tmp_path):
    noise(tmp_path / "in" / "a" / "0.wav", level=0.9, subtype="PCM_24")
    gain = "gain:min_gain_db=12,max_gain_db=12"
    summary = augkit.expand(tmp_path / "in", tmp_path / "out", copies=1, method=gain, format="wav")
    real, new = metadata(tmp_path / "out")
    samples = [soundfile.read(tmp_path / "out" / row["file_name"])[0] for row in (real, new)]
    np.testing.assert_array_equal(samples[0], soundfile.read(tmp_path / "in" / "a" / "0.wav")[0])
    np.testing.assert_allclose(samples[1], samples[0] * 10**0.6 * float(new["peak_gain"]), atol=1e-5)
    assert json.loads(new["steps"]) == [{"name": "gain", "gain_db": 12}]
    assert any("turned down" in notice for notice in summary.notices)


@pytest.mark.parametrize("format", ["wav", "flac"])
def test_the_lowest_bits_do_not_tell_new_files_from_real_ones(tmp_path, format):
    noise(tmp_path / "in" / "16" / "0.wav")
    noise(tmp_path / "in" / "24" / "0.caf", subtype="ALAC_24")
    augkit.expand(tmp_path / "in", tmp_path / "out", copies=2, method="rayleigh", format=format)
    for row in metadata(tmp_path / "out"):
        file = tmp_path / "out" / row["file_name"]
        assert soundfile.info(file).subtype == "PCM_24"
        assert (soundfile.read(file, dtype="int32")[0] % 2**16).any() == (row["label"] == "24")


def test_a_deep_source_inside_parquet_keeps_its_bits(tmp_path):
    pytest.importorskip("pyarrow")
    noise(tmp_path / "in" / "a" / "0.wav", subtype="PCM_24")
    augkit.extract(tmp_path / "in", tmp_path / "set", features="waveform")
    augkit.export(tmp_path / "set", tmp_path / "table", "parquet", bits=24)
    augkit.extract(tmp_path / "table", tmp_path / "out", format="wav")
    (file,) = (tmp_path / "out").rglob("*.wav")
    np.testing.assert_array_equal(soundfile.read(file)[0], soundfile.read(tmp_path / "in" / "a" / "0.wav")[0])


@pytest.mark.parametrize(
    ("preset", "shape"), [("birdnet", (48000, 1, 144000)), ("whisper", (16000, 1, 8000))]
)
def test_a_preset_pads_files_only_for_a_model_of_samples(tmp_path, preset, shape):
    noise(tmp_path / "in" / "a" / "0.wav", 0.5, 44100, 2)
    augkit.expand(tmp_path / "in", tmp_path / "out", copies=1, method="gain", format="wav", preset=preset)
    assert [shape_of(file)[:3] for file in (tmp_path / "out").rglob("*.wav")] == [shape] * 2
    with pytest.raises(augkit.UsageError, match="holds audio files"):
        augkit.open_dataset(tmp_path / "out")


def test_class_names_are_safe_as_folders_and_stay_text(tmp_path):
    names = ["../up", "a/b", "a_b", "CON", "=1+1", "-5 dB", ".hidden", "Chirp, tweet", "ü" * 200, "@x"]
    for number in range(len(names)):
        noise(tmp_path / "in" / f"{number}.wav")
    table = "".join(f'{number}.wav,"{name}"\n' for number, name in enumerate(names))
    (tmp_path / "in" / "labels.csv").write_text("path,label\n" + table, encoding="utf-8")
    out = tmp_path / "out"
    augkit.balance(
        tmp_path / "in" / "labels.csv", out, target=2, method="gain", format="wav", label_kind="class"
    )
    folders = list((out / "train").iterdir())
    assert [len(list(folder.glob("*.wav"))) for folder in folders] == [2] * len(names)
    assert not any(folder.name[0] in ".-" or folder.name == "CON" for folder in folders)
    assert not any(cell[:1] in "=+-@" for row in metadata(out) for cell in row.values() if cell)
    assert augkit.extract(out, tmp_path / "again").classes == sorted(names)


def test_events_move_with_their_sound(tmp_path):
    burst = np.zeros(40 * 8000)
    burst[35 * 8000 : 36 * 8000] = np.random.default_rng(0).uniform(-0.3, 0.3, 8000)
    soundfile.write(tmp_path / "long.wav", burst, 8000)
    (tmp_path / "events.tsv").write_text("filename\tonset\toffset\tevent_label\nlong.wav\t35\t36\towl\n")
    out = tmp_path / "out"
    augkit.expand(tmp_path / "events.tsv", out, copies=4, method="shift", format="wav", label_kind="events")
    for row in metadata(out):
        samples, inside = soundfile.read(out / row["file_name"])[0], np.zeros(len(burst), bool)
        for event in (
            event for event in metadata(out, "events.csv") if event["file_name"] == row["file_name"]
        ):
            inside[round(float(event["onset"]) * 8000) : round(float(event["offset"]) * 8000)] = True
        assert (row["labels"], inside.sum(), np.count_nonzero(samples[~inside])) == ("owl", 8000, 0)


def test_an_interrupted_job_shows_nothing_and_resumes_to_the_same_files(mixed, tmp_path):
    options, stages = {"target": 40, "method": "gain+rayleigh", "format": "wav", "folds": 2}, []

    def interrupt(stage, done, total):
        if stage == "Writing audio" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        augkit.balance(mixed, tmp_path / "out", workers=1, progress=interrupt, **options)
    assert all(entry.name.startswith(".") for entry in (tmp_path / "out").iterdir())
    augkit.balance(mixed, tmp_path / "out", workers=2, progress=lambda *call: stages.append(call), **options)
    assert min(done for stage, done, _ in stages if stage == "Writing audio") > 0
    first = augkit.balance(mixed, tmp_path / "fresh", workers=1, **options)
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")
    again = augkit.balance(mixed, tmp_path / "fresh", **options)
    assert (again.state, again.counts) == ("unchanged", first.counts)
    with pytest.raises(augkit.UsageError, match="--overwrite"):
        augkit.balance(mixed, tmp_path / "fresh", **options | {"seed": 1})


def test_a_dry_run_writes_nothing_and_a_set_can_be_the_source(built, tmp_path):
    options = {"target": 20, "method": "rayleigh", "format": "wav"}
    planned = augkit.balance(built, tmp_path / "out", dry_run=True, **options)
    assert not (tmp_path / "out").exists()
    written = augkit.balance(built, tmp_path / "out", **options)
    assert written.counts == planned.counts and written.bytes == pytest.approx(planned.bytes, rel=0.25)
    held_out = {row["id"] for row in metadata(tmp_path / "out") if row["split"] == "val"}
    assert held_out == set(augkit.open_dataset(built, "val").ids)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "specaugment"}, "only on spectrograms"),
        ({"n_mels": 64}, "--n-mels is for shards"),
        ({"windows": "first"}, "needs --duration"),
        ({"update": True}, "--update is for shards"),
        ({"bits": 12}, "16, 24"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(mixed, tmp_path, options, message):
    with pytest.raises(augkit.UsageError, match=message):
        augkit.balance(mixed, tmp_path / "out", format="wav", **options)
    assert not (tmp_path / "out").exists()
