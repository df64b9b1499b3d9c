"""Measure changes to the steps of `auto` on the tuning tasks: python -m benchmarks.accuracy.tune DATA

Each trial takes one of two settings for every step. The twelve trials on a split balance every pair of steps
(a Plackett-Burman design), so together they measure all eleven changes.
"""

from itertools import product

import numpy as np

import augkit

from . import scores
from .runner import parser_for
from .tasks import features_of, read_task, split
from .training import BATCH, STEPS, TrainingSet, predictions

#: Two settings of each step. An empty one leaves the step out.
SETTINGS = [
    ("", "crop:min_share=0.6,p=0.4"),
    ("", "tempo:p=0.5"),
    ("rubato:max_factor=1.4,p=0.6", "rubato:max_factor=2,p=0.6"),
    ("roll:max_share=0.04,p=0.8", "roll:max_share=0.15,p=0.8"),
    ("warp:max_semitones=2.5,p=0.85", "warp:max_semitones=4,p=0.85"),
    ("", "contrast:p=0.5"),
    ("spectrum-mix:p=0.6", "spectrum-mix:max_share=0.8,p=0.8"),
    ("filteraugment:p=0.5", "filteraugment:max_db=10,p=0.8"),
    ("", "gain-field:p=0.5"),
    ("", "rayleigh:p=0.5"),
    ("level:p=0.6", "level:max_db=15,p=0.9"),
]
DESIGN = np.array([*(np.roll([1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0], turn) for turn in range(11)), [0] * 11])
#: Task, run and models. The 1-D model's scores on digits are the noisiest, so they get more runs.
SPLITS = [
    *(
        (task, run, ["1-D", "pooled" if run == 1 else "strided"])
        for run, task in product(range(3), ("fsdd", "esc10", "emotions"))
    ),
    *(("fsdd", run, ["1-D"]) for run in range(3, 6)),
]


def run_trials(options, number: int, task: str, run: int, models: list[str]) -> None:
    """A trial's name is its settings, as a 0 or a 1 for each step."""
    train, test = split(read_task(options.data, task, options.cache), run)
    real, tests = features_of(train.samples), [features_of(test.samples)]
    valid = np.minimum(
        (train.lengths + 511) // 320 + 1, real.shape[3]
    )  # Frames whose window reaches the clip.
    target = STEPS * BATCH // (train.labels.max() + 1)
    for trial in DESIGN[:, np.random.default_rng(number).permutation(len(SETTINGS))] ^ (number % 2):
        policy = "+".join(filter(None, (pair[pick] for pair, pick in zip(SETTINGS, trial, strict=True))))
        rows = augkit.balance_arrays(
            real, train.labels, target, policy, scale="db", seed=run, valid_frames=valid
        )
        sets = [("".join(map(str, trial)), TrainingSet(*rows))]
        for name, model, [predicted] in predictions(sets, models, real, tests, run):
            scores.append(
                options.scores, task, run, name, model, {"f1": scores.macro_f1(test.labels, predicted)}
            )


def main() -> None:
    options = parser_for(__doc__, "tuning.csv", (), (), runs=0).parse_args()
    done = {(row["task"], int(row["run"])) for row in scores.read(options.scores)}
    for number, (task, run, models) in enumerate(SPLITS):
        if (task, run) not in done:
            run_trials(options, number, task, run, models)
    rows = scores.read(options.scores)
    f1, picks = np.array([float(row["f1"]) for row in rows]), np.array([list(row["variant"]) for row in rows])
    effects = [f1[column == "1"].mean() - f1[column == "0"].mean() for column in picks.T]
    lines = ([*pair, f"{effect:+.1f}"] for pair, effect in zip(SETTINGS, effects, strict=True))
    print(scores.markdown(["From", "To", "Change in macro F1"], lines))


if __name__ == "__main__":
    main()
