"""SpecAugment (Park et al. 2019), with the mask sizes of both papers that augkit implements."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from augkit.augmentation.method import Batch, Draws, SpectrogramMethod, Uniform
from augkit.kernels.masks import apply_masks, place_stripes, warp_time
from augkit.options import option

ANY_WIDTH = 2**31


class Stripes(NamedTuple):
    """How many masks one axis gets, how wide each is, and the largest share of the axis that each covers."""

    fewest: int
    most: int
    narrowest: int
    widest: int
    share: float = 1.0


class Policy(NamedTuple):
    bands: Stripes
    frames: Stripes
    warp: int = 0
    #: Sized for 80 bands at 10 ms, and scaled to the features at hand.
    published: bool = False


POLICIES = {
    "light": Policy(Stripes(1, 1, 1, ANY_WIDTH, 0.1), Stripes(1, 1, 1, ANY_WIDTH, 0.1)),
    "sins": Policy(Stripes(1, 2, 10, 15), Stripes(1, 1, 5, 10)),
    "LB": Policy(Stripes(1, 1, 0, 27), Stripes(1, 1, 0, 100), 80, published=True),
    "LD": Policy(Stripes(2, 2, 0, 27), Stripes(2, 2, 0, 100), 80, published=True),
    "SM": Policy(Stripes(2, 2, 0, 15), Stripes(2, 2, 0, 70, 0.2), 40, published=True),
    "SS": Policy(Stripes(2, 2, 0, 27), Stripes(2, 2, 0, 70, 0.2), 40, published=True),
}


@dataclass(frozen=True, kw_only=True)
class SpecAugment(SpectrogramMethod):
    """Hide stripes of bands and of frames under the mean level, and optionally warp time."""

    name: ClassVar = "specaugment"
    keeps: ClassVar = "directions"
    in_place: ClassVar = True

    policy: str = option(
        "light",
        "Mask sizes: at most 10% of each axis, the first paper's, or Park's.",
        choices=tuple(POLICIES),
    )
    axes: str = option("both", "Which axes get masks.", choices=("both", "frequency", "time"))
    freq_masks: int | None = option(None, "Masks of bands, in place of the policy's.", least=0, most=100)
    max_bands: int | None = option(None, "Widest mask of bands, likewise.", least=0, most=ANY_WIDTH)
    time_masks: int | None = option(None, "Masks of frames, likewise.", least=0, most=100)
    max_frames: int | None = option(None, "Widest mask of frames, likewise.", least=0, most=ANY_WIDTH)
    warp_frames: int | None = option(None, "Farthest time warp, likewise.", least=0, most=ANY_WIDTH)
    per_channel: bool = option(False, "Draw masks for each channel apart.")

    def draw(self, uniform: Uniform, batch: Batch) -> Draws:
        _, planes, bands, _ = batch.values.shape
        policy = _fitted_policy(self, bands, batch.layout.frame_seconds)
        # One more draw serves all planes of phase or direction.
        drawing = min(planes, batch.level_planes + 1) if self.per_channel else 1
        draws = {
            name: place_stripes(uniform(drawing, most, 3), lengths, fewest, narrowest, widest, share)
            for name, lengths, (fewest, most, narrowest, widest, share) in (
                ("bands", np.array([bands]), policy.bands),
                ("frames", batch.valid, policy.frames),
            )
        }
        if policy.warp:
            draws["warp"] = _draw_warp(uniform(2), batch.valid, policy.warp)
        return draws

    def apply(self, batch: Batch, draws: Draws, out: np.ndarray) -> None:
        values, level_planes, floor = batch.values, batch.level_planes, batch.layout.floor
        if "warp" in draws:
            warp_time(values, batch.valid, draws["warp"], level_planes, floor, out)
            values = out
        apply_masks(values, batch.valid, draws["bands"], draws["frames"], level_planes, floor, out)

    def move_events(
        self, events: np.ndarray, partner_events: np.ndarray | None, drawn: Draws, batch: Batch, example: int
    ) -> np.ndarray:
        if "warp" not in drawn or drawn["warp"][0] == drawn["warp"][1]:
            return events
        last, seconds = batch.valid[example] - 1, batch.layout.frame_seconds
        before, after = (np.array([0, frame, last, ANY_WIDTH]) * seconds for frame in drawn["warp"])
        moved = events.copy()
        for edge in ("onset", "offset"):
            moved[edge] = np.interp(events[edge], before, after)
        return moved


@lru_cache(maxsize=256)
def _fitted_policy(method: SpecAugment, band_count: int, frame_seconds: float | None) -> Policy:
    bands, frames, warp, published = POLICIES[method.policy]
    if published:
        pace = 0.01 / (frame_seconds or 0.01)
        bands = bands._replace(widest=round(bands.widest * band_count / 80))
        frames, warp = frames._replace(widest=round(frames.widest * pace)), round(warp * pace)
    return Policy(
        _overridden(bands, 0 if method.axes == "time" else method.freq_masks, method.max_bands),
        _overridden(frames, 0 if method.axes == "frequency" else method.time_masks, method.max_frames),
        warp if method.warp_frames is None else method.warp_frames,
    )


def _overridden(stripes: Stripes, count: int | None, widest: int | None) -> Stripes:
    if count is not None:
        stripes = stripes._replace(fewest=count, most=count)
    return stripes if widest is None else stripes._replace(widest=widest, share=1.0)


def _draw_warp(u: np.ndarray, valid: np.ndarray, farthest: int) -> np.ndarray:
    """(examples, 2): a frame and where it moves to. Both stay off the ends, which do not move."""
    reach = np.clip((valid - 3) // 2, 0, farthest)
    source = reach + 1 + (u[:, 0] * np.maximum(valid - 2 * reach - 2, 0)).astype(np.int64)
    target = source - reach + (u[:, 1] * (2 * reach + 1)).astype(np.int64)
    return np.stack([source, target], axis=1).astype(np.int32)
