"""Runs the examples, and the code in the manual."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import augkit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN = ("python", "sh")
#: `py` and `console` mark code that needs a download, a cluster, another framework or a long time.
ONLY_SHOWN = ("py", "console", "text", "toml", "json")
MAY_RUN_NOTHING = {"architecture", "benchmarks", "clusters", "install", "public-sets", "results"}
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def execute(command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    execute([sys.executable, ROOT / "examples" / "make_sounds.py", "sounds"], folder)
    augkit.balance(folder / "sounds", folder / "augkit-out", target=40, val_fraction=0.2)
    return folder


@pytest.fixture
def scratch(prepared, tmp_path):
    """A folder with `sounds/`, and `augkit-out/` made from it."""
    return shutil.copytree(prepared, tmp_path / "scratch")


def blocks_to_run(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token for token in tokens if token.type == "fence" and token.info in RUN]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_of_a_page_escapes_being_run(page):
    fences = re.findall(r"^[ >]*(?:```|~~~)(.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    assert set(fences) <= {"", *RUN, *ONLY_SHOWN}
    assert len(blocks_to_run(page)) == sum(map(fences.count, RUN))
    assert blocks_to_run(page) or page.stem in MAY_RUN_NOTHING


@pytest.mark.parametrize("page", list(filter(blocks_to_run, PAGES)), ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, scratch):
    """The blocks run in the page's order, as one program."""
    program = [
        block.content
        if block.info == "python"
        else f"subprocess.run(['bash', '-eo', 'pipefail', '-c', {block.content!r}], check=True)"
        for block in blocks_to_run(page)
    ]
    printed = execute(
        [sys.executable, "-c", "\n".join(["import subprocess", *program, "print('the end')"])], scratch
    )
    assert printed.endswith("the end\n")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))
    targets = [(page.parent / (name or page.name), anchor) for name, anchor in links]
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in targets
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("numpy_pipeline", r"-> \[32 32 32 32\]"),
        ("own_method", r"16 rows: overdrive\+tilt:max_db=3"),
        ("read_with_h5py", r"bell +new +36\n(.*\n)*scaled values run from 0.00 to 1.00"),
        ("train_pytorch", r"accuracy: (1.00|0.[89])"),
        ("train_sklearn", r"accuracy: (1.00|0.[89])"),
    ],
)
def test_examples(example, expected, scratch):
    assert re.search(expected, execute([sys.executable, ROOT / "examples" / f"{example}.py"], scratch))


def test_the_examples_in_docstrings():
    homes = {
        import_module(getattr(augkit, name).__module__) for name in augkit.__all__ if name != "__version__"
    }
    results = [doctest.testmod(module, extraglobs={"augkit": augkit}) for module in homes]
    assert sum(result.attempted for result in results) > 5
    assert not any(result.failed for result in results)
