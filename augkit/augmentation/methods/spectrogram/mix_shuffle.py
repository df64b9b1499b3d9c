"""mix&shuffle (Inoue et al. 2018): a new clip from the shuffled chunks of two clips of one class."""

from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from augkit.augmentation.method import Batch, Draws, SpectrogramMethod, Uniform
from augkit.events import cut_events, join_events
from augkit.kernels.mixing import lay_chunks, mix_chunks
from augkit.options import option


@dataclass(frozen=True, kw_only=True)
class MixShuffle(SpectrogramMethod):
    """Cut two clips of one class into chunks, shuffle each clip's chunks, and mix the two."""

    name: ClassVar = "mix-shuffle"
    keeps: ClassVar = "directions"
    partner: ClassVar = "same-class"

    chunks: int = option(4, "Chunks in each clip.", least=2, most=1000)
    mode: str = option(
        "average",
        "Average the clips' power, or take each chunk from one clip.",
        choices=("average", "splice"),
    )

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        orders = uniform(3, self.chunks).argsort(axis=2)
        spliced = orders[:, 2] < (self.chunks // 2 if self.mode == "splice" else 0)
        partner_valid = cast(Batch, batch.partner).valid
        return {"pieces": lay_chunks(orders[:, :2].copy(), batch.valid, partner_valid, spliced)}

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        first, second, layout = batch.values, cast(Batch, batch.partner).values, batch.layout
        splice, pieces, levels = self.mode == "splice", draws["pieces"], batch.level_planes
        mix_chunks(first, second, pieces, splice, layout.exponent, layout.floor, out)
        if levels < out.shape[1]:
            out[:, levels:] = self._directions(batch, pieces)

    def _directions(self, batch: Batch, pieces: np.ndarray) -> np.ndarray:
        """Angles cannot be averaged, so each cell takes its phase or direction from the louder parent."""
        laid, loudness, levels = [], [], batch.level_planes
        for parent, values in enumerate((batch.values, cast(Batch, batch.partner).values)):
            alone = np.zeros_like(values)
            alone[:, :levels] = -np.inf
            for example, (start, to, frames) in (
                (example, piece) for example, own in enumerate(pieces[:, parent]) for piece in own
            ):
                alone[example, ..., to : to + frames] = values[example, ..., start : start + frames]
            laid.append(alone[:, levels:])
            loudness.append(alone[:, :levels].max(axis=(1, 2) if batch.layout.lags else 1, keepdims=True))
        return np.where(loudness[0] >= loudness[1], laid[0], laid[1])

    def valid_after(self, batch: Batch, draws: Draws) -> np.ndarray:
        return np.maximum(batch.valid, cast(Batch, batch.partner).valid)

    def move_events(
        self, events: np.ndarray, partner_events: np.ndarray | None, drawn: Draws, batch: Batch, example: int
    ) -> np.ndarray:
        first, second = (
            np.concatenate([cut_events(own, start, start + length, to) for start, to, length in pieces])
            for own, pieces in zip(
                (events, cast(np.ndarray, partner_events)),
                drawn["pieces"] * batch.layout.frame_seconds,
                strict=True,
            )
        )
        return join_events(first, second)
