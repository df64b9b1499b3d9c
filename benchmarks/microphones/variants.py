"""What is compared, and how each training set is made."""

import augkit

from ..accuracy.training import TrainingSet
from ..accuracy.variants import MIXUP_ALPHA
from .scenes import Scene

#: The same mean and standard deviation in dB as the default Rayleigh-ratio gain.
MATCHED_GAUSSIAN = "gaussian:mean=1.39,std=0.55"
#: Options of `augkit.balance_arrays`, and the trainer's mixup. A name without options is a policy.
VARIANTS = {
    **{name: {} for name in ("auto", "filteraugment", "room", "rayleigh", "gaussian", MATCHED_GAUSSIAN)},
    # The first paper's rivals. Only sigma / lam matters to its gain, so two more ratios span its grid.
    **{name: {} for name in ("specaugment:policy=sins", "mix-shuffle", "rayleigh:lam=4", "rayleigh:sigma=4")},
    "mixup, no balancing": {"method": "copy", "target": 1, "mixup": MIXUP_ALPHA},
    "no balancing": {"method": "copy", "target": 1},
}


def training_set(name: str, scene: Scene, seed: int) -> TrainingSet:
    """The scene's training rows, topped up to the largest class."""
    options = {"method": name, "target": "max"} | VARIANTS.get(name, {})
    mixup = options.pop("mixup", 0.0)
    return TrainingSet(
        *augkit.balance_arrays(scene.features, scene.labels, scale="db", seed=seed, **options), mixup
    )
