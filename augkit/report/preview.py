"""One clip before and after each method, without building a set."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from augkit.audio.load import load_audio
from augkit.audio.resample import as_float
from augkit.audio.windows import pad
from augkit.augmentation.chain import Chain, parse_methods
from augkit.augmentation.method import Batch, Draws, Layout, Sound
from augkit.augmentation.randomness import key_of, keyed_uniform
from augkit.build.recipe import Recipe
from augkit.errors import DataError, UsageError, require_known
from augkit.frontend.log_mel import as_waveform
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.options import given_for, names_of
from augkit.report.figures import Plot
from augkit.report.settings import DEFAULT_SECONDS, MAX_CHILDREN, PreviewSettings
from augkit.report.spectrograms import Member, draw_panels, family_panels, spell_draws
from augkit.seld.settings import SPATIAL_OF_FEATURES

Audio = str | os.PathLike | ArrayLike


class Child(NamedTuple):
    method: Chain
    #: The waveform after the chain's waveform methods, and what they drew.
    sound: Sound
    drawn: list[Draws]
    key: np.uint64


class Preview:
    """A clip and its children. The arguments are those of `plot_preview`."""

    def __init__(self, audio: Audio, method: Any, partner: Audio | None, options: dict[str, Any]) -> None:
        require_known("preview option", options, names_of(PreviewSettings, FeatureSettings))
        self._settings = PreviewSettings(**given_for(options, PreviewSettings))
        self._features = FeatureSettings(**given_for(options, FeatureSettings))
        methods = list({chain.name: chain for chain in parse_methods(method)}.values())
        self._check(methods, partner is not None)
        self._name, self._partner_name = _name_of(audio), _name_of(partner)
        self.parent = self._load(audio, self._settings.start)
        self._partner = None if partner is None else self._load(partner, 0)
        if self._partner and len(self._partner.samples) != len(self.parent.samples):
            raise DataError(
                f"the clip has {len(self.parent.samples)} channels but the partner has "
                f"{len(self._partner.samples)}; pass --channels mean"
            )
        self.children = [
            self._child(method, number + 1) for method in methods for number in range(self._settings.draws)
        ]

    def figure(self) -> Plot:
        families, layout = self.families()
        return draw_panels(family_panels(families), layout)

    def families(self) -> tuple[list[list[Member]], Layout]:
        """For each child the levels of its parents and its own, and what their axes mean."""
        sounds = [self.parent, self._partner or self.parent, *(child.sound for child in self.children)]
        longest = max(sound.samples.shape[1] for sound in sounds) / self._features.sample_rate
        recipe = self._recipe(self._settings.duration or longest, len(self.parent.samples))

        def batch_of(sound: Sound) -> Batch:
            values = recipe.extractor(pad(sound.samples, recipe.window_samples, "zero"))
            return Batch(values[None], np.array([recipe.valid_frames(sound.samples.shape[1])]), recipe.layout)

        def member(values: np.ndarray, title: str, detail: str) -> Member:
            return Member(values[0, : recipe.channel_count], title, detail)

        parent, partner = batch_of(sounds[0]), batch_of(sounds[1])
        parents = [
            member(parent.values, "Parent", self._name),
            member(partner.values, "Partner", self._partner_name),
        ]
        families = []
        for method, sound, drawn, key in self.children:
            batch, partners = batch_of(sound), [partner] * len(method.partners)
            out = batch.values.copy()
            _, record = method.run(batch, partners, keyed_uniform(np.array([key])), out)
            child = member(out, method.name, spell_draws([*drawn, *(step.draws for step in record)]))
            families.append([*parents[: 1 + bool(partners)], child])
        return families, recipe.layout

    def _check(self, methods: list[Chain], has_partner: bool) -> None:
        paired = [method.name for method in methods if method.partners]
        if paired and not has_partner:
            raise UsageError(f"{paired[0]} takes a second parent; name another clip with --partner")
        if has_partner and not paired:
            raise UsageError("none of these methods takes a second parent; leave --partner off")
        if (count := len(methods) * self._settings.draws) > MAX_CHILDREN:
            raise UsageError(
                f"these methods and --draws give {count} children, but one picture holds {MAX_CHILDREN}; "
                "lower --draws, or preview fewer methods at once"
            )

    def _recipe(self, seconds: float, channels: int) -> Recipe:
        rows = RowSettings(duration=seconds, channels=self._settings.channels)
        if rows.channels == "split":
            raise UsageError(
                "--channels is split, but a preview has one clip; pick a channel, as in --channels 0"
            )
        implied = SPATIAL_OF_FEATURES.get(self._features.features)
        return Recipe(
            Path(), self._features, rows, channels, (), "none", (), self._settings.spatial or implied
        )

    def _load(self, audio: Audio, start: float) -> Sound:
        rate, seconds = self._features.sample_rate, self._settings.duration or DEFAULT_SECONDS
        recipe = self._recipe(1 / rate, 4)  # Four channels suit every kind of feature.
        channels = recipe.decoded_channels
        if isinstance(audio, str | os.PathLike):
            samples, _ = load_audio(
                audio, sample_rate=rate, channels=channels, start=start, end=start + seconds
            )
        else:
            if channels or start:
                raise UsageError("channels and start are for files; slice the array instead")
            samples = np.atleast_2d(as_waveform(audio))
            if samples.ndim > 2:
                raise UsageError(
                    f"the waveform is shaped {samples.shape}, but one clip is (channels, samples)"
                )
            samples = as_float(samples[:, : max(1, round(seconds * rate))]).astype(np.float32)
        samples.flags.writeable = False
        return Sound(samples, rate, recipe.spatial)

    def _child(self, method: Chain, number: int) -> Child:
        # Options are left out of the key, so that two settings of one method are shown on the same draws.
        key = key_of(self._settings.seed, *(step.name for step in method.steps), number)
        rng, drawn = np.random.default_rng(key), []
        sound = self.parent._replace(turn=self._settings.seed + number)
        for step in method.on_waveform:
            step.check_sound(len(sound.samples), sound.spatial)
            drawn.append(step.draw(rng, sound))
            sound = sound._replace(samples=step.apply(sound, drawn[-1]))
        if self._settings.duration:
            window = max(1, round(self._settings.duration * sound.sample_rate))
            sound = sound._replace(samples=sound.samples[:, :window])
        return Child(method, sound, drawn, key)


def plot_preview(
    audio: Audio, method: Any = "rayleigh", *, partner: Audio | None = None, **options: Any
) -> Plot:
    """Draw one clip before and after each method, as `augkit preview` does.

    Parameters
    ----------
    audio, partner
        A file, or (samples,) or (channels, samples) at `sample_rate`. `partner` is the second parent of
        the methods that take one.
    method
        A method or a list of them, in any form that `augkit.balance` takes.
    **options
        Any option of the command, with underscores: `draws=3`, `seed=1`, `sample_rate=8000`, `n_mels=64`.

    Returns
    -------
    matplotlib.figure.Figure
        One row for each child.
    """
    return Preview(audio, method, partner, options).figure()


def _name_of(audio: Audio | None) -> str:
    return Path(audio).name if isinstance(audio, str | os.PathLike) else ""
