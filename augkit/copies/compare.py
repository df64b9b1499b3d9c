"""Decides whether two sketches, lined up in time, are of one recording."""

import numpy as np

from augkit.copies.sketch import Sketcher

#: A cell counts when it is this far over the floor in both sketches.
_AUDIBLE_DB = 15
_LEAST_CELLS = 100
#: The detail of copies correlates at 0.7 or more, and that of two takes of a word at 0.45 or less.
_LEAST_CORRELATION = 0.5
#: At most this share of the power may lie in cells whose levels are further apart than this.
_MOST_UNLIKE_POWER, _UNLIKE_DB = 0.25, 6
#: A sound that repeats itself this well within this many steps is a hum.
_MOST_REPETITION, _HUM_STEPS = 0.7, 25


def lined_up(first: np.ndarray, second: np.ndarray, lag: float) -> tuple[np.ndarray, np.ndarray]:
    """The common steps of two (bands, steps) sketches, where step t of the first is t + `lag` of the second.

    Their outer steps, which show how a row was cut, are left out.
    """
    whole, share = int(lag // 1), np.float32(lag % 1)
    start = max(1, 1 - whole)
    end = max(min(first.shape[1] - 1, second.shape[1] - 2 - whole), start)
    early, late = second[:, start + whole : end + whole], second[:, start + whole + 1 : end + whole + 1]
    return first[:, start:end], early + (late - early) * share


def same_recording(first: np.ndarray, second: np.ndarray, sketcher: Sketcher) -> bool:
    """Whether the fine detail agrees, is more than a hum, and lies under the same loud sounds."""
    audible = [levels > sketcher.floor_db[:, None] + _AUDIBLE_DB for levels in (first, second)]
    both = audible[0] & audible[1]
    bands = _detail_bands(both, sketcher.detail_bands)
    counted = both[bands][1:, 1:-1] & both[bands][:-1, 1:-1]
    ours, theirs = _detail(first[bands]) * counted, _detail(second[bands]) * counted
    # Detail is cut off at 1 dB, so this is about the number of cells that have any.
    cells = np.sqrt(np.vdot(ours, ours) * np.vdot(theirs, theirs))
    if cells < _LEAST_CELLS:
        return False
    correlation = np.vdot(ours, theirs) / cells
    if correlation < _LEAST_CORRELATION + 2 / np.sqrt(cells):
        return False
    if _repetition(ours) > min(correlation - 0.1, _MOST_REPETITION):
        return False
    # One of the two may have been filled up with silence where the other goes on.
    heard = min((own.any(axis=0) for own in audible), key=np.count_nonzero)
    gain = np.median((first - second)[bands][both[bands]])
    return (
        _unlike_power(first[:, heard], second[:, heard] + gain, sketcher.detail_bands) <= _MOST_UNLIKE_POWER
    )


def _detail_bands(audible: np.ndarray, usual: int) -> slice:
    """The low bands, or all where the sound is mostly above them."""
    return slice(usual if 2 * np.count_nonzero(audible[:usual]) >= np.count_nonzero(audible) else None)


def _detail(levels: np.ndarray) -> np.ndarray:
    """What is left without the level, the timbre and the envelope. It is cut, so that all cells count."""
    bends = levels[:, 2:] + levels[:, :-2] - 2 * levels[:, 1:-1]
    return np.clip(bends[1:] - bends[:-1], -1, 1)


def _repetition(detail: np.ndarray) -> float:
    """How well the detail of a band correlates with itself a little later, at each band's best lag.

    The beats between steady tones look like detail, but they repeat.
    """
    steps = detail.shape[1]
    lags = np.arange(4, min(_HUM_STEPS, steps // 3) + 1)
    if not lags.size:
        return 0
    products = [
        np.vecdot(detail[:, lag:], detail[:, :-lag]) * (steps / (steps - lag)) for lag in lags.tolist()
    ]
    return np.abs(products).max(axis=0).sum() / np.vdot(detail, detail)


def _unlike_power(first: np.ndarray, second: np.ndarray, detail_bands: int) -> float:
    """The share of the power in which the two differ. Different sounds over the same noise differ in most."""
    ours, theirs = np.exp(first * np.float32(np.log(10) / 10)), np.exp(second * np.float32(np.log(10) / 10))
    # A lower sample rate or a codec takes the top bands away, and some codecs the lowest one.
    alike = np.flatnonzero(np.abs(np.log2(ours.sum(axis=1) / theirs.sum(axis=1))) < 1)
    kept = slice(1, max(alike.max(initial=0) + 1, detail_bands - 2, 2))
    power = np.maximum(ours, theirs)[kept]
    return power[np.abs(first - second)[kept] > _UNLIKE_DB].sum() / power.sum()
