"""What `auto` adds to the example's Whisper probe: python -m benchmarks.accuracy.whisper_probe DATA

A repeat holds out each third of the groups in turn, and every variant gets the same training clips. The
encoder runs only on the task's window.
"""

import argparse
import logging
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import soundfile
from sklearn.metrics import f1_score
from xxhash import xxh3_64_intdigest

import augkit
from augkit.evaluation.differences import crossed_interval
from examples.whisper_probe import embed, load_encoder, new_probe

from .tasks import FOLDS, SAMPLE_RATE, SECONDS, read_task, split

#: `auto` was tuned on neither.
TASKS = ("commands", "household")
TARGET, BLOCKS = 120, 10
VARIANTS = {
    "no balancing": {"method": "copy", "target": 1},
    "copies": {"method": "copy", "target": TARGET},
    "auto": {"method": "auto", "target": TARGET},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds tasks/commands and tasks/household")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    logging.getLogger("augkit").setLevel(logging.ERROR)
    print("| Task | No balancing | Copies | `auto` | `auto` over no balancing | `auto` over copies |")
    print("|---" * 6 + "|")
    for task in TASKS:
        with tempfile.TemporaryDirectory() as scratch:
            scores = _scores(read_task(options.data, task, Path(scratch)), SECONDS[task], options.repeats)
        cells = [f"{own[:, 0].mean():.1f}" for own in scores.values()]
        for control in ("no balancing", "copies"):
            gain = scores["auto"] - scores[control]
            cells.append("{:+.1f} ({:+.1f} to {:+.1f})".format(*crossed_interval(gain[:, 0], gain[:, 1:])))
        print(f"| {task} | {' | '.join(cells)} |", flush=True)


def _scores(clips, seconds, repeats):
    """By variant, (repeats, 1 + BLOCKS): macro F1 of all held-out clips, and without each block of groups."""
    encoder, frontend, known = load_encoder(seconds), augkit.Frontend.preset("whisper"), {}

    def embedded(features):
        """Real clips and their copies come back in every run, and are encoded once."""
        keys = [xxh3_64_intdigest(example) for example in features]
        if new := [index for index, key in enumerate(keys) if key not in known]:
            known.update(zip((keys[index] for index in new), embed(encoder, features[new]), strict=True))
        return [known[key] for key in keys]

    scores = {name: np.zeros((repeats, 1 + BLOCKS)) for name in VARIANTS}
    for repeat, fold in product(range(repeats), range(FOLDS)):
        run = repeat * FOLDS + fold
        train, test = split(clips, run)
        inputs = (
            frontend(y[:length], SAMPLE_RATE) for y, length in zip(test.samples, test.lengths, strict=True)
        )
        held_out = np.concatenate([*map(embedded, inputs)])
        for name, rows in _sets(train, seconds, run):
            embeddings = np.concatenate([embedded(features) for features, _ in rows.batches(32)])
            predicted = new_probe().fit(embeddings, rows.labels).predict(held_out)
            for column, block in enumerate(range(-1, BLOCKS)):
                kept = test.groups % BLOCKS != block
                truth = test.labels[kept]
                score = f1_score(truth, predicted[kept], labels=np.unique(truth), average="macro")
                scores[name][repeat, column] += 100 * score / FOLDS
    return scores


def _sets(clips, seconds, seed):
    with tempfile.TemporaryDirectory() as scratch:
        for number, (samples, length, label, _) in enumerate(zip(*clips, strict=True)):
            path = Path(scratch, "clips", f"class{label:02}", f"{number}.wav")
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, samples[:length], SAMPLE_RATE, subtype="FLOAT")
        for name, options in VARIANTS.items():
            out = Path(scratch, name)
            augkit.balance(
                Path(scratch, "clips"),
                out,
                preset="whisper",
                duration=seconds,
                seed=seed,
                workers=1,
                **options,
            )
            yield name, augkit.open_dataset(out)


if __name__ == "__main__":
    main()
