"""SELD scores.

The peers are the usual frame-by-frame lines with numpy, and the same with `math`, which is faster.
"""

import shutil
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

import augkit
from benchmarks.seld import plain_score
from benchmarks.speed.timing import AUGKIT, command, race


def rows(inputs):
    """Nothing heavy is imported here, which would slow the plain script's garbage collection."""
    for copies in (1, inputs.scaled(25, 2)):
        with tempfile.TemporaryDirectory() as parent:
            folders = Path(parent, "reference"), Path(parent, "predicted")
            for folder in folders:
                folder.mkdir()
                for path, copy in product(
                    (inputs.data / "seld/scoring" / folder.name).glob("*.csv"), range(copies)
                ):
                    shutil.copyfile(path, folder / f"{path.stem}_{copy}.csv")
            plain = {
                f"by {style}": lambda style=style, folders=folders: plain_score.score(
                    plain_score.read(*folders), style
                )
                for style in plain_score.COSTS
            }
            for score in plain.values():
                np.testing.assert_allclose(augkit.seld_score(*folders), score(), rtol=0, atol=1e-6)
            row = race(
                f"`seld_score`, {4 * copies} files",
                partial(augkit.seld_score, *folders),
                plain,
                rounds=3 if copies == 1 else 1,
                warm=False,
            )
            yield row
            plain = {
                f"by {style}": command(sys.executable, plain_score.__file__, style, *folders)
                for style in plain_score.COSTS
            }
            ours = command(AUGKIT, "seld", "score", *folders)
            yield race(
                f"`seld score`, {4 * copies} files, with start-up",
                ours,
                plain,
                rounds=3 if copies == 1 else 1,
                warm=False,
            )
