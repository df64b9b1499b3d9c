"""Does a model learn that augmented means rare? python -m benchmarks.accuracy.skew DATA

Classes are thinned to 50 to 1 and topped up to the largest. Its recall is scored on clean clips, and on the
same clips heard through measured microphones.
"""

import numpy as np

from ..microphones.scenes import hear, microphone_files
from . import scores
from .runner import parser_for, run_missing
from .scores import CONTROL, Scores
from .tasks import features_of, held_out_fold, read_task, split
from .training import predictions
from .variants import balanced

TASKS = ("fsdd", "emotions", "commands", "lungs")
VARIANTS = {
    CONTROL: {"method": "copy"},
    "auto": {},
    "auto, augment all": {"augment_all": True},
    "rayleigh": {"method": "rayleigh"},
    "rayleigh, augment all": {"method": "rayleigh", "augment_all": True},
}
MEASURES = ("recall", "recall through microphones", "F1", "F1 through microphones")


def paired_run(options, task: str, run: int, variants: list[str]) -> None:
    train, test = split(read_task(options.data, task, options.cache), run, largest=200, skew=50)
    heard = hear(test.samples, microphone_files(options.data, "report"), np.random.default_rng(run))
    heard *= np.arange(heard.shape[1]) < test.lengths[:, None]  # A recording stops where its clip does.
    tests, largest = [features_of(test.samples), features_of(heard)], np.bincount(train.labels).argmax()
    sets = ((name, balanced(train, target="max", seed=run, **VARIANTS[name])) for name in variants)
    for variant, model, predicted in predictions(
        sets, options.models, features_of(train.samples), tests, run
    ):
        points = [100 * np.mean(one[test.labels == largest] == largest) for one in predicted]
        points += [scores.macro_f1(test.labels, one) for one in predicted]
        scores.append(options.scores, task, run, variant, model, dict(zip(MEASURES, points, strict=True)))


def main() -> None:
    options = parser_for(__doc__, "skew.csv", TASKS, VARIANTS, runs=6).parse_args()
    run_missing(paired_run, options)
    columns = [Scores(options.scores, measure, held_out_fold) for measure in MEASURES]
    rows = [[CONTROL, *(f"{column.level(CONTROL):.1f}" for column in columns)]]
    rows += [
        [name, *(column.gain(name) for column in columns)] for name in options.variants if name != CONTROL
    ]
    print(scores.markdown(["Variant", *MEASURES], rows))


if __name__ == "__main__":
    main()
