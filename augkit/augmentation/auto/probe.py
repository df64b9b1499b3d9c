"""A linear classifier that shows, in milliseconds, whether a step blurs the classes."""

from typing import NamedTuple

import numpy as np

from augkit.augmentation.auto.sample import FOLDS, Sample
from augkit.augmentation.method import Batch, SpectrogramMethod
from augkit.augmentation.randomness import keyed_uniform, subkeys
from augkit.kernels.summary import summarise

#: A step is tried on copies of the sample, about this many rows in all.
_TRIAL_ROWS = 1000
_MOST_COPIES = 16
#: Classes count equally in the error, but one with fewer rows than this counts for less.
_ENOUGH_ROWS = 10
#: The share of the training weight that stays with the real rows.
_REAL_SHARE = 0.15
#: The summaries have more dimensions than a small set has rows, so their covariance is shrunk, and the
#: class probabilities are softened.
_SHRINKAGE = 0.2
_SOFTENING = 0.5
_LEAST_SPREAD_DB = 0.1
#: Loudness over time is summarised for these many ranges of bands, parts of the clip, and rates of change.
_RANGES, _PARTS, _RATES = 3, 6, 20

#: For each fold, the slopes and offsets of the classes' scores.
_Models = list[tuple[np.ndarray, np.ndarray]]


class Errors(NamedTuple):
    """The probability, from 0 to 1, that held-out rows get for wrong classes."""

    #: On augmented rows, when trained on real rows alone.
    untrained: float
    #: When trained with the step: the mean of the errors on real and on augmented rows.
    trained: float


class Probe:
    """Linear discriminant analysis on summaries of the rows, under grouped cross-validation.

    Attributes
    ----------
    error, chance : float
        Its error without augmentation, and that of guessing.
    one_row : float
        The most that a single row can add to the error.
    """

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._members = np.eye(sample.classes.max() + 1, dtype=np.float32)[sample.classes]
        counts = self._members.sum(axis=0)
        weights = 1 / np.maximum(counts, _ENOUGH_ROWS)[sample.classes]
        self._weights = weights / weights.sum()
        self.one_row = float(self._weights.max())
        self._folds = [sample.folds == fold for fold in range(FOLDS)]
        real = _summaries(sample.batch)
        self._centre = real.mean(axis=0)
        class_means = (self._members / counts).T @ real
        self._spread = (real - class_means[sample.classes]).std(axis=0) + _LEAST_SPREAD_DB
        self._real = ((real - self._centre) / self._spread)[None]
        self._plain = self._fit(self._real, np.ones(1))
        self.error, self.chance = self._error(self._plain, self._real), 1 - 1 / self._members.shape[1]

    def errors_with(self, method: SpectrogramMethod) -> Errors:
        copies = min(max(round(_TRIAL_ROWS / len(self._members)), 2), _MOST_COPIES)
        new = np.array([_summaries(self._augmented(method, copy)) for copy in range(copies)])
        new = (new - self._centre) / self._spread
        weights = np.array([_REAL_SHARE, *[(1 - _REAL_SHARE) / copies] * copies])
        models = self._fit(np.concatenate([self._real, new]), weights)
        trained = (self._error(models, self._real) + self._error(models, new)) / 2
        return Errors(self._error(self._plain, new), trained)

    def _augmented(self, method: SpectrogramMethod, copy: int) -> Batch:
        batch, uniform = self._sample.batch, keyed_uniform(subkeys(self._sample.keys, copy))
        if method.partner:
            others = (uniform() * len(batch.valid)).astype(np.int64)
            batch = batch._replace(partner=Batch(batch.values[others], batch.valid[others], batch.layout))
        draws, out = method.draw(uniform, batch), np.empty_like(batch.values)
        method.apply(batch, draws, out)
        return Batch(out, method.valid_after(batch, draws), batch.layout)

    def _fit(self, versions: np.ndarray, weights: np.ndarray) -> _Models:
        """Train without each fold in turn, on weighted (versions, rows, summaries)."""
        size = versions.shape[2]
        weighted = versions * np.sqrt(weights, dtype=np.float32)[:, None, None]
        products = [(part := weighted[:, held].reshape(-1, size)).T @ part for held in self._folds]
        total, mixed = np.sum(products, axis=0, dtype=np.float64), np.tensordot(weights, versions, 1)
        models = []
        for held, product in zip(self._folds, products, strict=True):
            counts = self._members[~held].sum(axis=0)
            means = mixed[~held].T @ self._members[~held] / counts
            within = (total - product - (means * counts) @ means.T) / counts.sum()
            slopes = np.linalg.solve(within + _SHRINKAGE * np.eye(size), means)
            models.append((slopes, (means * slopes).sum(axis=0) / -2))
        return models

    def _error(self, models: _Models, versions: np.ndarray) -> float:
        right = np.empty(versions.shape[:2])
        for held, (slopes, offsets) in zip(self._folds, models, strict=True):
            scores = _SOFTENING * (versions[:, held] @ slopes + offsets)
            odds = np.exp(scores - scores.max(axis=2, keepdims=True))
            right[:, held] = (odds * self._members[held]).sum(axis=2) / odds.sum(axis=2)
        return float(((1 - right) @ self._weights).mean())


def _summaries(batch: Batch) -> np.ndarray:
    """For each row: four statistics of every band, the loudness of each part of the clip, and its rhythm."""
    rows, _, bands, frames = batch.values.shape
    by_band, outlines = np.empty((rows, 4, bands), np.float32), np.zeros((rows, _RANGES, frames), np.float32)
    summarise(batch.values[:, 0], batch.valid, by_band, outlines)
    outlines *= _RANGES / bands
    parts = np.add.reduceat(outlines, np.arange(_PARTS) * frames // _PARTS, axis=2) * (_PARTS / frames)
    swings = np.abs(np.fft.rfft(outlines.sum(axis=1))) / frames
    rates = np.unique(np.geomspace(1, max(frames // 2, 1), _RATES).astype(int)) % swings.shape[1]
    rhythm = 10 * np.log10(np.add.reduceat(swings, rates, axis=1) + 0.05)
    return np.hstack([by_band.reshape(rows, -1), parts.reshape(rows, -1), rhythm])
