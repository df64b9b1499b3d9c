"""The `augkit` command. Subcommands load on use, and import what is heavy only when they run."""

import atexit
import gc
import io
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from augkit.errors import AugkitError, UsageError, unknown_name
from augkit.version import __version__

#: Each command's module, in the order of the help.
_MODULES = {
    "balance": "jobs",
    "expand": "jobs",
    "extract": "jobs",
    "export": "export",
    "methods": "methods",
    "preview": "preview",
    "inspect": "inspect",
    "verify": "verify",
    "report": "report",
    "compare": "compare",
    "seld": "seld",
}


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo("Notice: " * (record.levelno >= logging.WARNING) + record.getMessage(), err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if ctx.resilient_parsing:
                return None
            raise click.UsageError(str(unknown_name("command", cmd_name, _MODULES)), ctx)
        return getattr(import_module(f"augkit.cli.{_MODULES[cmd_name]}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        log, handler = logging.getLogger("augkit"), _Notices()
        level = log.level
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except AugkitError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2 if isinstance(error, UsageError) else 1)
        except BrokenPipeError:
            raise  # As in `augkit methods | head`, which click ends quietly.
        except (OSError, MemoryError) as error:
            cause = error if isinstance(error, OSError) else "out of memory; try fewer --workers"
            click.echo(f"Error: {cause}", err=True)
            sys.exit(1)
        except KeyboardInterrupt:
            click.echo("\nInterrupted. The same command resumes a job where it stopped.", err=True)
            sys.exit(130)
        finally:
            log.removeHandler(handler)
            log.setLevel(level)


@click.group(
    cls=_Commands,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 110,
        # Python and config files spell --n-mels as n_mels.
        "token_normalize_func": lambda token: token.replace("_", "-"),
    },
)
@click.version_option(__version__, prog_name="augkit")
def main() -> None:
    """Turn labelled audio into balanced, leak-free, reproducible training sets.

    \b
    Example, in a folder of class folders:
      augkit balance --target 4800 --method rayleigh
      augkit report augkit-out
    """
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # A class name may lie outside the locale.
    # augkit shares out the cores itself. Idle BLAS threads would only slow its start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' many objects for cycles, on loading and at exit, is a quarter of a small job.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
