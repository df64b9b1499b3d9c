from .audio.load import load_audio
from .augmentation.arrays.audio import augment_audio
from .augmentation.arrays.methods import gaussian_gain, mix_shuffle, rayleigh_gain, spec_augment
from .augmentation.arrays.spectrograms import augment
from .augmentation.method import SpectrogramMethod, WaveformMethod
from .augmentation.methods.spectrogram.band_gain import BandGain
from .augmentation.mixup import mixup
from .augmentation.plugins.plugin import as_method
from .augmentation.policy import Compose, OneOf, Step, chain
from .augmentation.registry import register_method
from .build.api import balance, expand, extract
from .build.arrays import balance_arrays
from .errors import AugkitError, DataError, UsageError
from .evaluation.comparison import compare
from .frontend.log_mel import extract_features, log_mel
from .inference import Frontend
from .loader.dataset import open_dataset
from .options import option
from .report.counts import plot_counts
from .report.examples import plot_examples
from .report.page import write_report
from .report.preview import plot_preview
from .report.spectra import plot_spectra
from .seld.detections import to_detections
from .seld.pkr import pkr
from .seld.predictions import read_predictions, seld_score, write_predictions
from .seld.targets import frame_targets
from .store.export.api import export
from .store.verify import verify
from .version import __version__

__all__ = [
    "AugkitError",
    "BandGain",
    "Compose",
    "DataError",
    "Frontend",
    "OneOf",
    "SpectrogramMethod",
    "Step",
    "UsageError",
    "WaveformMethod",
    "__version__",
    "as_method",
    "augment",
    "augment_audio",
    "balance",
    "balance_arrays",
    "chain",
    "compare",
    "expand",
    "export",
    "extract",
    "extract_features",
    "frame_targets",
    "gaussian_gain",
    "load_audio",
    "log_mel",
    "mix_shuffle",
    "mixup",
    "open_dataset",
    "option",
    "pkr",
    "plot_counts",
    "plot_examples",
    "plot_preview",
    "plot_spectra",
    "rayleigh_gain",
    "read_predictions",
    "register_method",
    "seld_score",
    "spec_augment",
    "to_detections",
    "verify",
    "write_predictions",
    "write_report",
]
