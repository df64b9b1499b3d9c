"""Run the unseen-microphone experiments and print their tables: python -m benchmarks.microphones DATA"""

import argparse

from .runs import add_run_options, run_missing
from .tables import read_scores, table
from .variants import EXPERIMENTS, VARIANTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_run_options(parser)
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, metavar="NAME", help="only these")
    options = parser.parse_args()
    chosen = {name: EXPERIMENTS[name] for name in options.experiments}
    if options.variants:
        chosen = {"variants": options.variants}

    run_missing(options, [variant for variants in chosen.values() for variant in variants])
    scores = read_scores(options.scores, options.half, options.model, options.steps)
    print("F1 in points, macro unless named: gains over plain copies, with 95% intervals.")
    for name, variants in chosen.items():
        print(f"\n## {name}\n\n{table(scores, variants)}")


if __name__ == "__main__":
    main()
