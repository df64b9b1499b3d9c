"""Settles what `augment` means for one training split."""

from typing import Any

import numpy as np

from augkit.augmentation.auto.choice import Choice, choose
from augkit.augmentation.auto.sample import Examples
from augkit.augmentation.method import Batch
from augkit.augmentation.policy import Policy, as_policy
from augkit.errors import UsageError
from augkit.inference import Frontend
from augkit.loader.output import Output
from augkit.loader.stored import StoredRows
from augkit.store.mixed_in import without_held_out


def settled_policy(augment: Any, stored: StoredRows, output: Output) -> Policy:
    """The policy with `auto` chosen and held-out files left out. One that cannot run is refused."""
    policy = as_policy(augment)
    if policy.has_auto:
        policy = policy.with_auto(as_policy(choose_auto(stored, output).text))
    if policy.on_waveform and not stored.waveform:
        raise UsageError(
            f"{policy.on_waveform[0].name} works on the waveform, but {stored.path} holds spectrograms; "
            "choose a spectrogram method, or make the set with --features waveform"
        )
    return checked_policy(policy, stored, output)


def checked_policy(policy: Policy, stored: StoredRows, output: Output) -> Policy:
    """The policy without held-out files, if it suits the output, the labels and the channels."""
    try:
        policy.require_output(output.is_audio)
    except UsageError as error:
        remedy = "; or pass frontend=augkit.Frontend(), whose spectrograms it can work on" * output.is_audio
        raise UsageError(f"{error}{remedy}") from None
    policy.require_keeping(stored.manifest["label_kind"])
    for step in policy.on_waveform:
        step.check_sound(stored.channels, stored.manifest["spatial"])
    return without_held_out(policy, stored.path, stored.manifest, stored.split)


def choose_auto(stored: StoredRows, output: Output) -> Choice:
    """What `auto` stands for, judged on the real rows of this split alone."""
    manifest = stored.manifest
    made = manifest.get("auto", {}).get(stored.split) if output.is_audio == stored.waveform else None
    # A job can go back to the audio for a waveform step, and the loader cannot.
    if made and (stored.waveform or not as_policy(made["policy"]).on_waveform):
        return Choice(made["policy"], tuple(made["reasons"]))
    rows = stored.for_planning()
    usable = np.flatnonzero(stored.real & ~stored.column("silent"))
    if output.is_audio:  # Steps are judged on log-mel.
        frontend = Frontend(sample_rate=stored.frontend.sample_rate)
        judged = Output(stored, frontend, None, None)
    else:
        judged = output

    def read(places: np.ndarray) -> Batch:
        return judged.levels(*stored.load(usable[places])[:2])

    return choose(
        Examples(read, rows.labels.take(usable), rows.keys[usable], rows.groups[usable]),
        label_kind=manifest["label_kind"],
        output="waveform" if output.is_audio else "spectrogram",
        can_rotate=stored.waveform and stored.channels == 4 and bool(manifest["spatial"]),
    )
