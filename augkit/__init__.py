"""Balanced, leak-free, reproducible training sets from labelled audio."""

from importlib import import_module
from typing import Any

from augkit.errors import AugkitError, DataError, UsageError
from augkit.version import __version__

# Names load on first use, so that `augkit --help` never waits for numpy or numba.
_HOMES = {
    "log_mel": "frontend.log_mel",
    "extract_features": "frontend.log_mel",
    "Frontend": "inference",
    "load_audio": "audio.load",
    "augment": "augmentation.arrays",
    "augment_audio": "augmentation.audio_arrays",
    "rayleigh_gain": "augmentation.arrays",
    "gaussian_gain": "augmentation.arrays",
    "spec_augment": "augmentation.arrays",
    "mix_shuffle": "augmentation.arrays",
    "mixup": "augmentation.mixup",
    "chain": "augmentation.policy",
    "Step": "augmentation.policy",
    "Compose": "augmentation.policy",
    "OneOf": "augmentation.policy",
    "as_method": "augmentation.plugin",
    "register_method": "augmentation.registry",
    "SpectrogramMethod": "augmentation.method",
    "WaveformMethod": "augmentation.method",
    "BandGain": "augmentation.methods.spectrogram.band_gain",
    "option": "options",
    "balance_arrays": "build.arrays",
    "balance": "build.api",
    "expand": "build.api",
    "extract": "build.api",
    "open_dataset": "loader.dataset",
    "export": "store.export.api",
    "verify": "store.verify",
    "write_report": "report.page",
    "plot_counts": "report.counts",
    "plot_examples": "report.examples",
    "plot_spectra": "report.spectra",
    "plot_preview": "report.preview",
    "compare": "evaluation.comparison",
    "frame_targets": "seld.targets",
    "pkr": "seld.pkr",
    "to_detections": "seld.detections",
    "seld_score": "seld.predictions",
    "read_predictions": "seld.predictions",
    "write_predictions": "seld.predictions",
}

__all__ = ["AugkitError", "DataError", "UsageError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'augkit' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"augkit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
