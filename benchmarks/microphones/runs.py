"""Trains on two microphone positions, and scores on others: python -m benchmarks.microphones DATA"""

from functools import cache

import numpy as np

from ..accuracy import scores
from ..accuracy.runner import parser_for, run_missing
from ..accuracy.scores import CONTROL, Scores
from ..accuracy.training import predictions
from .scenes import HALVES, SECONDS, UNSEEN, build_scene, held_out_fold, read_clips
from .variants import VARIANTS, training_set

_clips = cache(read_clips)


def paired_run(options, sounds: str, run: int, variants: list[str]) -> None:
    scene = build_scene(options.data, _clips(options.data, sounds, options.half), sounds, options.half, run)
    sets = ((variant, training_set(variant, scene, run)) for variant in variants)
    for variant, model, predicted in predictions(
        sets, options.models, scene.features, scene.tests.values(), run
    ):
        points = {
            name: scores.macro_f1(scene.test_labels, one)
            for name, one in zip(scene.tests, predicted, strict=True)
        }
        points["unseen"] = np.mean([points[name] for name in UNSEEN])
        scores.append(options.scores, sounds, run, variant, model, points)


def table(options) -> str:
    """Each variant's gain with its 95% interval, under the macro F1 of plain copies."""

    def column(measure: str, sounds=()) -> list:
        f1 = Scores(options.scores, measure, lambda sounds, run: held_out_fold(sounds, options.half, run))
        return [
            f"{f1.level(name, sounds):.1f}" if name == CONTROL else f1.gain(name, sounds)
            for name in options.variants
        ]

    columns = {measure.title(): column(measure) for measure in ("unseen", "known", *UNSEEN)}
    for measure in ("unseen", "known"):
        columns |= {f"{sounds} {measure}": column(measure, [sounds]) for sounds in options.tasks}
    return scores.markdown(["Variant", *columns], zip(options.variants, *columns.values(), strict=True))


def main() -> None:
    parser = parser_for(__doc__, "microphones.csv", SECONDS, [CONTROL, *VARIANTS], runs=18, models=["1-D"])
    parser.add_argument("--half", choices=HALVES, default="report", help="tuning needs its own --scores")
    options = parser.parse_args()
    options.variants = list(dict.fromkeys([CONTROL, *options.variants]))
    run_missing(paired_run, options)
    print(table(options))
