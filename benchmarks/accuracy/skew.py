"""Does a model learn that augmented means rare? python -m benchmarks.accuracy.skew DATA

Classes are thinned to 50 to 1 and topped up to the largest, which so gets no new rows. Its recall is scored
on clean clips, and on the same clips heard through measured microphones.
"""

from itertools import product

import numpy as np

from ..microphones.scenes import hear, microphone_files
from . import scores
from .intervals import mean_gain
from .models import train_and_predict
from .options import parser_for
from .tasks import FOLDS, features_of, read_task, split
from .variants import CONTROL, balanced

VARIANTS = {
    CONTROL: {"method": "copy"},
    "auto": {},
    "auto, augment all": {"augment_all": True},
    "rayleigh": {"method": "rayleigh"},
}
MEASURES = ("recall", "recall through microphones", "F1", "F1 through microphones")


def table(rows: list[dict[str, str]]) -> str:
    control = {(row["task"], row["run"], row["model"]): row for row in rows if row["variant"] == CONTROL}
    levels = [f"{np.mean([float(row[measure]) for row in control.values()]):.1f}" for measure in MEASURES]
    lines = [["Variant", *MEASURES], ["---"] * 5, [CONTROL, *levels]]
    for variant in list(dict.fromkeys(row["variant"] for row in rows))[1:]:
        pairs = [
            (row, control[row["task"], row["run"], row["model"]]) for row in rows if row["variant"] == variant
        ]
        gains = (
            mean_gain(
                (row["task"], int(row["run"]) % FOLDS, float(row[name]) - float(base[name]))
                for row, base in pairs
            )
            for name in MEASURES
        )
        lines.append([variant, *map(str, gains)])
    return scores.markdown(lines)


def main() -> None:
    parser = parser_for(__doc__, "skew.csv", ("fsdd", "lungs"))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.set_defaults(models=["1-D", "strided"], runs=range(2 * FOLDS))
    options = parser.parse_args()
    for run, task in product(options.runs, options.tasks):
        train, test = split(read_task(options.data, task, options.cache), run, largest=200, skew=50)
        heard = hear(test.samples, microphone_files(options.data, "report"), np.random.default_rng(run))
        heard *= np.arange(heard.shape[1]) < test.lengths[:, None]  # A recording stops where its clip does.
        tests, largest = [features_of(test.samples), features_of(heard)], np.bincount(train.labels).argmax()
        for variant, model in product(options.variants, options.models):
            key = {"task": task, "run": run, "variant": variant, "model": model}
            if not scores.has(options.scores, **key):
                rows = balanced(train, target="max", seed=run, **VARIANTS[variant])
                predictions = train_and_predict(model, *rows, features_of(train.samples), tests, run)
                points = [
                    f"{100 * np.mean(one[test.labels == largest] == largest):.2f}" for one in predictions
                ]
                points += [scores.macro_f1(test.labels, one) for one in predictions]
                scores.append(options.scores, **key, **dict(zip(MEASURES, points, strict=True)))
    print(table(scores.read(options.scores)))


if __name__ == "__main__":
    main()
