"""Error rates for verification, F0 and indexing, and bootstrap intervals over speakers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from washa.core import Bools, Floats, InputError, Ints
from washa.turns import Turns

REPLICATES = 1000


@dataclass(frozen=True)
class Trials:
    """Who spoke and who was claimed in each trial, as numbers of speakers."""

    speaker: Ints
    claim: Ints

    @property
    def is_target(self) -> Bools:
        return self.speaker == self.claim


@dataclass(frozen=True)
class Estimate:
    """A measured value, followed by its bootstrap replicates. Estimates drawn with the same seed are paired."""

    draws: Floats

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.draws - other.draws)

    @staticmethod
    def mean(parts: Iterable["Estimate"]) -> "Estimate":
        return Estimate(np.mean([part.draws for part in parts], axis=0))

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


def bootstrap_ratio(totals: Floats, sizes: Floats, speakers: Sequence[str], *, rng: Generator) -> Estimate:
    """Return ``sum(totals) / sum(sizes)`` over items, with both the speakers and the items resampled."""
    names, speaker = np.unique(speakers, return_inverse=True)
    weights = resample(len(names), rng)[:, speaker] * resample(len(speaker), rng)
    with np.errstate(invalid="ignore"):
        return Estimate(weights @ totals / (weights @ sizes))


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
    counts = np.zeros((2 * len(corners) + 2, 2, weights.shape[1]))
    np.add.at(counts, (place + 1, is_target.astype(int), cell), 1)
    rejected = counts.cumsum(axis=0)
    totals = weights @ rejected[-1].T

    def miss_and_gap(corner: Ints) -> tuple[Floats, Floats]:
        impostors, targets = (np.einsum("rkc,rc->rk", rejected[corner], weights) / totals).T
        return targets, targets - (1 - impostors)

    with np.errstate(invalid="ignore"):  # a replicate may draw one speaker alone, and then has no EER
        below, above = np.zeros(len(weights), int), np.full(len(weights), len(rejected) - 1)
        while (above - below > 1).any():
            middle = (below + above) // 2
            crossed = miss_and_gap(middle)[1] >= 0
            below, above = np.where(crossed, below, middle), np.where(crossed, middle, above)
        (miss_below, gap_below), (miss_above, gap_above) = miss_and_gap(below), miss_and_gap(above)
        return miss_above + gap_above / (gap_above - gap_below) * (miss_below - miss_above)


def equal_error_rate(scores: Floats, is_target: Bools) -> float:
    """Return the rate, from 0 to 1, at which false rejections equal false acceptances."""
    scores, is_target = np.asarray(scores, float), np.asarray(is_target, bool)
    return float(_weighted_eer(scores, is_target, np.zeros(len(scores), int), np.ones((1, 1)))[0])


def _pair_weights(trials: Trials, drawn: Floats) -> tuple[Ints, Floats]:
    """Return each trial's pair of speakers, and each pair's weight in each draw: an impostor trial counts by both."""
    n = drawn.shape[1]
    weights = drawn[:, :, None] * np.where(np.eye(n), 1, drawn[:, None, :])
    return trials.speaker * n + trials.claim, weights.reshape(len(drawn), -1)


def bootstrap_eer(scores: Floats, trials: Trials, drawn: Floats) -> Estimate:
    """Return the EER in percent. ``drawn`` is from `resample`."""
    return Estimate(100 * _weighted_eer(scores, trials.is_target, *_pair_weights(trials, drawn)))


def bootstrap_rates(accepted: Bools, trials: Trials, drawn: Floats) -> tuple[Estimate, Estimate]:
    """Return the false acceptance and the false rejection rate of some decisions, in percent."""
    pair, weights = _pair_weights(trials, drawn)

    def rate(among: Bools, wrong: Bools) -> Estimate:
        errors, total = (
            weights @ np.bincount(pair[kept], minlength=weights.shape[1]) for kept in (among & wrong, among)
        )
        with np.errstate(invalid="ignore"):
            return Estimate(100 * errors / total)

    return rate(~trials.is_target, accepted), rate(trials.is_target, ~accepted)


def det_curve(scores: Floats, is_target: Bools) -> tuple[Floats, Floats]:
    """Return the false acceptance and false rejection rates as the threshold rises."""
    from sklearn.metrics import det_curve as curve

    _check(scores, is_target)
    return curve(is_target, scores)[:2]


def min_dcf(scores: Floats, is_target: Bools, *, prior: float = 0.01) -> float:
    """Return the lowest detection cost over all thresholds; 1 is the cost of rejecting everyone."""
    false_accept, miss = det_curve(scores, is_target)
    return float(min(1, np.min(miss + (1 - prior) / prior * false_accept)))


def cllr(log_ratios: Floats, is_target: Bools) -> float:
    """Return the cost in bits of reading scores as log-likelihood ratios; 1 is the cost of always saying 0."""
    _check(log_ratios, is_target)
    losses = np.logaddexp(0, -log_ratios[is_target]).mean(), np.logaddexp(0, log_ratios[~is_target]).mean()
    return float(np.mean(losses) / np.log(2))


def gross_errors(f0_hz: Floats, reference_hz: Floats) -> Bools:
    """Mark, for each frame that is voiced in the reference, whether F0 is more than 20% off."""
    n = min(len(f0_hz), len(reference_hz))
    voiced = reference_hz[:n] > 0
    return ~(np.abs(f0_hz[:n][voiced] / reference_hz[:n][voiced] - 1) <= 0.2)


def confusion(truth: Sequence[object] | Ints, clusters: Sequence[object] | Ints) -> tuple[Ints, Ints, Ints]:
    """Return the counts of turns by true speaker (rows) and cluster (columns), and each turn's row and column."""
    rows, columns = (np.unique(np.asarray(labels), return_inverse=True)[1] for labels in (truth, clusters))
    counts = np.zeros((rows.max() + 1, columns.max() + 1), int)
    np.add.at(counts, (rows, columns), 1)
    return counts, rows, columns


def best_pairs(agreement: Floats | Ints) -> tuple[Ints, Ints]:
    """Pair rows with columns, one to one, for the most agreement."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(agreement, maximize=True)


def correct_turns(truth: Sequence[object] | Ints, clusters: Sequence[object] | Ints) -> Bools:
    """Mark the turns that are right once clusters are mapped to speakers one to one. The mean is Akita's accuracy."""
    counts, rows, columns = confusion(truth, clusters)
    paired = np.zeros(counts.shape, bool)
    paired[best_pairs(counts)] = True
    return paired[rows, columns]


class DiarizationError(NamedTuple):
    """Seconds of each kind of error, and of scored speech. Overlapped speech counts once for each speaker."""

    missed: float
    false_alarm: float
    confused: float
    speech: float

    @property
    def rate(self) -> float:
        """The DER, from 0 up."""
        errors = self.missed + self.false_alarm + self.confused
        return errors / self.speech if self.speech else float(errors > 0)


def diarization_error(truth: Turns, found: Turns, *, forgiven_s: float = 0.25) -> DiarizationError:
    """Compare two sets of turns, forgiving ``forgiven_s`` on each side of every true boundary. Overlap is scored."""
    boundaries = np.concatenate([truth.start_s, truth.end_s])
    collars = boundaries - forgiven_s, boundaries + forgiven_s
    edges = np.unique(np.concatenate([*collars, found.start_s, found.end_s]))
    middles = (edges[1:] + edges[:-1]) / 2

    def covered(starts: Floats, ends: Floats) -> Bools:
        return np.searchsorted(np.sort(starts), middles) > np.searchsorted(np.sort(ends), middles)

    def activity(turns: Turns) -> Floats:
        masks = [np.array(turns.speaker) == speaker for speaker in turns.speakers]
        return np.array([covered(turns.start_s[m], turns.end_s[m]) for m in masks], float).reshape(
            len(masks), len(middles)
        )

    seconds, true, said = np.diff(edges) * ~covered(*collars), activity(truth), activity(found)
    together = (true * seconds) @ said.T
    n_true, n_said = true.sum(axis=0), said.sum(axis=0)
    matched = np.minimum(n_true, n_said) @ seconds
    confused = max(0.0, matched - together[best_pairs(together)].sum())
    return DiarizationError(n_true @ seconds - matched, n_said @ seconds - matched, confused, n_true @ seconds)
