"""`Frontend`: from a file or an array to a model's input, exactly as in training."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from augkit.errors import DataError, UsageError
from augkit.frontend.normalization import Normalization
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureKeywords, FeatureSettings
from augkit.frontend.windows import Audio
from augkit.inference.statistics import normalization_of, training_split
from augkit.inference.steps import FrontendSteps
from augkit.options import given_for

_FORMAT, _FORMAT_VERSION = "augkit front end", 1


class Frontend(FrontendSteps):
    """Turns audio into the input of a model. It can be pickled, and called from several threads.

    Take one from a set with `from_dataset`, from a pretrained model with `preset`, or from a file with
    `load`. Or make one from the options of `augkit balance`, which have the same defaults here.

    Parameters
    ----------
    preset, features, sample_rate, n_fft, hop_length, win_length, n_mels, fmin, fmax : optional
        The features.
    duration : float, optional
        Seconds in a window. By default it is the preset's length, or else each clip is one window.
    windows, padding, channels : str, optional
        Which windows of a long clip are used, what fills up a short one, and which channels are used.

    Attributes
    ----------
    classes : list of str
        The classes of the set that it was taken from, in the order of their labels.
    normalization : Normalization or None
    sample_rate : int
        The rate that audio is resampled to.

    Examples
    --------
    >>> Frontend(n_mels=64, duration=2.0)(np.zeros(5 * 44100), sample_rate=44100).shape
    (3, 1, 64, 101)
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        features: str | None = None,
        sample_rate: int | None = None,
        n_fft: int | None = None,
        hop_length: int | None = None,
        win_length: int | None = None,
        n_mels: int | None = None,
        fmin: float | None = None,
        fmax: float | None = None,
        duration: float | None = None,
        windows: str | None = None,
        padding: str | None = None,
        channels: str | int | Sequence[int] | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if value is not None}
        settings = FeatureKeywords(**given_for(given, FeatureSettings))
        super().__init__(settings, _RowKeywords.for_features(settings, **given_for(given, RowSettings)))
        self.classes: list[str] = []

    @classmethod
    def preset(cls, name: str, *, duration: float | None = None, n_mels: int | None = None) -> Self:
        """The front end of a pretrained model.

        Parameters
        ----------
        name : str
            whisper, ast, beats, panns, efficientat, yamnet, clap, dcase2018, wav2vec2, birdnet or perch.
        duration : float, optional
            Seconds of audio in a window. The result keeps the length that the model needs.
        n_mels : int, optional
            128 for the Whisper checkpoints that have 128 bands.

        Examples
        --------
        >>> Frontend.preset("whisper")(np.zeros(16000), sample_rate=16000).shape
        (1, 80, 3000)
        """
        return cls(preset=str(name), duration=duration, n_mels=n_mels)

    @classmethod
    def from_dataset(
        cls, path: str | os.PathLike, *, normalize: str | Normalization | None = None, fold: str | None = None
    ) -> Self:
        """The front end that gives for a clip what `open_dataset` gives when that clip is held out.

        Parameters
        ----------
        path : str or path
            The set's folder. Only its manifest is read.
        normalize : {"standard", "minmax"}, optional
            As it was passed to `open_dataset`.
        fold : str, optional
            The fold whose training statistics `normalize` uses, such as "fold1".
        """
        from augkit.store.manifest import read_manifest  # h5py is slow to import.

        manifest = read_manifest(path)
        return cls.from_manifest(
            manifest, normalize, training_split(manifest, fold, isinstance(normalize, str))
        )

    @classmethod
    def from_manifest(
        cls, manifest: Mapping[str, Any], normalize: str | Normalization | None = None, split: str = "train"
    ) -> Self:
        """The front end of one split of a set."""
        features, kinds = FeatureSettings.stored(manifest["settings"]["features"]), manifest["kinds"]
        if normalize is not None and features.features == "pcen":
            raise UsageError("normalize is for levels in dB, but PCEN sets the scale itself; leave it out")
        channel_count = kinds.count("level") + kinds.count("waveform")
        frontend = cls._of(
            features.values(), manifest["settings"]["rows"], channel_count, manifest["classes"]
        )
        frontend.normalization = normalization_of(normalize, manifest, split)
        return frontend

    @classmethod
    def _of(cls, features: dict, rows: dict, channel_count: int | None, classes: Sequence[str]) -> Self:
        frontend = cls(**features)
        frontend.rows = _RowKeywords(**rows)
        if channel_count == 1 and frontend.rows.channels == "keep":  # New audio may well be stereo.
            frontend.rows = replace(frontend.rows, channels="mean")
        frontend._channel_count, frontend.classes = channel_count, list(classes)
        return frontend

    def save(self, path: str | os.PathLike) -> None:
        """Write a small JSON file, which is all that `load` needs."""
        normalization = self.normalization and {
            name: values.tolist() for name, values in self.normalization._asdict().items()
        }
        content = {
            "format": _FORMAT,
            "format_version": _FORMAT_VERSION,
            "features": self.features.values(),
            "rows": self.rows.values(),
            "channel_count": self._channel_count,
            "normalization": normalization,
            "classes": self.classes,
        }
        Path(path).write_text(json.dumps(content, indent=2) + "\n")

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read what `save` wrote."""
        remedy = "name a file that Frontend.save wrote, or use Frontend.from_dataset for a set"
        try:
            saved = json.loads(Path(path).read_bytes())
            if (saved["format"], saved["format_version"]) != (_FORMAT, _FORMAT_VERSION):
                raise ValueError(f"its format is {saved['format']!r}, version {saved['format_version']}")
            frontend = cls._of(saved["features"], saved["rows"], saved["channel_count"], saved["classes"])
            if scaling := saved["normalization"]:
                frontend.normalization = Normalization(*np.array([scaling["shift"], scaling["scale"]], "f4"))
        except OSError as error:
            raise UsageError(f"{path} cannot be read ({error.strerror}); {remedy}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(
                f"{path} is not a front end that this augkit reads ({error!r}); {remedy}"
            ) from None
        return frontend

    def __repr__(self) -> str:
        options = self.features.values() | self.rows.values()
        return f"<augkit.Frontend {' '.join(f'{k}={v}' for k, v in options.items() if v is not None)}>"

    def __call__(
        self,
        audio: str | os.PathLike | ArrayLike,
        sample_rate: int | None = None,
        *,
        start: float = 0.0,
        end: float | None = None,
    ) -> np.ndarray:
        """The model's input for each window of a clip.

        Parameters
        ----------
        audio : str, path or array_like
            A file, or an array shaped (samples,) or (channels, samples). Integers are taken as PCM.
        sample_rate : int
            The rate of an array, in Hz. A file knows its own.
        start, end : float, optional
            Use only this segment, in seconds.

        Returns
        -------
        float32 array, shape (windows, ...)
            Where channels are split, each window of each channel counts, and channels run fastest.
        """
        batches = [inputs for _, inputs in self._batches(Audio(audio, sample_rate, start, end))]
        return batches[0] if len(batches) == 1 else np.concatenate(batches)

    def stream(
        self,
        audio: str | os.PathLike | ArrayLike,
        sample_rate: int | None = None,
        *,
        start: float = 0.0,
        end: float | None = None,
    ) -> Iterator[tuple[float, np.ndarray]]:
        """Each window's start in seconds and its input, one at a time. Takes what a call takes."""
        for starts, inputs in self._batches(Audio(audio, sample_rate, start, end)):
            yield from zip(starts, inputs, strict=True)


class _RowKeywords(RowSettings):
    def spell(self, name: str) -> str:
        return name
