import os
import subprocess
import sys

import numpy as np
import soundfile

from augkit.audio.resample import resample

OUTER = """
import sys
from augkit.kernels.jit import kernel
from inner import offset

@kernel
def shifted(x):
    return x + offset()

def report(x):
    print(shifted(x), sum(shifted.stats.cache_hits.values()), "scipy.linalg" in sys.modules)
"""
INNER = "from augkit.kernels.jit import helper\n\n@helper\ndef offset():\n    return {}\n"


def start(folder, code, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment = inherited | {"PYTHONDONTWRITEBYTECODE": "1"} | environment
    return subprocess.Popen([sys.executable, "-c", code], cwd=folder, env=environment, stdout=subprocess.PIPE)


def printed(process):
    output, _ = process.communicate()
    assert process.returncode == 0
    return output.decode().split()


def write_kernels(folder, offset=1):
    (folder / "outer.py").write_text(OUTER)
    (folder / "inner.py").write_text(INNER.format(offset))


def test_the_cache_loads_quickly_and_notices_edits_damage_and_bounds_checking(tmp_path):
    def run(**environment):
        return printed(start(tmp_path, "import outer; outer.report(1)", **environment))

    write_kernels(tmp_path)
    assert run()[:2] == ["2", "0"]
    assert run() == ["2", "1", "False"]
    write_kernels(tmp_path, offset=5)
    assert run()[:2] == ["6", "0"]
    (file,) = tmp_path.glob("__pycache__/*.nbc")
    file.write_bytes(file.read_bytes()[:-100])
    assert run()[:2] == ["6", "0"]
    assert run(NUMBA_BOUNDSCHECK="1")[:2] == ["6", "0"]


def test_eight_cold_starts_with_different_types_leave_a_sound_cache(tmp_path):
    write_kernels(tmp_path)
    values = ["1", "1.5", "2j", "True"]
    for process in [start(tmp_path, f"import outer; outer.report({value})") for value in values * 2]:
        printed(process)
    words = printed(start(tmp_path, f"import outer; [outer.report(x) for x in ({', '.join(values)})]"))
    assert words[::3] == ["2", "2.5", "(1+2j)", "2"]
    assert words[-2] == "4"


def test_kernels_run_where_no_folder_is_writable(tmp_path):
    write_kernels(tmp_path)
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # A file in the folder's place stops even root.
    process = start(tmp_path, "import outer; outer.report(1)", HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert printed(process)[:2] == ["2", "0"]


def test_narrow_vectors_give_the_same_features(tmp_path):
    from augkit import log_mel

    y = np.random.default_rng(0).standard_normal(9000)
    np.save(tmp_path / "y.npy", y)
    code = (
        "import augkit, numpy as np; y = np.load('y.npy');"
        "np.save('x.npy', [augkit.log_mel(y, sample_rate=16000, n_fft=n) for n in (480, 1024)])"
    )
    printed(start(tmp_path, code, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)))
    expected = [log_mel(y, sample_rate=16000, n_fft=n) for n in (480, 1024)]
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), expected, atol=1e-4)


def test_narrow_vectors_give_the_same_samples(tmp_path):
    """Without AVX-512, as on ARM, a vector has 8 lanes."""
    frames = np.random.default_rng(0).uniform(-1, 1, (60_001, 2))
    soundfile.write(tmp_path / "a.wav", frames, 44100, "PCM_24")
    code = (
        "import augkit, numpy as np;"
        "np.save('y.npy', augkit.load_audio('a.wav', sample_rate=16000, channels='mean')[0])"
    )
    printed(start(tmp_path, code, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)))
    expected = resample(frames.mean(axis=1), 44100, 16000)
    np.testing.assert_allclose(np.load(tmp_path / "y.npy")[0], expected, atol=1e-6)
