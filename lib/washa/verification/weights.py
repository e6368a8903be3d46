"""Stream weights by LDA and AdaBoost (Asami et al., §3, eqs 9-20; notebook 03)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from washa.core import Bools, Floats, InputError

RETRIES = 10  # §3.2 restarts a round whose error is 0, which on separable scores would never end


@dataclass(frozen=True)
class StreamWeights:
    """λs and λp of eq. 1."""

    prosodic: float

    @property
    def spectral(self) -> float:
        return 1 - self.prosodic


@dataclass(frozen=True)
class Boosting:
    """The choices that §3 leaves open, or on which we depart from it."""

    resample_first: bool = False  #: §3.2 resamples in round 1 too, though §4.2 equates that round with plain LDA
    unit_norm: bool = True  #: LDA's scale is arbitrary, so give every round's line the same one before eq. 15


class Round(NamedTuple):
    """One round of AdaBoost."""

    line: Floats  #: (λs, λp, -θ) of the discriminant z = λs·q_s + λp·q_p - θ
    error: float  #: ε, weighted, on all trials
    vote: float  #: c
    trial_weights: Floats  #: the weights that the round began with


def fit_lda(scores: Floats, is_target: Bools) -> Floats:
    """Return Fisher's discriminant of (q_s, q_p) pairs as (λs, λp, -θ). The priors are the classes' shares."""
    targets, impostors = scores[is_target], scores[~is_target]
    if not len(targets) or not len(impostors):
        raise InputError("stream weights need both true-speaker and impostor trials")
    target_mean, impostor_mean = targets.mean(axis=0), impostors.mean(axis=0)
    within = np.vstack([targets - target_mean, impostors - impostor_mean])
    normal = np.linalg.pinv(within.T @ within / len(scores)) @ (target_mean - impostor_mean)
    return np.append(normal, np.log(len(targets) / len(impostors)) - normal @ (target_mean + impostor_mean) / 2)


def boost(scores: Floats, is_target: Bools, *, rounds: int, rng: Generator, boosting: Boosting) -> list[Round]:
    """Run AdaBoost with resampling over LDA (§3.2.1) on (q_s, q_p) pairs, shape (trials, 2)."""
    n = len(scores)
    start = np.full(n, 1 / n)
    weights, history = start, []
    for number in range(rounds):
        for attempt in range(RETRIES):
            drawn = rng.choice(n, n, p=weights) if number or attempt or boosting.resample_first else np.arange(n)
            if np.ptp(is_target[drawn].astype(int)) == 0:  # a draw of one class has no discriminant
                drawn = np.arange(n)
            line = fit_lda(scores[drawn], is_target[drawn])
            wrong = (scores @ line[:2] + line[2] > 0) != is_target
            error = float(weights[wrong].sum())
            if error > 0.5:
                line, wrong, error = -line, ~wrong, float(weights[~wrong].sum())
            if error > 0:
                break
            if attempt == 0:
                perfect = line
            weights = start
        else:  # every retry was perfect too: keep the first line, as if it had half an error
            line, error = perfect, 0.5 / n
        if boosting.unit_norm:
            line = line / (np.linalg.norm(line[:2]) or 1)
        vote = 0.5 * np.log((1 - error) / error)
        history.append(Round(line, error, vote, weights))
        weights = weights * np.exp(np.where(wrong, vote, -vote))
        weights /= weights.sum()
    return history


def combine(history: list[Round]) -> StreamWeights:
    """Sum the rounds' lines by their votes, scale to sum to 1, and round to 0.01 (eqs 15-20).

    Eq. 1 allows no negative weight, so one is set to 0. If neither is positive, the spectrum alone is used.
    """
    spectral, prosodic = np.maximum(np.sum([r.vote * r.line[:2] for r in history], axis=0), 0)
    return StreamWeights(round(float(prosodic / (spectral + prosodic)), 2) if prosodic > 0 else 0.0)
