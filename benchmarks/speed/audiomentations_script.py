"""The peer of `augkit balance --format wav`: SOURCE OUT TARGET WORKERS. Each clip is decoded once."""

import io
import os
import random
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"


import numpy as np
import soundfile
from audiomentations import AddGaussianSNR, Compose, PitchShift, Shift, TimeStretch

AUGMENT = Compose(
    [
        AddGaussianSNR(5, 40, p=0.5),
        TimeStretch(0.8, 1.25, p=0.5),
        PitchShift(-4, 4, p=0.5),
        Shift(p=0.5),
    ]
)


def write_family(seed, path, folder, children):
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    shutil.copyfile(path, folder / path.name)
    samples, rate = soundfile.read(path, dtype="float32")
    for number in range(children):
        child = AUGMENT(samples, rate)
        # Through memory, since libsndfile waits for the disk when it closes a file.
        soundfile.write(
            file := io.BytesIO(), child / max(np.abs(child).max(), 1), rate, "PCM_16", format="WAV"
        )
        (folder / f"{path.stem}-{number}.wav").write_bytes(file.getbuffer())


if __name__ == "__main__":
    source, out, target, workers = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
    families = []
    for label in sorted(source.iterdir()):
        (folder := out / "train" / label.name).mkdir(parents=True)
        files = sorted(label.iterdir())
        share, rest = divmod(max(target - len(files), 0), len(files))
        families += [(path, folder, share + (number < rest)) for number, path in enumerate(files)]
    families.sort(key=lambda family: -family[2])
    with ProcessPoolExecutor(workers) as pool:
        list(pool.map(write_family, range(len(families)), *zip(*families, strict=True)))
