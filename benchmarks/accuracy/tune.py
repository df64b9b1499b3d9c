"""Rank the steps of `auto` on the tuning tasks: python -m benchmarks.accuracy.tune DATA

Each trial draws a level for every step, and least squares gives each level's effect on macro F1. That ranks
many steps for the price of a few ablations. Classes are drawn evenly, and every draw is augmented.
"""

from pathlib import Path

import numpy as np

import augkit

from . import candidates, scores
from .models import BATCH, STEPS, train_and_predict
from .options import parser_for
from .tasks import FOLDS, features_of, read_task, split

#: Each step's probability and its levels, in the order that they are applied. "" leaves the step out.
FACTORS = {
    "crop": (0.4, ("", "crop:min_share=0.6")),
    "tempo": (0.6, ("", "tempo:max_factor=1.3")),
    "rubato": (0.7, ("", "rubato:max_factor=1.6", "rubato:max_factor=2.5")),
    "roll": (0.8, ("", "roll:max_share=0.12", "roll:max_share=0.5")),
    "warp": (0.85, ("warp:max_semitones=1.5", "warp:max_semitones=3", "warp:max_semitones=5")),
    "bend": (0.6, ("", "bend")),
    "focus": (0.6, ("", "focus")),
    "contrast": (0.6, ("", "contrast:max_factor=1.4")),
    "depth": (0.6, ("", "depth")),
    "spectrum-mix": (0.6, ("", "spectrum-mix:max_share=0.5", "spectrum-mix:max_share=0.9")),
    "filteraugment": (0.7, ("", "filteraugment:max_db=6", "filteraugment:max_db=12")),
    "gain-field": (0.5, ("", "gain-field:max_db=6", "gain-field:max_db=12")),
    "rayleigh": (0.45, ("", "rayleigh")),
    "level": (0.5, ("", "level")),
    "grain": (0.5, ("", "grain")),
    "slide": (0.7, ("", "slide")),
}
_BLOCK = 128


def levels_of(trial: int) -> dict[str, str]:
    """Every six trials give each level of a step equally often."""
    rng = np.random.default_rng(trial // 6)
    return {
        name: levels[rng.permutation(6)[trial % 6] % len(levels)] for name, (_, levels) in FACTORS.items()
    }


def augmented(real: np.ndarray, labels: np.ndarray, trial: int) -> tuple[np.ndarray, np.ndarray]:
    rng, weights = np.random.default_rng(trial), 1 / np.bincount(labels)[labels]
    parents = rng.choice(len(real), STEPS * BATCH, p=weights / weights.sum())
    rows = real[parents]
    for block in np.split(rows, len(rows) // _BLOCK):
        for name, level in levels_of(trial).items():
            drawn = rng.random(_BLOCK) < FACTORS[name][0] * bool(level)
            if drawn.any() and hasattr(candidates, name):
                block[drawn] = getattr(candidates, name)(block[drawn], rng)
            elif drawn.any():
                partner = real[rng.choice(parents, drawn.sum())] if name == "spectrum-mix" else None
                block[drawn] = augkit.augment(block[drawn], level, scale="db", rng=rng, partner=partner)
    return rows, labels[parents]


def effects(path: Path, tasks: list[str], models: list[str]) -> str:
    """Each level's effect against its step's first level, with a standard error that counts a trial once."""
    rows = [row for row in scores.read(path) if row["task"] in tasks and row["model"] in models]
    levels = [(name, level) for name, (_, listed) in FACTORS.items() for level in listed[1:]]
    cells, trials = (
        [tuple(row[key] for key in keys) for row in rows] for keys in (("task", "run", "model"), ("trial",))
    )
    design = np.array(
        [
            [
                *(levels_of(int(row["trial"]))[name] == level for name, level in levels),
                *(cell == one for one in sorted(set(cells))),
            ]
            for row, cell in zip(rows, cells, strict=True)
        ],
        float,
    )
    f1, solver = np.array([float(row["f1"]) for row in rows]), np.linalg.pinv(design)
    fitted = solver @ f1
    by_trial = (solver * (f1 - design @ fitted)) @ np.array([[a == b for b in set(trials)] for a in trials])
    errors = np.sqrt((by_trial**2).sum(axis=1) * len(rows) / max(len(rows) - design.shape[1], 1))
    lines = [
        f"| {level} | {mean:+.1f} ± {error:.1f} |"
        for (_, level), mean, error in zip(levels, fitted, errors, strict=False)
    ]
    return "\n".join([f"| Step | Effect in {len(rows)} runs |", "|---|---|", *lines])


def main() -> None:
    parser = parser_for(__doc__, "tuning.csv", ("fsdd", "esc10", "emotions"))
    parser.add_argument("--trials", type=int, default=108)
    options = parser.parse_args()
    for trial in range(options.trials):
        block = trial // 6
        task, run = options.tasks[block % len(options.tasks)], block // len(options.tasks) % FOLDS
        for_trial = ["1-D", "pooled" if trial // 54 % 3 == 1 else "strided"]
        if not scores.has(options.scores, trial=trial):
            train, test = split(read_task(options.data, task, options.cache), run)
            real, tests = features_of(train.samples), [features_of(test.samples)]
            rows = augmented(real, train.labels, trial)
            for model in for_trial:
                f1 = scores.macro_f1(test.labels, *train_and_predict(model, *rows, real, tests, run))
                scores.append(options.scores, trial=trial, task=task, run=run, model=model, f1=f1)
    print(effects(options.scores, options.tasks, options.models))


if __name__ == "__main__":
    main()
