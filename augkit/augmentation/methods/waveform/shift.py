"""A shift in time."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Draws, Sound, WaveformMethod
from augkit.events import cut_events
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Shift(WaveformMethod):
    """Move the clip earlier or later; what leaves at one end returns at the other."""

    name = "shift"
    keeps = "directions"

    max_share: float = option(0.5, "Largest shift either way, as a share of the clip.", least=0, most=1)
    max_seconds: float | None = option(None, "Largest shift either way, if that is less.", least=0)
    wrap: bool = option(True, "If false, what leaves is lost and silence takes its place.")
    fade_seconds: float = option(0.005, "Fade on each side of the seam, against a click.", least=0, most=10)

    def draw(self, rng: np.random.Generator, sound: Sound) -> Draws:
        most = self.max_share * sound.samples.shape[1]
        if self.max_seconds is not None:
            most = min(most, self.max_seconds * sound.sample_rate)
        return {"delay_samples": round(most * (2 * rng.random() - 1))}

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        samples, delay = sound.samples, int(drawn["delay_samples"])
        length = samples.shape[1]
        seam = delay if delay >= 0 else length + delay
        shifted = np.empty(samples.shape, np.float32)
        shifted[:, seam:] = samples[:, : length - seam] if self.wrap or delay >= 0 else 0
        shifted[:, :seam] = samples[:, length - seam :] if self.wrap or delay < 0 else 0
        if fade := min(round(self.fade_seconds * sound.sample_rate), seam, length - seam):
            shifted[:, seam - fade : seam + fade] *= np.abs(np.arange(-fade, fade, dtype=np.float32)) / fade
        return shifted

    def move_events(self, events: np.ndarray, drawn: Draws, sound: Sound) -> np.ndarray:
        seconds = sound.samples.shape[1] / sound.sample_rate
        delay = int(drawn["delay_samples"]) / sound.sample_rate
        seam = delay if delay >= 0 else seconds + delay
        later = cut_events(events, 0, seconds - seam, to=seam)
        earlier = cut_events(events, seconds - seam, seconds)
        if self.wrap:
            return np.concatenate([earlier, later])
        return later if delay >= 0 else earlier
