"""`augkit inspect`."""

import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from augkit.build.settings import DEFAULT_OUT
from augkit.cli.options import json_option


@click.command()
@click.argument("out", default=DEFAULT_OUT)
@click.option("--row", metavar="ID", help="Show this row's parents and drawn values.")
@json_option
def inspect(out: str, row: str | None, as_json: bool) -> None:
    """Show a set's counts and settings, or one row's ancestry.

    A real row's id is its audio path within the source. A new row's is new:SPLIT:CLASS:N, where SPLIT is
    train or, with folds, fold1/train and so on.

    \b
    Examples:
      augkit inspect augkit-out
      augkit inspect augkit-out --row new:train:dog:0
    """
    from augkit.build.summary import Summary
    from augkit.store.ancestry import ancestry
    from augkit.store.manifest import read_manifest

    if row is not None:
        found = ancestry(out, row)
        click.echo(json.dumps(found) if as_json else "\n".join(_outline(found)))
        return
    manifest = read_manifest(out)
    summary = Summary.of(manifest, Path(out), "unchanged")
    if as_json:
        click.echo(
            json.dumps(
                summary.to_dict() | {key: manifest[key] for key in ("settings", "versions", "statistics")}
            )
        )
        return
    click.echo(f"{summary}\n")
    title = "Updated, keeping its earlier splits, by" if "updated_from" in manifest else "Made by"
    click.echo(f"{title}: {shlex.join(manifest['command'])}\nSource: {manifest['source']['layout']}")
    stored = manifest["settings"]
    groups = stored["growth"], stored["splits"], stored["features"], stored["rows"]
    for title, values in zip(("New rows", "Splits", "Features", "Rows"), groups, strict=True):
        chosen = [f"{name}={value}" for name, value in values.items() if value is not None]
        click.echo(f"{title}: {', '.join(chosen) or 'none'}")
    for notice in manifest["notices"]:
        click.echo(f"Notice: {notice}")


def _outline(entries: Mapping[str, Any]) -> Iterator[str]:
    for name, value in entries.items():
        if value in ([], {}):
            continue
        nested = [value] if isinstance(value, dict) else value
        if isinstance(nested, list) and isinstance(nested[0], dict):
            yield f"{name}:"
            for entry in nested:
                for number, line in enumerate(_outline(entry)):
                    yield ("  - " if number == 0 and nested is value else "    ") + line
        else:
            yield f"{name}: {_short(value)}"


def _short(value: Any, digits: int = 7) -> str:
    """Long lists of draws get few digits; a lone number, such as a start in seconds, must stay usable."""
    if isinstance(value, list):
        return f"[{', '.join(_short(item, 4) for item in value)}]"
    return f"{value:.{digits}g}" if isinstance(value, float) and abs(value) < 1000 else str(value)
