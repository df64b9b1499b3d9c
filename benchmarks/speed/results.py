"""The sections that exist, and results.json, which keeps the latest rows of each."""

import ast
import json
from dataclasses import asdict
from pathlib import Path

from benchmarks.speed.table import Row

SECTIONS = Path(__file__).with_name("sections")
RESULTS = Path(__file__).with_name("results.json")
#: These come first, because most users meet them first. The rest follow by name.
LEADING = ["jobs", "audio_out", "loader", "presets", "log_mel", "waveform_methods", "methods", "reader"]
LEADING += ["start_up", "workers", "update", "scale"]


def section_names():
    names = sorted(path.stem for path in SECTIONS.glob("[!_]*.py"))
    return [name for name in LEADING if name in names] + [name for name in names if name not in LEADING]


def description(name):
    """A section's heading and method. They are read without an import, which could take seconds."""
    heading, _, method = ast.get_docstring(ast.parse((SECTIONS / f"{name}.py").read_bytes())).partition("\n")
    return heading.rstrip("."), method.strip()


def load():
    """The rows of each section that has been run."""
    stored = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {}
    return {name: [Row(**row) for row in stored[name]] for name in section_names() if name in stored}


def save(name, rows):
    stored = {section: list(map(asdict, own)) for section, own in (load() | {name: rows}).items()}
    RESULTS.write_text(json.dumps(stored, indent=1, default=float) + "\n")
