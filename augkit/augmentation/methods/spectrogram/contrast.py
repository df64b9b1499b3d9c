"""More or less contrast over time."""

from dataclasses import dataclass

from augkit.augmentation.method import Batch, Draws, Uniform
from augkit.augmentation.methods.spectrogram.decibels import DecibelMethod
from augkit.kernels.levels import scale_contrast
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class Contrast(DecibelMethod):
    """Widen or narrow each band's swings around its mean level, like an expander or a compressor."""

    name = "contrast"
    # It also scales the level differences between channels, which carry direction.
    keeps = "events"

    max_factor: float = option(1.35, "Swings grow or shrink by up to this factor.", least=1, most=10)

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        return {"factor": self.max_factor ** (2 * uniform() - 1)}

    def change(self, batch: Batch, draws: Draws, floor: float) -> None:
        scale_contrast(batch.values, batch.valid, batch.examples, draws["factor"], batch.level_planes, floor)
