"""Options that define the features."""

from dataclasses import dataclass

from augkit import limits
from augkit.errors import UsageError
from augkit.options import Options, option

#: The level of digital silence and padding, exactly, in every plane of levels.
FLOOR_DB = -100.0


@dataclass(frozen=True, kw_only=True)
class FeatureSettings(Options):
    """Features"""

    features: str = option(
        "log-mel",
        "Log-mel; STFT magnitude and phase; log-mel with intensity vectors (FOA) or with GCC-PHAT (array).",
        choices=("log-mel", "stft", "mel-iv", "mel-gcc"),
    )
    sample_rate: int = option(
        16000, "Audio is resampled to this, in Hz.", least=1, most=limits.MAX_SAMPLE_RATE
    )
    n_fft: int = option(1024, "FFT size, in samples.", least=2, most=limits.MAX_FFT_SIZE)
    hop_length: int = option(320, "Samples from one frame to the next.", least=1)
    win_length: int | None = option(None, "Hann window, in samples. [default: the FFT size]", least=1)
    n_mels: int = option(40, "Mel bands.", least=1, most=limits.MAX_MELS)
    fmin: float = option(0.0, "Lowest frequency, in Hz.", least=0)
    fmax: float | None = option(None, "Highest frequency, in Hz. [default: half the sample rate]", above=0)

    def check(self) -> None:
        nyquist, spell = self.sample_rate / 2, self.spell
        if (self.win_length or 0) > self.n_fft:
            raise UsageError(
                f"{spell('win_length')} {self.win_length} is over {spell('n_fft')} {self.n_fft}; "
                f"lower it or raise {spell('n_fft')}"
            )
        if (self.fmax or 0) > nyquist:
            raise UsageError(
                f"{spell('fmax')} {self.fmax:g} is over half of {spell('sample_rate')} {self.sample_rate}; "
                f"use {nyquist:g} or less"
            )
        if self.fmin >= (self.fmax or nyquist):
            raise UsageError(
                f"{spell('fmin')} {self.fmin:g} must be below the highest frequency, "
                f"{self.fmax or nyquist:g} Hz"
            )
        if self.features == "mel-gcc" and self.n_mels > self.n_fft:
            raise UsageError(
                f"mel-gcc keeps {spell('n_mels')} {self.n_mels} lags, but {spell('n_fft')} {self.n_fft} "
                f"gives only {self.n_fft}; lower the first or raise the second"
            )
