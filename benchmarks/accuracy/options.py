"""The options that the accuracy scripts share."""

import argparse
import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .models import MODELS
from .scores import FOLDER
from .tasks import FOLDS, SECONDS


def parser_for(description: str | None, scores: str, tasks: Iterable[str]) -> argparse.ArgumentParser:
    logging.getLogger("augkit").setLevel(logging.ERROR)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds fsdd, esc10, tasks and microphones")
    parser.add_argument("--scores", type=Path, default=FOLDER / scores, help="its runs are not repeated")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "augkit-accuracy"))
    parser.add_argument("--runs", type=int, nargs="+", default=list(range(FOLDS)), help="their numbers")
    parser.add_argument("--tasks", nargs="+", choices=SECONDS, default=list(tasks))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    return parser
