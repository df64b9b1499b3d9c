"""Another microphone in another room, imitated on the spectrogram."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from augkit.augmentation.method import Batch, Draws, Sound, Uniform
from augkit.augmentation.methods.spectrogram.band_gain import BandGain
from augkit.errors import UsageError
from augkit.frontend.mel import band_centres
from augkit.frontend.settings import FeatureSettings
from augkit.kernels.room import add_decay, response_db
from augkit.options import option

#: The smooth curve is a sum of cosines over octaves; term k has a spread of k ** -_TERM_FALL.
_TERMS = 12
_TERM_FALL = 1.4
#: Its axis is linear below the first of these, and the first cosine turns at the second.
_KNEE_HZ, _TURN_HZ = 200.0, 8000.0
#: Rooms differ most in the bass, so the curve is weighted by (Hz / 1000) ** -_BASS_TILT, down to _BASS_HZ.
_BASS_TILT, _BASS_HZ = 0.2, 150.0
#: A room's response is Rayleigh distributed, and independent at frequencies this far apart (6.9 / RT60
#: at 0.4 s). A band averages as many values as it holds, so wide bands ripple less.
_COHERENCE_HZ = 17.0
_RIPPLE_REFERENCE_HZ = 100.0
#: Direct over reverberant energy, from across a room to arm's length.
_DIRECT_DB = (-9.0, 3.0)
#: Assumed for arrays that come without their settings.
_DEFAULT_FEATURES = FeatureSettings()


@dataclass(frozen=True, kw_only=True)
class Room(BandGain):
    """Imitate another microphone in another room: its response, its level and its reverberation."""

    name = "room"

    curve_db: float = option(4.0, "Spread of the microphone's smooth response.", least=0, most=30)
    ripple_db: float = option(3.2, "Spread of the room's ripple in a band 100 Hz wide.", least=0, most=30)
    level_db: float = option(3.0, "Spread of the overall level.", least=0, most=30)
    reverb: float = option(0.25, "Share of the rows that get a reverberant decay.", least=0, most=1)
    min_rt60: float = option(0.15, "Shortest time to decay by 60 dB, in seconds.", least=0.01, most=30)
    max_rt60: float = option(0.8, "Longest time to decay by 60 dB, in seconds.", least=0.01, most=30)

    def check(self) -> None:
        if self.min_rt60 > self.max_rt60:
            raise UsageError(
                f"{self.spell('min_rt60')} is {self.min_rt60:g}, but it must be at most max_rt60, "
                f"which is {self.max_rt60:g}; set both"
            )

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        channels, bands = self.gain_shape(batch)
        curves_db, ripple_db = _spreads(
            bands, batch.layout.band_hz, self.curve_db, self.ripple_db, self.level_db
        )
        normals = bands + len(curves_db)
        gain_db = np.empty((len(batch.values), channels, bands), np.float32)
        u = uniform(channels, 2, normals).reshape(-1, 2, normals)
        response_db(u, curves_db, ripple_db, gain_db.reshape(-1, bands))
        chance, length, distance = uniform(3, channels).swapaxes(0, 1)
        return {
            "gain_db": gain_db,
            "rt60_seconds": (chance < self.reverb)
            * (self.min_rt60 + length * (self.max_rt60 - self.min_rt60)),
            "direct_db": _DIRECT_DB[0] + distance * (_DIRECT_DB[1] - _DIRECT_DB[0]),
        }

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        super().apply(batch, draws, out)
        layout = batch.layout
        add_decay(
            out,
            batch.valid,
            draws["rt60_seconds"],
            draws["direct_db"],
            layout.frame_seconds or _DEFAULT_FEATURES.hop_length / _DEFAULT_FEATURES.sample_rate,
            batch.level_planes,
            layout.exponent,
            layout.floor,
        )

    def filter(self, sound: Sound, drawn: Draws, band_hz: tuple[float, ...]) -> np.ndarray:
        from augkit.augmentation.methods.spectrogram.band_filter import filtered

        samples = super().filter(sound, drawn, band_hz)
        if not drawn["rt60_seconds"].any():
            return samples
        rooms = _responses(drawn["rt60_seconds"], drawn["direct_db"], sound.sample_rate)
        return filtered(sound._replace(samples=samples), rooms, 0)


def _responses(rt60_seconds: np.ndarray, direct_db: np.ndarray, sample_rate: int) -> np.ndarray:
    """(channels, taps) of unit energy: the direct sound, and then noise that decays by 60 dB in RT60."""
    responses = np.zeros((len(rt60_seconds), round(rt60_seconds.max() * sample_rate) + 2), np.float32)
    for response, rt60, direct in zip(responses, rt60_seconds, direct_db, strict=True):
        share = 1 / (1 + 10 ** (direct / 10)) if rt60 else 0
        taps = round(rt60 * sample_rate) + 1
        noise = np.random.default_rng(np.float64(rt60).view(np.uint64)).standard_normal(taps, np.float32)
        tail = noise * np.exp(np.linspace(0, np.log(1e-3), taps, dtype=np.float32))
        response[0], response[1 : 1 + taps] = np.sqrt(1 - share), tail * np.sqrt(share) / np.linalg.norm(tail)
    return responses


@lru_cache(maxsize=64)
def _spreads(
    bands: int, band_hz: tuple[float, ...] | None, curve_db: float, ripple_db: float, level_db: float
) -> tuple[np.ndarray, np.ndarray]:
    """The (terms, bands) curves that normal draws weight, level first, and the ripple's (bands,) spread."""
    hz = np.array(band_hz or band_centres(bands, 0.0, _DEFAULT_FEATURES.sample_rate / 2))
    terms = np.arange(1.0, _TERMS + 1)[:, None]
    spreads = terms**-_TERM_FALL
    spreads *= curve_db / np.sqrt((spreads**2).sum() / 2)
    curves = spreads * np.cos(np.pi * terms * np.log1p(hz / _KNEE_HZ) / np.log1p(_TURN_HZ / _KNEE_HZ))
    curves *= (np.maximum(hz, _BASS_HZ) / 1000) ** -_BASS_TILT
    width_hz = np.gradient(hz) if bands > 1 else 2 * hz
    ripple = ripple_db * np.sqrt((_COHERENCE_HZ + _RIPPLE_REFERENCE_HZ) / (_COHERENCE_HZ + width_hz))
    return np.vstack([np.full(bands, level_db), curves]).astype(np.float32), ripple.astype(np.float32)
