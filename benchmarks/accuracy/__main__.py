"""Train the models on each variant's rows: python -m benchmarks.accuracy DATA"""

from itertools import product

from . import scores
from .models import train_and_predict
from .options import parser_for
from .tasks import SECONDS, features_of, read_task, split
from .variants import CONTROL, training_rows, variant_of

RIVALS = ("audiomentations", "rayleigh", "filteraugment", "specaugment and mixup", "gaussian", "no balancing")


def main() -> None:
    parser = parser_for(__doc__, "accuracy.csv", SECONDS)
    parser.add_argument("--variants", nargs="+", default=[CONTROL, "auto", *RIVALS], help="or any policy")
    options = parser.parse_args()
    for run, variant, task in product(options.runs, options.variants, options.tasks):
        key = {"task": task, "run": run, "variant": variant}
        if models := [
            model for model in options.models if not scores.has(options.scores, **key, model=model)
        ]:
            train, test = split(read_task(options.data, task, options.cache), run)
            rows, real = training_rows(variant, train, run), features_of(train.samples)
            for model in models:
                tests, mixup = [features_of(test.samples)], variant_of(variant).mixup
                [predicted] = train_and_predict(model, *rows, real, tests, run, mixup)
                scores.append(options.scores, **key, model=model, f1=scores.macro_f1(test.labels, predicted))


if __name__ == "__main__":
    main()
