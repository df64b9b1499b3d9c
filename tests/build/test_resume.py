import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

import augkit
from tests.miniatures import write_clip
from tests.sets import COMMAND, assert_same_rows, class_folders, manifest_of, run, snapshot

SLOW = "--target", 400, "--method", "speed+rayleigh", "--workers", 2


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    run("balance", class_folders(folder / "in", seconds=4, a=30, b=10), "-o", folder / "out", *SLOW)
    return folder / "in", folder / "out"


def start(source, out, *arguments):
    """A run in a session of its own, once it has made some new rows but not all."""
    command = [*COMMAND, *map(str, ("balance", source, "-o", out, *arguments))]
    before = set(out.rglob("new-*.h5"))
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # The tests may run with it ignored.
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=heed_ctrl_c
    )
    while len(set(out.rglob("new-*.h5")) - before) < 2:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    return process


def workers_of(process):
    return list(map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()))


@pytest.mark.skipif(sys.platform != "linux", reason="finds workers through /proc")
@pytest.mark.parametrize(
    ("stop", "status"),
    [
        (lambda process: os.killpg(process.pid, signal.SIGINT), 130),
        (lambda process: process.kill(), -signal.SIGKILL),
        (lambda process: os.kill(workers_of(process)[0], signal.SIGKILL), 1),
    ],
    ids=["ctrl-c", "parent killed", "worker killed"],
)
def test_the_same_command_finishes_only_what_is_missing(stop, status, undisturbed, tmp_path):
    source, expected = undisturbed
    process = start(source, tmp_path, *SLOW)
    stop(process)
    # The pipe closes only when every worker has gone too.
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert "unfinished" in run("inspect", tmp_path, status=1).stderr
    assert (
        "--seed was 0 and is now 1"
        in run("balance", source, "-o", tmp_path, *SLOW, "--seed", 1, status=2).stderr
    )
    kept = {file: stamp for file, stamp in snapshot(tmp_path).items() if file.match("originals-*.h5")}
    run("balance", source, "-o", tmp_path, *SLOW, "--workers", 3)
    assert kept and kept.items() <= snapshot(tmp_path).items()
    assert manifest_of(tmp_path)["shards"] == manifest_of(expected)["shards"]
    assert not list(tmp_path.rglob("*.part"))


def test_a_full_disk_exits_with_its_cause_and_resumes(tmp_path):
    source = class_folders(tmp_path / "in", seconds=4, a=3, b=1)
    arguments = "balance", source, "--target", 100, "-o"
    run(*arguments, tmp_path / "expected")
    done = run(
        *arguments,
        tmp_path / "out",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2),
    )
    assert "File too large" in done.stderr and "same command" in done.stderr
    assert [file.name for file in (tmp_path / "out").rglob("*.h5*")] == ["originals-00000.h5"]
    run(*arguments, tmp_path / "out")
    assert_same_rows(tmp_path / "expected", tmp_path / "out")


def test_a_second_run_is_turned_away_and_the_old_set_stays_whole_until_the_new_one_is(undisturbed, tmp_path):
    source, expected = undisturbed
    augkit.balance(source, tmp_path, target=31)
    process = start(source, tmp_path, *SLOW, "--overwrite")
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        assert "another run" in run("balance", source, "-o", tmp_path, "--overwrite", status=1).stderr
        assert augkit.verify(tmp_path).rows == 62
    finally:
        os.killpg(process.pid, signal.SIGCONT)
    process.communicate(timeout=120)
    assert manifest_of(tmp_path)["shards"] == manifest_of(expected)["shards"]
    assert len(list(tmp_path.glob("shards-*"))) == 1


def test_a_finished_set_is_left_alone_and_differences_are_named(tmp_path):
    source, out = class_folders(tmp_path / "in", a=3, b=2), tmp_path / "out"
    augkit.balance(source, out, target=5)
    before = snapshot(out)
    assert augkit.balance(source, out, target=5, workers=1).state == "unchanged"
    with pytest.raises(augkit.UsageError, match="--target was 5 and is now 6; --n-mels was 40 and is now 20"):
        augkit.balance(source, out, target=6, n_mels=20)
    write_clip(source / "a" / "1.wav", hz=2000)
    (source / "b" / "0.wav").rename(source / "b" / "9.wav")
    with pytest.raises(
        augkit.UsageError, match=r"new files: b/9\.wav; files gone: b/0\.wav; changed files: a/1\.wav"
    ):
        augkit.balance(source, out, target=5)
    assert snapshot(out) == before


def test_lost_and_changed_shards_are_mended(tmp_path):
    source, out = class_folders(tmp_path / "in", a=3, b=2), tmp_path / "out"
    augkit.balance(source, out, target=5)
    real, new = (out / name for name in manifest_of(out)["splits"]["train"])
    whole = new.read_bytes()
    real.unlink()
    augkit.balance(source, out, target=5)
    assert augkit.verify(out)
    new.write_bytes(whole[:5000] + b"\xff" + whole[5001:])
    augkit.balance(source, out, target=5, overwrite=True)
    assert new.read_bytes() == whole


def test_files_that_augkit_did_not_write_are_never_touched(tmp_path):
    source, out = class_folders(tmp_path / "in", a=2), tmp_path / "out"
    augkit.balance(source, out, target=3)
    theirs = [out / "notes.h5", next(out.glob("shards-*")) / "mine.h5"]
    for file in theirs:
        file.write_text("mine")
    augkit.balance(source, out, target=4, overwrite=True)
    assert all(file.read_text() == "mine" for file in theirs)
    (out / "manifest.json").write_text('{"name": "a web app"}')
    for place in (out, source, source / "a", theirs[0]):
        with pytest.raises(augkit.UsageError, match="-o"):
            augkit.balance(source, place, target=3, overwrite=True)
    assert "web app" in (out / "manifest.json").read_text()


def test_runs_where_no_cache_can_be_written(tmp_path):
    # A file in the place of each cache folder stops root too, which permissions would not.
    package = shutil.copytree(
        Path(augkit.__file__).parent,
        tmp_path / "site" / "augkit",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (package / "kernels" / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {
        name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    }
    source = class_folders(tmp_path / "in", a=2)
    environment["HOME"] = str(tmp_path / "home")
    run("extract", source, "-o", tmp_path / "out", "--workers", 1, cwd=package.parent, env=environment)
    assert augkit.verify(tmp_path / "out").rows == 2
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.skipif(sys.platform != "linux", reason="finds workers through /proc")
def test_runs_stopped_at_random_moments_resume_to_the_same_bytes():
    subprocess.run(
        [sys.executable, Path(__file__).parents[2] / "benchmarks" / "kills.py", "--runs", "4"],
        check=True,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_IGN),  # As under `make test &`.
    )


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_mount_without_locks(code, tmp_path, monkeypatch):
    def refuse(descriptor, operation):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", refuse)
    source = class_folders(tmp_path / "in", a=2)
    assert [augkit.balance(source, tmp_path / "out", target=4).state for _ in range(2)] == [
        "written",
        "unchanged",
    ]
    assert len(augkit.open_dataset(tmp_path / "out")) == 4
