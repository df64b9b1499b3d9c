"""Stops a job whose defaults would spoil its data: lost or telling bandwidth, and times that fit no file."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from augkit.audio.load import load_audio
from augkit.build.request import Request
from augkit.errors import DataError, UsageError, counted, some
from augkit.notices import Notice
from augkit.ragged import Ragged
from augkit.store.recipe import Recipe
from augkit.store.table import RowTable, own_column

#: Audio is recorded faster than this only for its ultrasound.
_ULTRASONIC_RATE = 192_000
#: White noise at 48 kHz loses 67% of its energy at the default rate, and must still pass.
_MOST_LOST_ENERGY = 0.9
_MOST_CLASSES_HEARD, _CLIPS_HEARD, _SECONDS_HEARD = 32, 5, 1.0
#: A gap between two classes' shares of clips with empty bands from which a model could tell them apart.
_TELLING_SHARE = 0.5
#: Where more than this share of the times fit no file, they are wrong as a whole.
_MOST_MISFITS = 0.25


def require_fitting_rates(request: Request, recipe: Recipe, clips: RowTable) -> None:
    """Raise `UsageError` where the default sample rate loses a class's sound, or gives a class away."""
    if request.like or "sample_rate" in request.options:
        return
    rate, labels = recipe.features.sample_rate, clips.labels
    classes = np.where(labels.sizes > 0, labels.first(), len(recipe.classes))
    fast = np.flatnonzero(clips["sample_rate"] > rate)
    by_class = Ragged.grouped(fast, classes[fast], 0)
    mostly_fast = np.flatnonzero(2 * by_class.sizes > np.bincount(classes)[: len(by_class)]).tolist()
    heard = mostly_fast[:: len(mostly_fast) // _MOST_CLASSES_HEARD + 1]
    for label in mostly_fast:
        own = int(np.median(clips["sample_rate"][by_class[label]]))
        loss = f"all above {rate // 2:,} Hz" if own > _ULTRASONIC_RATE else ""
        if not loss and label in heard:
            loss = _loss(recipe.root, clips, by_class[label], rate)
        if loss:
            name = repr(recipe.classes[label]) if label < len(recipe.classes) else "the source"
            raise UsageError(
                f"the audio of {name} is recorded at {own:,} Hz, and the sample rate of {rate:,} Hz would "
                f"lose {loss}; pass --sample-rate {own} to keep it, or --sample-rate {rate} to accept the "
                "loss"
            )
    if request.options.get("fmax") is None:
        _require_same_bandwidth(recipe, clips)


def _loss(root: Path, clips: RowTable, members: np.ndarray, rate: int) -> str:
    """What most of these clips lose at `rate`, in words, or nothing. Ordinary audio takes one clip."""
    heard = members[np.linspace(0, len(members) - 1, min(len(members), _CLIPS_HEARD)).astype(int)]
    shares = []
    for clip in heard:
        start = clips["start"][clip] + max(clips["seconds"][clip] - _SECONDS_HEARD, 0) / 2
        with suppress(DataError):  # Decoding will name the file.
            path = os.path.join(root, clips["path"][clip])
            samples, own = load_audio(path, channels=0, start=start, end=start + _SECONDS_HEARD)
            size = 2 ** samples.shape[1].bit_length()
            power = np.abs(np.fft.rfft(samples[0] - samples[0].mean(), size)) ** 2
            if power.any() and size > 1024:  # A few samples have no spectrum to speak of.
                shares.append(power[size * rate // own // 2 + 1 :].sum() / power.sum())
        if shares and shares[0] < _MOST_LOST_ENERGY / 2:
            return ""
    lost = np.median(shares) if shares else 0
    return f"{lost:.0%} of its energy, which lies above {rate // 2:,} Hz" if lost > _MOST_LOST_ENERGY else ""


def _require_same_bandwidth(recipe: Recipe, clips: RowTable) -> None:
    features, labels, rates = recipe.features, clips.labels, clips["sample_rate"]
    sizes = np.bincount(labels.values)
    present = np.flatnonzero(sizes)
    for low in np.unique(rates[rates / 2 < 0.9 * (features.fmax or features.sample_rate / 2)]).tolist():
        shares = np.bincount(labels.values, rates[labels.owners] <= low)[present] / sizes[present]
        if present.size and np.ptp(shares) >= _TELLING_SHARE:
            most, least = (
                f"{shares[at]:.0%} of {recipe.classes[present[at]]!r}"
                for at in (shares.argmax(), shares.argmin())
            )
            cut = f"--fmax {low // 2} or " if features.n_mels and not features.preset else ""
            remedy = (
                "resample all the audio to one rate" if features.preset else f"pass {cut}--sample-rate {low}"
            )
            raise UsageError(
                f"{most} but {least} is recorded at {low:,} Hz or less, so a model could tell the classes "
                f"apart by the silence above {low // 2:,} Hz; {remedy}, or pass --sample-rate "
                f"{features.sample_rate} to accept that"
            )


def require_labelled_channels(recipe: Recipe, clips: RowTable) -> None:
    """Raise `UsageError` where labels are marked on different channels and a row has one."""
    names = [name for name in recipe.column_names if name.casefold() == "channel"]
    marked = set(clips[own_column(names[0])][clips["channels"] > 1]) if names else set()
    if len(marked) > 1 and recipe.rows.channels not in ("keep", "mean") and "," not in recipe.rows.channels:
        raise UsageError(
            f"the column {names[0]!r} marks labels on different channels, so with --channels "
            f"{recipe.rows.channels} a row could get the label of a sound that it lacks; pass --channels "
            "keep or mean, or rename the column if each sound is in every channel"
        )


def misplaced_segments(clips: RowTable, file_seconds: np.ndarray) -> dict[int, str]:
    """The reason for each segment that runs far past its file. Raises `DataError` where many do not fit."""
    start, end = clips["start"], clips["end"]
    timed = np.isfinite(end)
    past = np.where(timed, end, start) - file_seconds
    far = past > np.maximum(file_seconds, 10)
    over = past > np.maximum(0.1, 0.1 * np.where(timed, end - start, 0))
    if not over.any():
        return {}
    # A detector's last window may reach past the end, but then the file's other segments fit.
    lone = over & (start > 0) & ~np.isin(clips["file"], clips["file"][~over])
    reasons = {
        clip: f"its segment {start[clip]:g}-{end[clip]:g} s runs past its end at {file_seconds[clip]:.2f} s"
        for clip in np.flatnonzero(far | lone).tolist()
    }
    if len(reasons) > _MOST_MISFITS * np.count_nonzero(timed | (start > 0)):
        first = next(iter(reasons))
        raise DataError(
            f"{counted(len(reasons), 'segment')} run well past their files, such as {clips['path'][first]}: "
            f"{reasons[first]}. If the clips are cut already, pass --start-column none; if the times "
            "count samples, name their columns start_sample and end_sample"
        )
    return {clip: reason for clip, reason in reasons.items() if far[clip]}


def late_events(clips: RowTable) -> list[str]:
    """A notice on events that start after their audio ends. Raises `DataError` where many do."""
    if not clips.events:
        return []
    owners = clips.events.owners
    late = clips.events.values["onset"] >= clips["seconds"][owners]
    paths = clips["path"][np.unique(owners[late])].tolist()
    text = f"start after their audio ends, in {counted(len(paths), 'file')} ({some(paths)})"
    if late.sum() > max(1, 2 * _MOST_MISFITS * len(late)):
        raise DataError(
            f"{late.sum():,} of {len(late):,} events {text}; give the times in seconds from each file's start"
        )
    return [
        Notice(f"left out the events that {text}; check that the times are in seconds", "left-out")
    ] * bool(paths)
