"""The examples that end in a prediction. They share this process, to import torch once."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from examples import make_sounds

EXAMPLES = Path(make_sounds.__file__).parent


@pytest.mark.parametrize("example", ["small_cnn", "whisper_probe"])
def test_an_example_classifies_a_new_file_of_the_rarest_class(example, tmp_path, monkeypatch, capsys):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    make_sounds.main(Path("sounds"))
    rng = np.random.default_rng(99)
    bell = 0.1 * make_sounds.bell(rng) + rng.normal(0, 0.002, len(make_sounds.TIME))
    soundfile.write("new.wav", soxr.resample(np.column_stack([bell, bell]), make_sounds.RATE, 44100), 44100)
    monkeypatch.setattr(sys, "argv", [example, "sounds", "new.wav"])
    runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")
    assert re.search(r"accuracy: (1.00|0.[89]\d)\nnew.wav: bell", capsys.readouterr().out)
