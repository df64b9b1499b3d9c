import shutil

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import augkit
from augkit.cli.main import main
from tests.report.sounds import AWKWARD_NAMES, write_sound


@pytest.fixture
def run():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def troubled(tmp_path_factory):
    """A set with awkward names, a leak, a damaged file and a silent one; moved, and with its audio gone."""
    root = tmp_path_factory.mktemp("troubled")
    source = root / "it's; $(source)"
    for label, (name, clips) in enumerate(zip(AWKWARD_NAMES, (6, 3, 2, 1), strict=True)):
        for clip in range(clips):
            write_sound(source / "train" / name / f"{name}{clip}.wav", 300 * (label + 1), 1 / (label + 1))
        if label < 3:
            write_sound(source / "test" / name / "held.wav", 300 * (label + 1), 1 / (label + 1))
    first = AWKWARD_NAMES[0]
    shutil.copy(source / "train" / first / f"{first}0.wav", source / "test" / first / "twin.wav")
    (source / "train" / first / "<b>broken.wav").write_text("not audio")
    soundfile.write(source / "train" / first / "quiet.wav", np.zeros(16000), 16000)
    methods = ["gain:min_gain_db=6,max_gain_db=6", "mix-shuffle"]
    augkit.balance(source, root / "set", target=30, method=methods, skip_bad=True, dtype="float16", workers=1)
    shutil.rmtree(source)
    return (root / "set").rename(root / "moved <i>")


@pytest.fixture(scope="session")
def troubled_page(troubled):
    return augkit.write_report(troubled)


@pytest.fixture(scope="session")
def many_classes(tmp_path_factory):
    """200 classes in three folds."""
    root = tmp_path_factory.mktemp("many")
    for label in range(200):
        for clip in range(3 + (label < 20) * 3):
            write_sound(root / "sounds" / f"species {label}" / f"{clip}.wav", 200 + 20 * label, 0.05)
    augkit.balance(root / "sounds", root / "set", target=5, folds=3, method="rayleigh", workers=1)
    return root / "set"
