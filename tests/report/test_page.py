import base64
import html
import io
import re
import shutil

import h5py
import numpy as np
import pytest
import soundfile

import augkit
from augkit.report.findings import find
from augkit.report.sample import Sample
from augkit.report.spectra import measure_spectra
from augkit.store.manifest import read_manifest
from tests.miniatures import write_text
from tests.report.sounds import AWKWARD_NAMES, write_sound


def section(page, name):
    """The words of one section, with a bar between those of different elements."""
    markup = re.search(f'<section id="{name}">(.*?)</section>', page.read_text(encoding="utf-8"), re.DOTALL)[
        1
    ]
    return "|".join(html.unescape(text.strip()) for text in re.split("<[^>]*>", markup) if text.strip())


def titles(folder):
    sample = Sample(folder)
    spectra = [measure_spectra(sample, method) for method in sample.families]
    return [finding.title for finding in find(sample.manifest, spectra, [])]


@pytest.fixture
def sounds(tmp_path):
    for name, clips in (("low", 8), ("high", 4)):
        for clip in range(clips):
            write_sound(tmp_path / "sounds" / name / f"{clip}.wav", 300 if name == "low" else 3000, 0.2)
    return tmp_path / "sounds"


def test_each_trouble_is_named_once_and_the_leak_first(troubled):
    assert titles(troubled) == [
        "Leakage: the same audio is on both sides of a split",
        "1 file skipped",
        "1 silent real row",
        "Some classes have no held-out rows, and cannot be scored",
        "1 class with over 20 new rows for each real one",
        "Padding can give the class away",
        "Some rows are mixed with themselves",
    ]


def test_sections_hold_the_facts(troubled_page):
    # Real, new, total, test, sources, reuse, most, padding.
    assert f"{AWKWARD_NAMES[1]}|3|27|30|1|3|9.0|9|50%" in section(troubled_page, "classes")
    assert f"{AWKWARD_NAMES[3]}|1|29|30|0|1|29.0|29|75%" in section(troubled_page, "classes")
    assert "<b>broken.wav|not audio" in section(troubled_page, "audio")
    assert f"Silent row|train/{AWKWARD_NAMES[0]}/quiet.wav" in section(troubled_page, "audio")
    assert "train and test|the source|none found|none found|1|none found" in section(troubled_page, "leakage")
    assert "twin.wav" in section(troubled_page, "leakage")
    assert "the median moves by +6.0 dB" in section(troubled_page, "spectra")
    assert "gain_db=6" in section(troubled_page, "methods")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"val_fraction": 0.25}, []),
        ({"val_fraction": 0.25, "method": "copy"}, []),
        ({}, ["No rows are held out"]),
        ({"target": 2}, ["Classes remain uneven", "The set has no new rows"]),
        ({"folds": 2, "max_reuse": 1}, ["Classes remain uneven", "Some classes stay under the target"]),
        ({"folds": 2, "method": lambda samples, rate: 0 * samples}, ["lambda erases some rows"]),
        ({"folds": 2, "method": lambda samples, rate: samples}, ["lambda mostly makes plain copies"]),
    ],
)
def test_findings_follow_the_job(sounds, tmp_path, options, expected):
    augkit.balance(sounds, tmp_path / "set", **{"target": 10, "workers": 1, **options})
    assert titles(tmp_path / "set") == expected


def test_a_files_name_cannot_hide_a_notice(sounds, tmp_path):
    write_sound(sounds / "leakage: no rows of.wav")
    augkit.balance(sounds, tmp_path / "set", target=10, val_fraction=0.25, workers=1)
    assert titles(tmp_path / "set") == ["Some files or rows were left out"]


def test_a_replaced_set_loses_its_report_but_not_the_users_page(sounds, tmp_path):
    augkit.extract(sounds / "high", tmp_path / "set", workers=1)
    page = augkit.write_report(tmp_path / "set")
    augkit.extract(sounds / "high", tmp_path / "set", overwrite=True, workers=1)
    assert page.exists()
    augkit.extract(sounds / "low", tmp_path / "set", overwrite=True, workers=1)
    assert not page.exists()
    page.write_text("mine")
    augkit.extract(sounds / "high", tmp_path / "set", overwrite=True, workers=1)
    assert page.read_text() == "mine"


def test_unlabelled_silent_stft(tmp_path):
    path = write_sound(tmp_path / "field" / "a.wav", channels=2)
    soundfile.write(path, np.zeros((800, 2)), 16000)
    augkit.extract(tmp_path / "field", tmp_path / "set", features="stft", workers=1)
    page = augkit.write_report(tmp_path / "set")
    assert "no labels" in section(page, "classes")
    assert "all are silent" in section(page, "spectra")
    with pytest.raises(augkit.UsageError, match="no labels"):
        augkit.plot_counts(tmp_path / "set")


def test_several_labels_and_a_method_from_python(sounds, tmp_path):
    gain = augkit.as_method(lambda samples, rate: samples / 2, name="gain")
    (sounds / "labels.csv").write_text("path,labels\nlow/0.wav,a;b\nlow/1.wav,b\nhigh/0.wav,b\n")
    augkit.expand(sounds / "labels.csv", tmp_path / "set", copies=1, method=gain, workers=1)
    page = augkit.write_report(tmp_path / "set")
    assert "Child: a, b" in section(page, "methods")
    assert "does not know gain" in section(page, "settings")


def test_directions(tmp_path):
    for fold in range(1, 5):
        write_sound(tmp_path / "tau" / "foa_dev" / f"split{fold}_ir0_ov1_1.wav", seconds=0.5, channels=4)
        labels = tmp_path / "tau" / "metadata_dev" / f"split{fold}_ir0_ov1_1.csv"
        labels.parent.mkdir(exist_ok=True)
        labels.write_text("sound_event_recording,start_time,end_time,ele,azi,dist\ncough,0.1,0.4,0,30,1\n")
    augkit.expand(
        tmp_path / "tau", tmp_path / "set", copies=2, method="rotate:turn=180", features="mel-iv", workers=1
    )
    page = augkit.write_report(tmp_path / "set")
    assert "Child: cough, channel" in section(page, "methods")
    assert "not the intensity planes" in section(page, "methods")
    # A half turn changes only signs, so the levels stay but the rows are no copies.
    assert "plain copies" not in section(page, "attention")


def test_the_audit_covers_an_evaluation_set_beside_the_folds(tmp_path):
    for part, name in [("dev", f"split{split}_a") for split in range(1, 5)] + [("eval", "split0_a")]:
        write_sound(tmp_path / "tau" / f"foa_{part}" / f"{name}.wav", seconds=0.1)
        write_text(tmp_path / "tau" / f"metadata_{part}" / f"{name}.csv", "0,1,0,30,0\n")
    shutil.copy(tmp_path / "tau/foa_dev/split3_a.wav", tmp_path / "tau/foa_eval/split0_a.wav")
    augkit.extract(tmp_path / "tau", tmp_path / "set", fold=1, workers=1)
    audit = section(augkit.write_report(tmp_path / "set"), "leakage")
    assert "|fold1/train and test|the source|none found|none found|1|not checked|" in audit
    assert "|fold1/val and test|the source|none found|none found|none found|not checked|" in audit


def test_only_a_sample_of_one_split_is_read(many_classes, tmp_path):
    folder = shutil.copytree(many_classes, tmp_path / "set")
    manifest = read_manifest(folder)
    for name in manifest["shards"].keys() - manifest["splits"]["fold1/train"]:
        (folder / name).write_bytes(bytes(manifest["shards"][name]["bytes"]))
    families = Sample(folder).families["rayleigh"]
    assert len(families) == 256 < manifest["counts"]["fold1/train"]["new"]
    assert len({child.labels for _, child in families}) > 100
    for parent, child in families[::50]:
        with h5py.File(folder / child.shard) as shard:
            assert shard["parents"][child.position, 0].decode() == parent.id


def test_command_prints_the_path_and_replaces_only_its_own_page(run, sounds, tmp_path):
    folder, mine = tmp_path / "set", tmp_path / "mine.html"
    augkit.extract(sounds / "high", folder, workers=1)
    assert run("report", folder).stdout == f"{folder / 'report.html'}\n"
    before = (folder / "report.html").read_bytes()
    assert run("report", folder).exit_code == 0
    assert (folder / "report.html").read_bytes() == before

    mine.write_text("<p>About augkit</p>")
    for taken in (mine, folder / "manifest.json"):
        content, result = taken.read_bytes(), run("report", folder, "-o", taken)
        assert (result.exit_code, taken.read_bytes()) == (2, content)
        assert "never overwritten" in result.stderr
    assert "cannot be written" in run("report", folder, "-o", mine / "under.html").stderr


def test_wrong_calls_and_damage_are_named(run, troubled, tmp_path):
    assert run("report", tmp_path / "nothing").exit_code == 2
    assert "Did you mean 'train'" in run("report", troubled, "--split", "trian").stderr
    folder = shutil.copytree(troubled, tmp_path / "set")
    shard = folder / read_manifest(folder)["splits"]["test"][0]
    shard.unlink()
    result = run("report", folder)
    assert result.exit_code == 1
    assert f"{shard} is missing" in result.stderr


def test_real_audio(real_data, tmp_path):
    for folder in sorted(path for path in (real_data / "esc10").iterdir() if path.is_dir())[:2]:
        (tmp_path / "esc" / folder.name).mkdir(parents=True)
        for clip in sorted(folder.glob("*.ogg"))[:4]:
            shutil.copy(clip, tmp_path / "esc" / folder.name)
    augkit.balance(tmp_path / "esc", tmp_path / "set", target=8, val_fraction=0.25, workers=1)
    page = augkit.write_report(tmp_path / "set")
    assert not re.search('<li class="(fix|check)"', page.read_text(encoding="utf-8"))
    assert page.stat().st_size < 1e6


def test_a_waveform_set_has_log_mel_pictures_and_its_rows_to_listen_to(sounds, tmp_path):
    options = {"features": "waveform", "dtype": "int16", "method": "gain:min_gain_db=6,max_gain_db=6"}
    augkit.balance(sounds, tmp_path / "set", target=9, workers=1, **options)
    page = augkit.write_report(tmp_path / "set")
    assert "the median moves by +6.0 dB" in section(page, "spectra")
    clips = re.findall('src="data:audio/flac;base64,(.*?)"', page.read_text(encoding="utf-8"))
    parent, child = (
        soundfile.read(io.BytesIO(base64.b64decode(html.unescape(clip))))[0] for clip in clips[:2]
    )
    name = re.search(r"Parent: \w+\|([^|]*)", section(page, "methods"))[1]
    np.testing.assert_allclose(parent, soundfile.read(sounds / name)[0], atol=1e-4)
    np.testing.assert_allclose(child, parent * 10**0.3, atol=2e-4)


def test_a_preset_set_and_what_auto_chose_for_each_fold(sounds, tmp_path):
    augkit.balance(sounds, tmp_path / "set", target=6, folds=2, preset="ast", method="auto", workers=1)
    page, chosen = augkit.write_report(tmp_path / "set"), read_manifest(tmp_path / "set")["auto"]
    assert "for the ast preset" in page.read_text(encoding="utf-8") and len(chosen) == 2
    for split, choice in chosen.items():
        shown = section(page, "auto").replace("+|", "+")  # The policy may wrap after each step.
        assert all(text in shown for text in (split, choice["policy"], *choice["reasons"]))
    assert "|auto|" in section(page, "methods") and augkit.plot_examples(tmp_path / "set", "auto", examples=1)


def test_only_the_steps_that_ran_are_shown(sounds, tmp_path):
    augkit.balance(sounds, tmp_path / "set", target=9, method="rayleigh+mix-shuffle:p=0.000001", workers=1)
    shown = section(augkit.write_report(tmp_path / "set"), "methods")
    assert "ran rayleigh" in shown and "Partner" not in shown
