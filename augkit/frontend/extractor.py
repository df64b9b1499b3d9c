"""Turns waveforms into the features that a `FeatureSettings` describes."""

import numpy as np

from augkit.audio.resample import as_float
from augkit.errors import DataError, UsageError
from augkit.frontend import planes
from augkit.frontend.mel import band_centres, mel_filters
from augkit.frontend.presets import Scaling
from augkit.frontend.settings import FLOOR_DB, FeatureSettings
from augkit.frontend.stft import Stft

_NATIVE_TYPES = frozenset(map(np.dtype, (np.int16, np.float32, np.float64)))


class Extractor:
    """The tables for one set of settings. Make it once; it may be pickled and called from several threads.

    Attributes
    ----------
    band_hz : tuple of float
        Each band's centre.
    empty_bands : int
        Mel bands that hold no FFT bin, and so are always at the floor. Those that a preset's model has too
        are not counted.
    """

    def __init__(self, settings: FeatureSettings) -> None:
        self.settings, self.empty_bands = settings, 0
        self.band_hz: tuple[float, ...] = ()
        self._waveform = settings.features == "waveform"
        if self._waveform:
            return
        rate, n_fft, model = settings.sample_rate, settings.n_fft, settings.model
        self._whole_frames_only = isinstance(model.scaling, Scaling) and model.scaling.pads_logarithms
        padded_to = 0 if self._whole_frames_only else model.samples or 0
        self._stft = Stft(n_fft, settings.hop_length, settings.win_length or n_fft, model.analysis, padded_to)
        if settings.features == "stft":
            self.band_hz = tuple(k * rate / n_fft for k in range(self._stft.bins))
        else:
            bands = (settings.n_mels, settings.fmin, settings.fmax or rate / 2, model.analysis.mel)
            self._filters, self.band_hz = mel_filters(rate, n_fft, *bands), band_centres(*bands)
            self.empty_bands = 0 if settings.preset else self._filters.empty_bands

    def kinds(self, channels: int) -> tuple[str, ...]:
        """What each plane holds.

        That is a "waveform" or a "level" for each channel, then "phase", "intensity" or "gcc" planes.
        """
        levels = ("level",) * channels
        match self.settings.features:
            case "waveform":
                return ("waveform",) * channels
            case "log-mel" | "pcen":
                return levels
            case "stft":
                return levels + ("phase",) * channels
            case "mel-iv" if channels == 4:
                return levels + ("intensity",) * 3
            case "mel-gcc" if channels > 1:
                return levels + ("gcc",) * (channels * (channels - 1) // 2)
        need = (
            "the 4 FOA channels W, Y, Z, X" if self.settings.features == "mel-iv" else "at least 2 channels"
        )
        raise UsageError(
            f"{self.settings.spell('features')} {self.settings.features} needs {need}, but the audio has "
            f"{channels}; keep all channels, or use log-mel"
        )

    def shape(self, channels: int, samples: int) -> tuple[int, ...]:
        """The (planes, bands, frames) that a waveform gives, or its own (channels, samples)."""
        if self._waveform:
            return channels, samples
        return len(self.kinds(channels)), len(self.band_hz), self._stft.frames(samples)

    def valid_frames(self, real_samples: int, window_samples: int) -> int:
        """The frames that touch real samples. Under zero padding, later ones are exactly the floor or 0.

        For waveforms it counts samples. AST takes a frame that is partly padding as padding.
        """
        if self._waveform:
            return min(real_samples, window_samples)
        if self._whole_frames_only:
            return self._stft.frames(min(real_samples, window_samples))
        return min(self._stft.frames_touching(real_samples), self._stft.frames(window_samples))

    def __call__(self, samples: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The float32 row, as `shape` gives it, of (channels, samples) int16, float32 or float64 values."""
        # The kernel reads and writes raw memory, so these checks are what keeps it inside the arrays.
        if samples.dtype not in _NATIVE_TYPES:
            raise UsageError(f"samples are {samples.dtype}, but they must be int16, float32 or float64")
        shape = self.shape(*samples.shape)
        if out is None:
            out = np.empty(shape, np.float32)
        check_out(out, shape)
        if self._waveform:
            out[...] = as_float(samples)
            if samples.dtype != np.int16 and not np.isfinite(out).all():
                raise DataError("the audio holds NaN or infinity")
            return out
        if not out.flags.c_contiguous:
            out[...] = self(samples)
            return out

        kind, finite = self.settings.features, True
        if fused := self._stft.fused and kind != "stft":
            finite = self._stft.run_fused(samples, 0, self._filters, out[: len(samples)])
        if finite and not (fused and kind in ("log-mel", "pcen")):
            with np.errstate(all="ignore"):
                finite = self._from_spectra(samples, not fused, out)
        if not finite:
            raise DataError("the audio holds NaN, infinity or values too large to square")
        return out

    def _from_spectra(self, samples: np.ndarray, with_levels: bool, out: np.ndarray) -> bool:
        channels, length = samples.shape
        sounding = length if samples[:, -1].any() else length - int(np.argmax(samples[:, ::-1].any(axis=0)))
        valid = self.valid_frames(sounding, length)
        levels, others = out[:channels], out[channels:]
        levels[..., valid:], others[..., valid:] = FLOOR_DB, 0
        for frames, spectra in self._stft.spectra(samples, valid):
            match self.settings.features:
                case "stft":
                    planes.levels_and_phases(spectra, out[..., frames])
                    continue
                case "mel-iv":
                    planes.intensity_vectors(spectra, self._filters, others[..., frames])
                case "mel-gcc":
                    planes.cross_correlations(spectra, self.settings.n_fft, others[..., frames])
            if with_levels:
                magnitude = self.settings.model.analysis.magnitude
                planes.mel_levels(spectra, self._filters, magnitude, levels[..., frames])
        return bool(np.isfinite(out.max()))


def check_out(out: np.ndarray, shape: tuple[int, ...]) -> None:
    """Raise `UsageError` unless `out` can take float32 features of this shape."""
    if not (isinstance(out, np.ndarray) and out.shape == shape and out.dtype == np.float32):
        found = f"{out.dtype} {out.shape}" if isinstance(out, np.ndarray) else f"a {type(out).__name__}"
        raise UsageError(f"out is {found}, but it must be a float32 array of shape {shape}")
    if not out.flags.writeable:
        raise UsageError("out is read-only; pass a writable array, or leave it out")
