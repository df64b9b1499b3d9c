"""Moves every source of a four-channel recording by swapping and negating its channels."""

from dataclasses import dataclass

import numpy as np

from augkit.augmentation.method import Draws, Sound, WaveformMethod
from augkit.errors import UsageError
from augkit.options import option
from augkit.seld.symmetries import Rewiring, Symmetry, rewirings


@dataclass(frozen=True, kw_only=True)
class Rotate(WaveformMethod):
    """Turn or mirror the sound field of FOA or array audio, and its direction labels with it.

    Azimuth becomes ±azimuth + a multiple of 90 degrees, and elevation ±elevation. That gives 16 symmetries
    for first-order Ambisonics (W, Y, Z, X), and 8 that take the DCASE array's capsules onto each other.
    Options that are left out are drawn. The symmetry that changes nothing is used only if it alone fits.
    """

    name = "rotate"
    keeps = "directions"

    format: str | None = option(
        None, "What the four channels are. [default: what the layout says]", choices=("foa", "mic")
    )
    turn: int | None = option(
        None, "Degrees added to the azimuth, a multiple of 90. [default: drawn]", least=-360, most=360
    )
    mirror: bool | None = option(None, "Negate the azimuth before turning. [default: drawn]")
    flip: bool | None = option(None, "Negate the elevation. [default: drawn]")

    def check(self) -> None:
        if (self.turn or 0) % 90:
            raise UsageError(f"rotate option turn is {self.turn}, but it must be a multiple of 90")

    def check_sound(self, channels: int, spatial: str | None) -> None:
        if channels != 4:
            raise UsageError(
                f"rotate needs the 4 channels of FOA or array audio, but this has {channels}; "
                "keep all four channels, or choose another method"
            )
        self._choices(spatial)

    def draw(self, rng: np.random.Generator, sound: Sound) -> Draws:
        self.check_sound(len(sound.samples), sound.spatial)
        choices = self._choices(sound.spatial)
        # A parent's children take turns, so that none repeats before every symmetry has been used.
        index = rng.integers(len(choices)) if sound.turn is None else sound.turn % len(choices)
        return choices[index].symmetry._asdict()

    def apply(self, sound: Sound, drawn: Draws) -> np.ndarray:
        symmetry = _symmetry(drawn)
        rewiring = next(one for one in self._choices(sound.spatial) if one.symmetry == symmetry)
        rotated = np.empty(sound.samples.shape, np.float32)
        for new, old, sign in zip(rotated, rewiring.channels, rewiring.signs, strict=True):
            np.multiply(sound.samples[old], sign, out=new)
        return rotated

    def move_events(self, events: np.ndarray, drawn: Draws, sound: Sound) -> np.ndarray:
        moved = events.copy()
        moved["azimuth"], moved["elevation"] = _symmetry(drawn).move(events["azimuth"], events["elevation"])
        return moved

    def _choices(self, spatial: str | None) -> list[Rewiring]:
        if self.format and spatial and self.format != spatial:
            raise UsageError(
                f"rotate option format is {self.format!r}, but the layout says {spatial!r}; leave it out"
            )
        spatial = self.format or spatial
        if spatial is None:
            raise UsageError(
                "rotate cannot tell what the four channels are; use rotate:format=foa for Ambisonics "
                "(W, Y, Z, X) or rotate:format=mic for the DCASE tetrahedral array"
            )
        fitting = [one for one in rewirings(spatial) if self._allows(one.symmetry)]
        if not fitting:
            raise UsageError(
                "these rotate options do not take the array's capsules onto each other: a turn of 90 or 270 "
                "needs exactly one of mirror and flip, and a turn of 0 or 180 needs both or neither"
            )
        return [one for one in fitting if one.symmetry != Symmetry(0, 1, 1)] or fitting

    def _allows(self, symmetry: Symmetry) -> bool:
        return (
            (self.turn is None or self.turn % 360 == symmetry.turn)
            and self.mirror in (None, symmetry.azimuth_sign < 0)
            and self.flip in (None, symmetry.elevation_sign < 0)
        )


def _symmetry(drawn: Draws) -> Symmetry:
    return Symmetry(*(int(drawn[name]) for name in Symmetry._fields))
