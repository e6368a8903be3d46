"""Error rates for verification and F0, and bootstrap intervals over speakers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from washa.core import Bools, Floats, InputError, Ints

REPLICATES = 1000


@dataclass(frozen=True)
class Trials:
    """Who spoke and who was claimed in each trial, as numbers of speakers."""

    speaker: Ints
    claim: Ints

    @property
    def is_target(self) -> Bools:
        return self.speaker == self.claim


class Estimate(NamedTuple):
    """A measured value, followed by its bootstrap replicates. Estimates drawn with the same seed are paired."""

    draws: Floats

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def interval(self) -> tuple[float, float]:
        """The central 95% of the replicates."""
        low, high = np.nanpercentile(self.draws[1:], [2.5, 97.5])
        return float(low), float(high)


def resample(n: int, rng: Generator) -> Floats:
    """Return how often each of ``n`` speakers is drawn: once each in row 0, then a row for each replicate."""
    return np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), REPLICATES)])


def _check(scores: Floats, is_target: Bools) -> None:
    if is_target.all() or not is_target.any():
        raise InputError("error rates need both true-speaker and impostor trials")
    if np.isnan(scores).any():
        raise InputError("error rates need a score for every trial, and some are NaN")


def _weighted_eer(scores: Floats, is_target: Bools, cell: Ints, weights: Floats) -> Floats:
    """Return the EER for each row of ``weights``, which weighs each trial by its ``cell``.

    Misses change only at a true speaker's score, so the error curve's corners lie just below and above those.
    Joining the corners by straight lines gives tied scores their due.
    """
    _check(scores, is_target)
    corners = np.unique(scores[is_target])
    place = np.searchsorted(corners, scores, "left") + np.searchsorted(corners, scores, "right")
    counts = np.zeros((2, weights.shape[1], 2 * len(corners) + 2), np.float64)
    np.add.at(counts, (is_target.astype(int), cell, place + 1), 1)
    rejected = weights @ counts.cumsum(axis=2)
    with np.errstate(invalid="ignore"):
        false_accept, miss = 1 - rejected[0] / rejected[0, :, -1:], rejected[1] / rejected[1, :, -1:]
        gap = miss - false_accept
        rows, after = np.arange(len(weights)), np.argmax(gap >= 0, axis=1)
        part = gap[rows, after] / (gap[rows, after] - gap[rows, after - 1])
    return miss[rows, after] + part * (miss[rows, after - 1] - miss[rows, after])


def equal_error_rate(scores: Floats, is_target: Bools) -> float:
    """Return the rate, from 0 to 1, at which false rejections equal false acceptances."""
    scores, is_target = np.asarray(scores, float), np.asarray(is_target, bool)
    return float(_weighted_eer(scores, is_target, np.zeros(len(scores), int), np.ones((1, 1)))[0])


def bootstrap_eer(scores: Floats, trials: Trials, drawn: Floats) -> Estimate:
    """Return the EER in percent. ``drawn`` is from `resample`; an impostor trial counts by both of its speakers."""
    n = drawn.shape[1]
    weights = drawn[:, :, None] * np.where(np.eye(n), 1, drawn[:, None, :])
    cell = trials.speaker * n + trials.claim
    return Estimate(100 * _weighted_eer(scores, trials.is_target, cell, weights.reshape(len(drawn), -1)))


def det_curve(scores: Floats, is_target: Bools) -> tuple[Floats, Floats]:
    """Return the false acceptance and false rejection rates as the threshold rises."""
    from sklearn.metrics import det_curve as curve

    _check(scores, is_target)
    return curve(is_target, scores)[:2]


def gross_errors(f0_hz: Floats, reference_hz: Floats) -> Bools:
    """Mark, for each frame that is voiced in the reference, whether F0 is more than 20% off."""
    n = min(len(f0_hz), len(reference_hz))
    voiced = reference_hz[:n] > 0
    return ~(np.abs(f0_hz[:n][voiced] / reference_hz[:n][voiced] - 1) <= 0.2)
