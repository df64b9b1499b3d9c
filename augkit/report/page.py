"""The report: one HTML page that needs no other file, no script and no network."""

import base64
import io
import os
import re
import shlex
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import numpy as np
import soundfile

from augkit.errors import counted, size_text
from augkit.options import spell_value
from augkit.planning.rows import role_of, sibling
from augkit.report.counts import MOST_NAMED, class_counts, draw_counts, held_out_splits
from augkit.report.examples import example_panels
from augkit.report.figures import NEW_COLOUR, REAL_COLOUR, Plot, png_of
from augkit.report.files import require_ours, write_files
from augkit.report.findings import find, silent_rows
from augkit.report.leakage import leakage_of
from augkit.report.sample import Sample
from augkit.report.spectra import Spectra, draw_spectra, measure_spectra
from augkit.report.spectrograms import draw_panels
from augkit.store.manifest import Manifest
from augkit.store.output import MARK, REPORT
from augkit.store.steps import known_method
from augkit.store.table import ORIGINAL

#: Bounds on the page's size: classes in one table, lines in all tables, and names in a list.
_CLASSES, _LINES, _NAMES = 1000, 12_000, 200
#: Twice a screen's nominal resolution, so that pictures stay sharp on a phone.
_DPI = 192
#: How much of a clip can be listened to, and the highest sample rate that browsers play.
_AUDIO_SECONDS, _PLAYABLE_RATE = 10, 192_000


def write_report(
    path: str | os.PathLike, out: str | os.PathLike | None = None, *, split: str | None = None
) -> Path:
    """Write the page of `augkit report`, and return its path.

    Parameters
    ----------
    path
        The set's folder. Its audio is not needed.
    out
        The HTML file, by default report.html in the set. Only an earlier report is ever replaced.
    split
        Where the pictures come from; by default the first training split. Counts cover every split.
    """
    sample = Sample(path, split)
    page = sample.folder if out is None else Path(os.path.abspath(os.path.expanduser(out)))
    page = page / REPORT if os.path.isdir(page) else page
    require_ours(page)
    for shard in sample.store.shards:
        shard.check_size()
    with matplotlib.style.context("default"):
        html = _template().render(_contents(sample))
    write_files({page: html.encode(errors="backslashreplace")})
    return page


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("augkit", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        n="{:,}".format, counted=counted, size=size_text, spell=spell_value, role=role_of
    )
    environment.filters["around_options"] = re.compile(r"(?<!\S)(--[a-z][a-z-]*)").split
    return environment.get_template("page.html")


def _contents(sample: Sample) -> dict[str, Any]:
    manifest = sample.manifest
    spectra = [measure_spectra(sample, method) for method in sample.families]
    silent, lines = silent_rows(manifest), class_counts(manifest, sample.split)
    silent_ids = sample.silent_ids(min(silent, _NAMES))
    leakage = leakage_of(sample)
    return {
        "mark": MARK,
        "colours": {"real": REAL_COLOUR, "new": NEW_COLOUR},
        "name": sample.folder.name,
        "manifest": manifest,
        "split": sample.split,
        "new_rows": sum(counts["new"] for counts in manifest["counts"].values()),
        "findings": find(manifest, spectra, silent_ids, leakage.gaps),
        "profile": _image(draw_counts(lines, 7.5)) if len(lines) > MOST_NAMED else None,
        **_tables(manifest),
        "methods": [_method(sample, name, own) for name, own in zip(sample.families, spectra, strict=True)],
        "silent": silent,
        "silent_ids": silent_ids,
        "audio_seconds": _AUDIO_SECONDS,
        "most_names": _NAMES,
        "leakage": leakage,
        "command": shlex.join(manifest["command"]),
        "in_python": [
            step["name"] for steps in manifest["methods"].values() for step in steps if not _summary(step)
        ],
    }


def _tables(manifest: Manifest) -> dict[str, Any]:
    """One table of classes for each training split with its held-out splits, and for each other split."""
    counts, width = manifest["counts"], len(manifest["classes"])
    splits = [name for name in counts if role_of(name) == "train" or sibling(name, "train") not in counts]
    shown = splits[: _LINES // min(width, _CLASSES)] if width else []
    tables = []
    for split in shown:
        lines = class_counts(manifest, split)
        tables.append(
            {
                "split": split,
                "held_out": held_out_splits(manifest, split),
                "largest": max(1, *(line.real + line.new for line in lines)),
                "padded": any(line.padding >= 0.005 for line in lines),
                "lines": lines if width <= _CLASSES else lines[: _CLASSES // 2] + lines[-_CLASSES // 2 :],
            }
        )
    return {"tables": tables, "tables_left_out": len(splits) - len(shown) if width else 0}


def _method(sample: Sample, name: str, spectra: Spectra) -> dict[str, Any]:
    manifest = sample.manifest
    examples = 6 if name == ORIGINAL else max(1, min(3, 9 // len(sample.families)))
    shards = [manifest["shards"][shard] for shard in manifest["splits"][sample.split]]
    return {
        "name": spectra.method,
        "rows": sum(shard["rows"] for shard in shards if shard["method"] == name),
        "steps": [step | {"summary": _summary(step)} for step in manifest["methods"].get(name, ())],
        "examples": [
            [
                (
                    panel.title,
                    panel.detail,
                    _image(draw_panels([[panel]], sample.layout, titles=False)),
                    _audio(panel.samples, sample.features.sample_rate),
                )
                for panel in row
            ]
            for row in example_panels(sample, name, examples, "Child")
        ],
        "spectra": spectra,
        "spectra_image": _image(draw_spectra([spectra], sample.layout, titles=False)),
    }


def _summary(step: dict[str, Any]) -> str | None:
    """What a method does, or None for one that only the program that made the set knows."""
    method = known_method(step)
    return (method.__doc__ or method.name).splitlines()[0] if method else None


def _audio(samples: np.ndarray | None, sample_rate: int) -> str | None:
    """The start of one channel as FLAC, turned down only if it would clip."""
    if samples is None or sample_rate > _PLAYABLE_RATE:
        return None
    samples, flac = samples[: _AUDIO_SECONDS * sample_rate], io.BytesIO()
    soundfile.write(flac, samples / max(np.abs(samples).max(), 1), sample_rate, "PCM_16", format="FLAC")
    return "data:audio/flac;base64," + base64.b64encode(flac.getvalue()).decode()


def _image(figure: Plot) -> dict[str, Any]:
    width, height = (figure.get_size_inches() * _DPI / 2).round().astype(int)
    source = "data:image/png;base64," + base64.b64encode(png_of(figure, _DPI)).decode()
    return {"source": source, "width": width, "height": height}
