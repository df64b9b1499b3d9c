"""Does a model learn that augmented means rare? python -m benchmarks.accuracy.skew DATA

Classes are thinned to 50 to 1 and topped up to the largest. Its recall is scored on clean clips, and on the
same clips heard through measured microphones.
"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ..microphones.scenes import hear, microphone_files
from . import scores
from .runner import parser_for, run_missing
from .scores import CONTROL, Scores
from .tasks import features_of, held_out_fold, read_task, split
from .training import TrainingSet, predictions
from .variants import balanced

TASKS = ("fsdd", "emotions", "drones", "commands", "lungs")
VARIANTS = {
    CONTROL: {"method": "copy"},
    "rayleigh": {"method": "rayleigh"},
    "auto, no new rows for the largest": {"min_new_share": 0},
    "auto": {},
}
MEASURES = ("Recall", "Recall through microphones", "F1", "F1 through microphones")
FOREST = "forest"


def forest_predictions(training: TrainingSet, tests: list[np.ndarray], seed: int) -> list[np.ndarray]:
    """A random forest on each band's mean, spread and maximum. Trees seize on any trace of augmentation."""

    def summary(features: np.ndarray) -> np.ndarray:
        return np.hstack([measure(features[:, 0], axis=2) for measure in (np.mean, np.std, np.max)])

    forest = RandomForestClassifier(50, random_state=seed).fit(summary(training.features), training.labels)
    return [forest.predict(summary(test)) for test in tests]


def paired_run(options, task: str, run: int, variants: list[str]) -> None:
    train, test = split(read_task(options.data, task, options.cache), run, largest=200, skew=50)
    heard = hear(test.samples, microphone_files(options.data, "report"), np.random.default_rng(run))
    heard *= np.arange(heard.shape[1]) < test.lengths[:, None]  # A recording stops where its clip does.
    tests, largest = [features_of(test.samples), features_of(heard)], np.bincount(train.labels).argmax()
    sets = [(name, balanced(train, target="max", seed=run, **VARIANTS[name])) for name in variants]
    networks = [model for model in options.models if model != FOREST]
    results = list(predictions(sets, networks, features_of(train.samples), tests, run))
    if FOREST in options.models:
        results += [(name, FOREST, forest_predictions(rows, tests, run)) for name, rows in sets]
    for variant, model, predicted in results:
        points = [100 * np.mean(one[test.labels == largest] == largest) for one in predicted]
        points += [scores.macro_f1(test.labels, one) for one in predicted]
        scores.append(options.scores, task, run, variant, model, dict(zip(MEASURES, points, strict=True)))


def main() -> None:
    options = parser_for(__doc__, "skew.csv", TASKS, VARIANTS, runs=3, models=(FOREST, "1-D")).parse_args()
    run_missing(paired_run, options)
    columns, rows = [Scores(options.scores, measure, held_out_fold) for measure in MEASURES], []
    for model in options.models:
        rows.append([model, CONTROL, *(f"{column.level(CONTROL, (), [model]):.1f}" for column in columns)])
        for name in list(VARIANTS)[1:]:
            rows.append([model, name, *(column.gain(name, (), [model]) for column in columns)])
        *_, without, default = VARIANTS
        rows.append(
            [
                model,
                "the last two, paired",
                *(column.gain(default, (), [model], without) for column in columns),
            ]
        )
    print(scores.markdown(["Model", "Variant", *MEASURES], rows))


if __name__ == "__main__":
    main()
