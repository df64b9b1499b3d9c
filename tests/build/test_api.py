"""The jobs' keywords are spelt out. After changing an option, run `python -m tests.build.test_api`."""

import ast
import inspect
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import augkit
from augkit.build import api
from augkit.cli.main import main

STUB = Path(api.__file__).with_suffix(".pyi")
JOBS = "balance", "expand", "extract"


def stub():
    """api.py's own lines of each signature, with the options in place of `**options`."""
    source = ast.parse(Path(api.__file__).read_text())
    lines = [
        "# For editors. Written by `python -m tests.build.test_api` from the options' declarations.",
        "from typing import Any\n",
        "from augkit.build.executors.executor import Progress",
        "from augkit.build.request import Location",
        "from augkit.build.settings import DEFAULT_OUT",
        "from augkit.build.summary import Summary",
    ]
    for function in (node for node in source.body if getattr(node, "name", "") in JOBS):
        named = ast.unparse(function.args).removesuffix(", **options: Any")
        parameters = inspect.signature(getattr(augkit, function.name)).parameters.values()
        options = [str(own) for own in parameters if f" {own.name}:" not in f" {named}"]
        lines.append(f"def {function.name}({named}, {', '.join(options)}) -> Summary:")
        lines.append(f'    """{ast.get_docstring(function)}"""')
    return "\n".join(lines)


def test_the_stub_has_every_option():
    assert ast.dump(ast.parse(STUB.read_text())) == ast.dump(ast.parse(stub())), __doc__


@pytest.mark.parametrize("job", JOBS)
def test_every_flag_is_a_keyword_that_help_explains(job):
    words = CliRunner().invoke(main, [job, "--help"]).output.split("Options:")[1].split()
    flags = {word[2:].replace("-", "_") for word in words if word.startswith("--") and word[-1].isalpha()}
    function = getattr(augkit, job)
    for name in flags - {"help", "json", "config"}:
        assert name in inspect.signature(function).parameters and f"\n    {name}" in function.__doc__


if __name__ == "__main__":
    STUB.write_text(stub())
    subprocess.run(["ruff", "format", STUB], check=True)
