"""Decides what `auto` means for one kind of label and, where there are labels, for one training split."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from augkit.augmentation.auto.steps import ROTATE, STEPS, Step
from augkit.augmentation.method import SpectrogramMethod

if TYPE_CHECKING:
    from augkit.augmentation.auto.probe import Probe
    from augkit.augmentation.auto.sample import Examples

#: A step may add this much to the probe's error: a little for noise, a share of the error, and a cap. Most
#: useful steps cost a linear model something, and the higher its error, the more a network has to gain.
_NOISE, _SHARE, _CAP = 0.015, 0.3, 0.09
#: The share of its lead over guessing that a probe trained on real rows may lose on augmented ones.
_LOST = 0.4
#: If training with the step does not undo the harm, it may lose only this much, or this share of its error.
_LASTING, _LASTING_SHARE = 0.05, 0.6


class Choice(NamedTuple):
    """What `auto` stands for."""

    #: Policy text, which gives the same rows when it is passed back.
    text: str
    #: A sentence for each step that was weakened or left out.
    reasons: tuple[str, ...]


def choose(
    examples: Examples | None = None,
    *,
    label_kind: str = "class",
    output: Literal["spectrogram", "waveform"] = "spectrogram",
    can_rotate: bool = False,
    partners: bool = True,
) -> Choice:
    """The steps that keep these labels right, each as strong as the examples allow.

    Parameters
    ----------
    examples
        A split's real training rows. Without them, no step is checked.
    label_kind : {"none", "class", "multi", "events", "directions"}
    output
        What the policy must give.
    can_rotate
        Whether the audio is at hand, and is known to be four channels of FOA or of the DCASE array.
    partners
        Whether a step can be given a second clip.
    """
    probe = _probe(examples) if examples else None
    texts = [ROTATE.text(0)] if can_rotate and label_kind == "directions" else []
    reasons = []
    if examples and not probe:
        reasons.append("No step was checked, because that takes two classes with two training rows each.")
    for step in STEPS[output]:
        if issubclass(step.method, SpectrogramMethod) and step.method.partner and not partners:
            continue
        if fault := _fault(step, label_kind):
            reasons.append(f"{step.name} is left out: {fault}.")
            continue
        strength, reason = _strongest(step, probe)
        texts += [] if strength is None else [step.text(strength)]
        reasons += [reason] if reason else []
    return Choice("+".join(texts) or "copy", tuple(reasons))


def _probe(examples: Examples) -> Probe | None:
    # Loaded here, since `augment` and dry runs never need them.
    from augkit.augmentation.auto.probe import Probe
    from augkit.augmentation.auto.sample import draw_sample

    sample = draw_sample(examples)
    return sample and Probe(sample)


def _fault(step: Step, label_kind: str) -> str | None:
    """Why the step cannot keep such labels right."""
    if label_kind == "directions" and step.method.keeps != "directions":
        return "it would change the directions"
    if label_kind in ("events", "directions") and step.cuts:
        return "it could push a labelled event out of the clip"
    return None


def _strongest(step: Step, probe: Probe | None) -> tuple[int | None, str | None]:
    """The first of the step's strengths that the probe allows, and the reason if that is not the fullest."""
    harm = None
    for strength in range(len(step.strengths)):
        method = step.on_spectrogram(strength)
        if probe is None or method is None:
            return strength, None
        if not (found := _harm(method, probe)):
            return strength, harm and f"{step.name} is weakened: at full strength {harm}."
        harm = harm or found
    return None, f"{step.name} is left out: {harm}."


def _harm(method: SpectrogramMethod, probe: Probe) -> str | None:
    errors, before = probe.errors_with(method), probe.error
    lasting, least = errors.trained - before, 1.1 * probe.one_row
    if lasting > max(min(_NOISE + _SHARE * before, _CAP), least):
        return f"it raised a quick classifier's error from {before:.0%} to {errors.trained:.0%}"
    # In very clean sounds, traces of the step can give away the class of a row that sounds like another.
    allowed = max(_LOST * (probe.chance - before), 2 * _CAP)
    if lasting > _NOISE:
        allowed = min(allowed, max(_LASTING, _LASTING_SHARE * before, least))
    if errors.untrained - before > allowed:
        return f"a quick classifier mistook {errors.untrained:.0%} of its rows, and {before:.0%} of real ones"
    return None
