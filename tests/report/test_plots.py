import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import augkit
from augkit.report.figures import verbatim
from tests.report.sounds import write_sound


def images_of(figure):
    return [image for axes in figure.axes for image in axes.images]


def test_examples_are_stored_rows_beside_their_parents_on_one_scale(troubled):
    figure = augkit.plot_examples(troubled, "gain:min_gain_db=6,max_gain_db=6", examples=1)
    parent, child, change = images_of(figure)
    assert parent.get_clim() == child.get_clim()
    train = augkit.open_dataset(troubled)
    row = next(row for row in range(len(train)) if np.array_equal(train[row][0][0], child.get_array()))
    parent_row = train.ids.tolist().index(train.column("parents")[row, 0])
    np.testing.assert_array_equal(parent.get_array(), train[parent_row][0][0])
    assert np.ma.median(change.get_array()[:, :10]) == pytest.approx(6, abs=0.05)


def test_spectra_are_percentiles_without_padding(tmp_path):
    for clip, seconds in enumerate((1, 0.2, 0.5)):
        write_sound(tmp_path / "sounds" / "tone" / f"{clip}.wav", 500 * (clip + 1), seconds)
    augkit.expand(tmp_path / "sounds", tmp_path / "set", copies=2, method="rayleigh", workers=1)
    train = augkit.open_dataset(tmp_path / "set")
    lines = augkit.plot_spectra(tmp_path / "set").axes[0].lines
    for method, drawn in (("original", lines[:5]), ("rayleigh", lines[5:])):
        rows = np.flatnonzero(train.column("method") == method)
        frames = np.hstack([train[row][0][0, :, : train.column("valid_frames")[row]] for row in rows])
        expected = np.percentile(np.tile(frames, 6 // len(rows)), [10, 25, 50, 75, 90], axis=1)
        np.testing.assert_allclose([line.get_ydata() for line in drawn], expected, atol=0.2)


def test_counts(troubled, many_classes):
    real, new = augkit.plot_counts(troubled).axes[0].containers
    assert [bar.get_width() for bar in real] == [7, 3, 2, 1]
    assert [bar.get_width() for bar in new] == [23, 27, 28, 29]
    real, total = (patch.get_data().values for patch in augkit.plot_counts(many_classes).axes[0].patches)
    labels = augkit.open_dataset(many_classes, "fold1/train").labels
    assert sorted(total) == sorted(np.bincount(labels))
    assert list(real) == sorted(real, reverse=True)


@pytest.mark.parametrize("features", [{}, {"features": "stft"}, {"n_mels": 128, "fmin": 1500, "fmax": 3000}])
def test_axes_are_in_hz_and_seconds(features):
    time = np.arange(32000) / 16000
    burst = np.sin(2 * np.pi * 2000 * time) * np.exp(-(((time - 1.5) / 0.05) ** 2))
    image = images_of(augkit.plot_preview(burst, "copy", **features))[0]
    values, (left, right, _, _) = image.get_array(), image.get_extent()
    band, frame = np.unravel_index(values.argmax(), values.shape)
    ticks = {label.get_text(): label.get_position()[1] for label in image.axes.get_yticklabels()}
    assert ticks["2k"] == pytest.approx(band, abs=0.75)
    assert left + (frame + 0.5) / values.shape[1] * (right - left) == pytest.approx(1.5, abs=0.001)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", ["plot_counts", "plot_examples", "plot_spectra"])
def test_awkward_names_draw_without_complaint(troubled, plot, caplog):
    figure = getattr(augkit, plot)(troubled)
    figure.savefig(io.BytesIO(), format="svg")
    assert Image.open(io.BytesIO(figure._repr_png_())).width > 500
    assert not caplog.records


def test_text_that_no_font_has_is_spelt_out():
    assert verbatim("müde $x$\n\ud800", 40)[0] == "müde $x$\\n\\ud800"
    assert verbatim("abcdefghij", 5)[0] == "ab…ij"


def test_wrong_calls(troubled):
    with pytest.raises(augkit.UsageError, match="Did you mean 'mix-shuffle'"):
        augkit.plot_examples(troubled, "mixshuffle")
    with pytest.raises(augkit.UsageError, match="examples is 0"):
        augkit.plot_examples(troubled, examples=0)


def test_pyplot_and_the_style_are_left_alone(troubled, tmp_path):
    program = """
import sys, matplotlib, augkit
matplotlib.rcParams["text.usetex"] = True
before = dict(dict.items(matplotlib.rcParams))
augkit.write_report(sys.argv[1], sys.argv[2], split="test")
augkit.plot_counts(sys.argv[1])
assert before == dict(dict.items(matplotlib.rcParams)) and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, troubled, tmp_path / "page.html"], check=True)


def test_the_manual_has_a_picture_of_every_method_and_can_redraw_them(tmp_path):
    kept = Path(__file__).parents[2] / "docs" / "images"
    subprocess.run([sys.executable, kept / "draw.py", tmp_path], check=True)
    drawn = {path.name for path in tmp_path.iterdir()}
    assert "overview.png" in drawn
    assert drawn <= {path.name for path in kept.iterdir()}
    assert all(path.stat().st_size < 60_000 for path in tmp_path.iterdir())
