import json
import os
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from augkit import balance
from augkit.cli import progress
from augkit.cli.main import main
from tests.miniatures import write_text
from tests.sets import assert_same_rows, class_counts, class_folders, manifest_of


@pytest.fixture
def augkit(tmp_path, monkeypatch):
    """Runs the command in a folder of class folders."""
    monkeypatch.chdir(class_folders(tmp_path, dog=5, rain=2))

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def test_results_go_to_stdout_and_the_rest_to_stderr(augkit):
    result = augkit("balance", "--target", 8, "--json")
    assert json.loads(result.stdout)["counts"]["train"]["classes"]["new"] == [3, 6]
    assert "Source: class folders" in result.stderr
    assert class_counts("augkit-out") == {"dog": 8, "rain": 8}
    table = augkit("balance", "--target", 8).stdout
    assert "rain 2 6 8 2 3.0 (most 3)" in " ".join(table.split())
    assert table in augkit("inspect").stdout.replace("augkit-out", table.split()[-1], 1)


def test_inspect_shows_a_rows_ancestry(augkit):
    augkit("balance", "--target", 8, "-m", "gain+mix-shuffle")
    row = json.loads(augkit("inspect", "augkit-out", "--row", "new:train:rain:1", "--json").stdout)
    assert {parent["id"] for parent in row["parents"]} == {"rain/0.wav", "rain/1.wav"}
    assert [list(step["drawn"]) for step in row["steps"]] == [["gain_db"], ["pieces"]]
    assert "- id: rain/0.wav" in augkit("inspect", "--row", "new:train:rain:1").stdout
    assert "rain/1.wav" in augkit("inspect", "--row", "rain/1", status=2).stderr


def test_inspect_shows_a_start_in_full(augkit, tmp_path):
    table = write_text(tmp_path / "labels.csv", "path,label,start,end\ndog/0.wav,dog,0.012375,0.1\n")
    augkit("extract", table)
    assert "start: 0.012375\n" in augkit("inspect", "--row", "dog/0.wav#t=0.012375,0.1").stdout


def test_the_recorded_command_rebuilds_the_set(augkit):
    augkit("expand", "--copies", 2, "-m", "room", "--folds", 2, "--channels", 0, "--skip-bad", "--seed", 3)
    augkit(*manifest_of("augkit-out")["command"][1:], "-o", "again")
    assert_same_rows("augkit-out", "again")


def test_a_config_file_sets_any_option_and_the_command_line_wins(augkit, tmp_path):
    text = '\ufeffTarget = 6\r\nmethod = ["copy", "room"]\r\nout = "a"\r\nskip_bad = true\r\n'
    text += "[balance]\r\nn-mels = 20\r\n[features]\r\nn_mels = 30\r\n[expand]\r\ncopies = 1\r\n"
    augkit("balance", "--config", write_text(tmp_path / "job.toml", text), "--target", 9)
    augkit("balance", "--target", 9, "-m", "copy", "-m", "room", "--n_mels", 20, "-o", "b")
    assert_same_rows("a", "b")
    for text, message in (
        ("targte = 5", "Did you mean 'target'"),
        ("target: 5", "line 1"),
        ("target = 1.5", "1.5"),
        ("[expnad]\nseed = 3", "write [expand]"),
        ("[[method]]\nname = 'room'", "method is a table"),
    ):
        assert (
            message in augkit("balance", "--config", write_text(tmp_path / "bad.toml", text), status=2).stderr
        )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["balanse"], 2, "Did you mean 'balance'"),
        (["balance", "--taget", 5], 2, "Did you mean '--target'?"),
        (["balance", "--output", "set"], 2, "Did you mean '--out'?"),
        (["balance", ".", "set"], 2, "output with -o"),
        (["balance", "--target", "many"], 2, "max, median"),
        (["balance", "--method", "raleigh"], 2, "Did you mean 'rayleigh'"),
        (["balance", "--cap", 3], 2, "--target 3"),
        (["balance", "--n-fft", 10**6], 2, "at most 65,536"),
        (["balance", "--duration", 10**5], 2, "at most 3,600"),
        (["balance", "--duration", 3600, "--hop-length", 1], 2, "limit"),
        (["balance", "--channels", "left"], 2, "keep, mean, split"),
        (["balance", "--channels", 1], 1, "has 1 channel"),
        (["balance", "--method", "rotate"], 2, "rotate"),
        (["balance", "nowhere"], 2, "nowhere"),
        (["expand"], 2, "--copies"),
        (["verify", "nowhere"], 2, "not a set"),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(augkit, tmp_path, arguments, status, message):
    assert message in augkit(*arguments, status=status).stderr
    assert not (tmp_path / "augkit-out").exists()


def test_a_narrow_or_full_stdout_gives_no_traceback(augkit, tmp_path):
    (tmp_path / "dog").rename(tmp_path / "犬")
    augkit("extract")
    command = [sys.executable, "-m", "augkit", "inspect"]
    narrow = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u72ac" in narrow.stdout
    with open("/dev/full", "w") as full:
        failed = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert failed.stderr.startswith("Error: [Errno 28]") and failed.returncode == 1


def test_a_bar_shows_only_while_work_remains(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", -1)
    with progress.ProgressBars() as bars:
        bars("Over", 5, 5)
        bars("Going", 1, 5)
    shown = capsys.readouterr().err
    assert "Going" in shown and "Over" not in shown


def test_methods_lists_options_with_their_defaults(augkit):
    listing = augkit("methods").stdout
    assert all(text in listing for text in ("rayleigh:", "sigma=1", "truncate|clip", "folder=...", "room:"))


def test_every_command_has_an_example():
    def commands(group):
        for name in group.list_commands(click.Context(group)):
            command = group.get_command(click.Context(group), name)
            yield from commands(command) if isinstance(command, click.Group) else [command]

    assert [command.name for command in commands(main) if "Example" not in command.help] == []


def test_help_imports_nothing_heavy():
    code = "import sys; from augkit.cli.main import main; main(['--help'], standalone_mode=False)"
    code += "; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)


def test_a_job_with_cached_kernels_does_not_load_the_compiler(tmp_path):
    """A kernel that calls an array's `max` or `any` makes numba import SciPy, a quarter of a small job."""
    source = class_folders(tmp_path / "in", a=4, b=3)
    options = {"target": 6, "val_fraction": 0.3, "workers": 1, "method": ["auto", "mix-shuffle"]}
    balance(source, tmp_path / "first", **options)
    code = f"import sys, augkit; augkit.balance({str(source)!r}, {str(tmp_path / 'second')!r}, **{options})"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'scipy.linalg' not in sys.modules"], check=True)
