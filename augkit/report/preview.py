"""One clip before and after each method, without building a set."""

import os
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from augkit.audio.load import load_audio
from augkit.audio.resample import as_float
from augkit.augmentation.arrays.runnable import runnable
from augkit.augmentation.method import Layout, Sound
from augkit.augmentation.policy import Policy, as_policies
from augkit.augmentation.randomness import Randomness, key_of
from augkit.augmentation.render import Rendered, Source, render
from augkit.augmentation.window import RowMaker, Window
from augkit.build.settings import DEFAULT_METHOD
from augkit.errors import DataError, UsageError, require_known
from augkit.frontend.log_mel import as_waveform
from augkit.frontend.rows import RowSettings
from augkit.frontend.settings import FeatureSettings
from augkit.options import given_for, names_of
from augkit.report.figures import Plot
from augkit.report.sample import log_mel_at
from augkit.report.settings import DEFAULT_SECONDS, MAX_CHILDREN, PreviewSettings
from augkit.report.spectrograms import Member, draw_panels, family_panels, spell_record
from augkit.seld.settings import SPATIAL_OF_FEATURES
from augkit.store.recipe import Recipe

Audio = str | os.PathLike | ArrayLike


class Child(NamedTuple):
    method: Policy
    #: The policy as it was asked for.
    title: str
    number: int
    #: The waveform, and the names of the steps that changed it.
    sound: Sound
    heard: list[str]


class Preview:
    """A clip and its children. The arguments are those of `plot_preview`."""

    def __init__(self, audio: Audio, method: Any, partner: Audio | None, options: dict[str, Any]) -> None:
        require_known("preview option", options, names_of(PreviewSettings, FeatureSettings))
        self._settings = PreviewSettings(**given_for(options, PreviewSettings))
        self._features = FeatureSettings(**given_for(options, FeatureSettings))
        #: Whether every step works on the samples. The picture then shows the log-mel of the result.
        self._gives_audio = self._features.features == "waveform"
        if self._gives_audio:
            self._features = log_mel_at(self._features.sample_rate)
        methods = {
            one.name: runnable(one, "waveform" if self._gives_audio else "spectrogram", partner is not None)
            for one in as_policies(method)
        }
        self._check(list(methods.values()), partner is not None)
        self._name, self._partner_name = _name_of(audio), _name_of(partner)
        self.parent = self._load(audio, self._settings.start)
        self._partner = None if partner is None else self._load(partner, 0)
        if self._partner and len(self._partner.samples) != len(self.parent.samples):
            raise DataError(
                f"the clip has {len(self.parent.samples)} channels but the partner has "
                f"{len(self._partner.samples)}; pass --channels mean"
            )
        self.children = [
            self._child(method, title, number + 1)
            for title, method in methods.items()
            for number in range(self._settings.draws)
        ]

    def figure(self) -> Plot:
        families, layout = self.families()
        return draw_panels(family_panels(families), layout)

    def families(self) -> tuple[list[list[Member]], Layout]:
        """For each child the levels of its parents and its own, and what their axes mean."""
        sounds = [self.parent, self._partner or self.parent, *(child.sound for child in self.children)]
        longest = max(sound.samples.shape[1] for sound in sounds) / self._features.sample_rate
        recipe = self._recipe(self._settings.duration or longest, len(self.parent.samples))

        maker = recipe.row_maker

        def member(values: np.ndarray, title: str, detail: str) -> Member:
            return Member(values[0, : recipe.channel_count], title, detail)

        parent, partner = maker(sounds[:1]), maker(sounds[1:2])
        parents = [
            member(parent.values, "Parent", self._name),
            member(partner.values, "Partner", self._partner_name),
        ]
        families = []
        for method, title, number, *_ in self.children:
            made = self._render(method, number, maker)
            drawn = spell_record(made.record, [step.name for step in method.steps], method.is_fixed)
            child = member((made.batch or maker(made.audio)).values, title, drawn)
            families.append([*parents[: 1 + made.record.ran[0, method.partner_steps].any()], child])
        return families, recipe.layout

    def _check(self, methods: list[Policy], has_partner: bool) -> None:
        paired = [method.steps[step].name for method in methods for step in method.partner_steps]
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
        channels = recipe.rows.decoded_channels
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

    def _child(self, method: Policy, title: str, number: int) -> Child:
        for step in method.on_waveform:
            step.check_sound(len(self.parent.samples), self.parent.spatial)
        # The picture's width depends on the children's lengths, so a first pass takes only their sound.
        recipe = self._recipe(
            self.parent.samples.shape[1] / self.parent.sample_rate, len(self.parent.samples)
        )
        made = self._render(method, number, recipe.row_maker)
        ran = compress(method.steps, made.record.ran[0])
        heard = [step.name for step in ran if self._gives_audio or step.domain == "waveform"]
        return Child(method, title, number, made.audio[0], heard)

    def _render(self, method: Policy, number: int, maker: RowMaker) -> Rendered:
        # Options are left out of the key, so that two settings of one method are shown on the same draws.
        key = key_of(self._settings.seed, *(step.name for step in method.steps), number)
        chance = Randomness.keyed(np.array([key]), np.array([self._settings.seed + number]))
        window = Window((self._settings.duration or np.inf) * self.parent.sample_rate)
        sounds = [self.parent, self._partner or self.parent]
        source = Source(
            sound=sounds.__getitem__, front_end=None if self._gives_audio else maker, window=window
        )
        return render(method, source, np.array([[0] + [1] * len(method.partners)]), chance)


def plot_preview(
    audio: Audio,
    method: Any = DEFAULT_METHOD,
    *,
    partner: Audio | None = None,
    draws: int = 1,
    seed: int = 0,
    **options: Any,
) -> Plot:
    """Draw one clip before and after each method, as `augkit preview` does.

    Parameters
    ----------
    audio, partner
        A file, or (samples,) or (channels, samples) at `sample_rate`. `partner` is the second parent of
        the methods that take one.
    method
        A method or a list of them, in any form that `augkit.balance` takes.
    draws, seed
        How many children each method makes, and what decides their draws.
    **options
        The command's other options: `start`, `duration`, `channels`, `spatial`, `preset`, `features`,
        `sample_rate`, `n_fft`, `hop_length`, `win_length`, `n_mels`, `fmin` and `fmax`.

    Returns
    -------
    matplotlib.figure.Figure
        One row for each child.
    """
    return Preview(audio, method, partner, options | {"draws": draws, "seed": seed}).figure()


def _name_of(audio: Audio | None) -> str:
    return Path(audio).name if isinstance(audio, str | os.PathLike) else ""
