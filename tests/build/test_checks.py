"""Sources and options that would spoil a set are stopped before any work, with the option that settles it."""

import numpy as np
import pytest
import soundfile

import augkit
from tests.miniatures import write_clip, write_text
from tests.sets import class_folders, manifest_of, run, stored_rows


@pytest.mark.parametrize(("rate", "hz"), [(384_000, 45_000), (192_000, 25_000), (48_000, 12_000)])
def test_a_class_whose_sound_lies_above_the_default_rate(rate, hz, tmp_path):
    for number in range(3):
        write_clip(tmp_path / f"in/bat/{number}.wav", 0.1, hz=hz, sample_rate=rate)
        write_clip(tmp_path / f"in/wind/{number}.wav", 0.1, sample_rate=rate)
    with pytest.raises(augkit.UsageError, match=f"'bat'.*--sample-rate {rate}"):
        augkit.extract(tmp_path / "in", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    summary = augkit.extract(tmp_path / "in", tmp_path / "out", sample_rate=16000, dry_run=True)
    assert f"Recorded at {rate:,} Hz (6 files); rows are at 16,000 Hz" in str(summary)


@pytest.mark.parametrize("rate", [44_100, 48_000, 96_000])
def test_white_noise_at_an_ordinary_rate_passes(rate, tmp_path):
    (tmp_path / "hiss").mkdir()
    soundfile.write(tmp_path / "hiss/0.wav", np.random.default_rng(0).normal(0, 0.1, rate), rate)
    assert augkit.extract(tmp_path, tmp_path / "out", dry_run=True).source_rates == [[rate, 1]]


def test_classes_recorded_at_different_rates(tmp_path):
    for number in range(4):
        write_clip(tmp_path / f"phone/{number}.wav", sample_rate=8000)
        write_clip(tmp_path / f"studio/{number}.wav", sample_rate=44100)
    with pytest.raises(augkit.UsageError, match=r"100% of 'phone' but 0% of 'studio'.*--fmax 4000"):
        augkit.extract(tmp_path, tmp_path / "out")
    for option in ({"fmax": 4000}, {"sample_rate": 8000}):
        augkit.extract(tmp_path, tmp_path / "out", dry_run=True, **option)
    for number in range(2):  # Now both classes have both rates.
        write_clip(tmp_path / f"phone/{number}.wav", sample_rate=44100)
        write_clip(tmp_path / f"studio/{number}.wav", sample_rate=8000)
    augkit.extract(tmp_path, tmp_path / "out", dry_run=True)


def segments(folder, *spans):
    lines = [f"{name}.wav,a,{start},{end}" for name, start, end in spans]
    for name, _, _ in spans:
        write_clip(folder / f"{name}.wav", 4)
    return write_text(folder / "clips.csv", "\n".join(["path,label,start,end", *lines]))


@pytest.mark.parametrize("times", [[(3.88, 7.88), (0, 4), (2, 6)], [(0, 32000), (16000, 48000)], [(30, 34)]])
def test_times_that_do_not_belong_to_their_files(times, tmp_path):
    table = segments(tmp_path, *((f"clip{chr(97 + n)}", *span) for n, span in enumerate(times)))
    with pytest.raises(augkit.DataError, match=r"well past their files.*--start-column none"):
        augkit.extract(table, tmp_path / "out", skip_bad=True)
    assert augkit.extract(table, tmp_path / "out", start_column="none", dry_run=True).duration == 4


def test_a_detectors_last_window_may_reach_past_the_end(tmp_path):
    table = segments(tmp_path, ("one", 0, 3), ("one", 3, 6), ("two", 0, 3), ("two", 3, 6))
    assert augkit.extract(table, tmp_path / "out").counts["train"]["real"] == 4


def test_a_partial_download_gets_a_few_lines(tmp_path):
    paths = [f"audio/fold{fold}/{fold}-{number}.wav" for fold in range(1, 11) for number in range(30)]
    for path in paths[:75]:
        write_clip(tmp_path / path, 0.01)
    table = write_text(tmp_path / "clips.csv", "\n".join(["path,label", *(f"{path},a" for path in paths)]))
    error = run("extract", table, "-o", tmp_path / "out", status=1).stderr
    assert len(error.splitlines()) < 6 and not (tmp_path / "out").exists()
    assert all(
        text in error for text in ("225 files", "fold4 (30)", "fold10 (30)", "fold3: 15 files", "--skip-bad")
    )
    assert len(augkit.extract(table, tmp_path / "out", skip_bad=True).skipped) == 225


def test_the_absent_folds_of_urbansound8k_are_named(tmp_path):
    rows = (f"{fold}-{n}.wav,{fold}{n},{fold},dog" for fold in (1, 2, 3) for n in range(6))
    write_text(tmp_path / "metadata/UrbanSound8K.csv", "\n".join(["slice_file_name,fsID,fold,class", *rows]))
    for number in range(6):
        write_clip(tmp_path / f"audio/fold1/1-{number}.wav", 0.01)
    with pytest.raises(
        augkit.DataError, match=r"absent, with 12 files: audio/fold2 \(6\), audio/fold3 \(6\)"
    ):
        augkit.extract(tmp_path, tmp_path / "out")


def test_a_seed_that_cannot_change_the_splits_of_a_set_is_refused(built, tmp_path):
    with pytest.raises(augkit.UsageError, match=r"--seed is 7.*drop --val-fraction"):
        augkit.balance(built, tmp_path, val_fraction=0.2, seed=7)
    with pytest.raises(augkit.UsageError, match="--workers"):
        augkit.balance(built, tmp_path, workers=2, scheduler="tcp://127.0.0.1:1")


def test_audio_extracted_like_a_set_is_scaled_as_its_training_rows(built, tmp_path):
    (tmp_path / "quiet").mkdir()
    soundfile.write(tmp_path / "quiet/0.wav", np.random.default_rng(0).normal(0, 1e-3, (4000, 2)), 16000)
    augkit.extract(tmp_path / "quiet", tmp_path / "out", like=built)
    training = np.array([row["features"] for row in stored_rows(built).values()], np.float64)
    expected = (stored_rows(tmp_path / "out")["0.wav"]["features"] - training.mean()) / training.std()
    found = augkit.open_dataset(tmp_path / "out", normalize="standard")[0][0]
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert expected.mean() < -1 and augkit.verify(tmp_path / "out")


def test_stereo_whose_channels_cancel_stays_audible(tmp_path):
    source = class_folders(tmp_path / "in", a=2)
    samples = soundfile.read(source / "a/0.wav")[0]
    soundfile.write(source / "a/cancelling.wav", np.column_stack([samples, -samples]), 16000)
    augkit.extract(source, tmp_path / "out")
    rows = stored_rows(tmp_path / "out")
    np.testing.assert_allclose(rows["a/cancelling.wav"]["features"], rows["a/0.wav"]["features"], atol=0.1)


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_workers_share_a_long_file_and_get_the_rows_of_its_whole(suffix, tmp_path):
    samples = np.random.default_rng(0).normal(0, 0.1, 2000 * 383)
    soundfile.write(tmp_path / f"long.{suffix}", samples, 2000)
    options = {"sample_rate": 1000, "n_fft": 64, "hop_length": 500, "n_mels": 4}
    augkit.extract(tmp_path / f"long.{suffix}", tmp_path / "out", **options)
    whole, rows = (
        augkit.load_audio(tmp_path / f"long.{suffix}", sample_rate=1000)[0],
        stored_rows(tmp_path / "out"),
    )
    assert len(manifest_of(tmp_path / "out")["shards"]) > 1
    assert list(rows) == [f"long.{suffix}#w{number}" for number in range(39)]
    for row, start in zip(rows.values(), [*range(0, 380, 10), 373], strict=True):
        expected = augkit.log_mel(whole[:, start * 1000 :][:, :10_000], **options)
        assert row["start"] == start
        np.testing.assert_allclose(row["features"], expected, atol=1e-3)


def test_a_selection_on_one_channel_does_not_label_another(tmp_path):
    write_clip(tmp_path / "in/rec.wav", 2, channels=2)
    table = "Selection\tChannel\tBegin Time (s)\tEnd Time (s)\tSpecies\n1\t1\t0\t1\tjay\n2\t2\t1\t2\twren"
    write_text(tmp_path / "in/rec.txt", table)
    with pytest.raises(augkit.UsageError, match="marks labels on different channels"):
        augkit.extract(tmp_path / "in", tmp_path / "out", channels="split", dry_run=True)
    augkit.extract(tmp_path / "in", tmp_path / "out", workers=1)
    assert augkit.open_dataset(tmp_path / "out").column("Channel").tolist() == ["1", "2"]
