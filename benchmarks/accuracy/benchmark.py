"""Train the models on each variant's rows: python -m benchmarks.accuracy DATA"""

from . import scores
from .runner import parser_for, run_missing
from .tasks import SECONDS, features_of, read_task, split
from .training import predictions
from .variants import training_set

RIVALS = ("rayleigh", "filteraugment", "specaugment and mixup", "gaussian", "no balancing", "audiomentations")


def paired_run(options, task: str, run: int, variants: list[str]) -> None:
    train, test = split(read_task(options.data, task, options.cache), run)
    sets = ((variant, training_set(variant, train, run)) for variant in variants)
    real, tests = features_of(train.samples), [features_of(test.samples)]
    for variant, model, [predicted] in predictions(sets, options.models, real, tests, run):
        scores.append(
            options.scores, task, run, variant, model, {"f1": scores.macro_f1(test.labels, predicted)}
        )


def main() -> None:
    parser = parser_for(__doc__, "accuracy.csv", SECONDS, [scores.CONTROL, "auto", *RIVALS], runs=3)
    run_missing(paired_run, parser.parse_args())
