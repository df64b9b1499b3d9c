"""`augkit methods`."""

import json
from dataclasses import MISSING
from typing import Any

import click

from augkit.cli.options import json_option
from augkit.options import options_of

_KEEPS = {"class": "class labels only", "events": "event times", "directions": "event times and directions"}


@click.command()
@click.argument("names", nargs=-1)
@json_option
def methods(names: tuple[str, ...], as_json: bool) -> None:
    """List the methods, with their options and defaults.

    \b
    Example:
      augkit methods rayleigh room
    """
    from augkit.augmentation.registry import method_class, method_names

    described = [_described(method_class(name)) for name in names or method_names()]
    if as_json:
        click.echo(json.dumps(described))
        return
    page = click.get_current_context().make_formatter()
    for method in described:
        with page.section(method["name"]):
            page.write_text(
                f"{method['summary']} On the {method['domain']}; keeps {_KEEPS[method['keeps']]}."
            )
            if method["options"]:
                page.write_dl([_row(name, **own) for name, own in method["options"].items()])
    page.write_paragraph()
    page.write_text(
        "The default, auto, chooses several of these and checks them on your data. Write a step as "
        "name:option=value,p=0.5, one after another as a+b, and one of several as a|b. "
        "mixup runs while loading: open_dataset(...).batches(128, mixup=0.2)."
    )
    click.echo(page.getvalue(), nl=False)


def _described(method: Any) -> dict[str, Any]:
    return {
        "name": method.name,
        "summary": (method.__doc__ or "\n").splitlines()[0],
        "domain": method.domain,
        "keeps": method.keeps,
        "options": {
            field.name: {
                "required": field.default is MISSING,
                "default": None if field.default is MISSING else field.default,
                "choices": field.metadata.get("choices", ()),
                "help": field.metadata["help"],
            }
            for field in options_of(method)
        },
    }


def _row(name: str, required: bool, default: Any, choices: tuple[str, ...], help: str) -> tuple[str, str]:
    from augkit.options import spell_value

    if required:
        name, help = f"{name}=...", f"{help} [required]"
    elif default is not None:
        name = f"{name}={spell_value(default)}"
    return name, f"{help} [{'|'.join(choices)}]" if choices else help
