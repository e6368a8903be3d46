"""Gaussian mixtures with diagonal covariance: the one scorer and trainer for HMM states, anchors and the chair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from washa import lanes
from washa.core import Floats, Ints
from washa.lanes import LANES

_BLOCK = 8 * LANES  # frames whose powers and scores stay in the processor's L2 cache
_STARVED = 1e-3  # a Gaussian that is given fewer frames than this keeps what it had


@dataclass(frozen=True)
class GMM:
    """A stack of mixtures of equal size. A single mixture is a stack of one."""

    weights: Floats  #: (mixtures, components)
    means: Floats  #: (mixtures, components, features)
    variances: Floats  #: (mixtures, components, features)

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: Ints | Sequence[int] | slice) -> "GMM":
        return GMM(self.weights[which], self.means[which], self.variances[which])

    @staticmethod
    def stack(parts: Sequence["GMM"]) -> "GMM":
        """Join stacks end to end."""
        return GMM(*(np.concatenate([getattr(p, name) for p in parts]) for name in ("weights", "means", "variances")))

    @staticmethod
    def interleave(stacks: Sequence["GMM"]) -> "GMM":
        """Join equal stacks so that mixture ``m`` of stack ``s`` is number ``m × len(stacks) + s``."""
        return GMM.stack(stacks)[np.arange(len(stacks) * len(stacks[0])).reshape(len(stacks), -1).T.ravel()]

    def compact(self) -> "GMM":
        """Return the stack in float32, for storing."""
        return GMM(*(part.astype(np.float32) for part in (self.weights, self.means, self.variances)))

    @cached_property
    def _centre(self) -> Floats:
        """The origin for float32 arithmetic: squares of features far from zero would lose their last digits."""
        return self.means.mean(axis=(0, 1)).astype(np.float32)

    @cached_property
    def _coefficients(self) -> Floats:
        """A weighted Gaussian's log density is linear in (1, x, x²), so one matrix product gives them all."""
        means, variances = self.means.astype(float) - self._centre, self.variances.astype(float)
        constant = np.log(self.weights) - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=2)
        return np.dstack([constant, means / variances, -0.5 / variances]).astype(np.float32, "C")

    def _powers(self, frames: Floats) -> Floats:
        centred = (frames - self._centre).astype(np.float32, copy=False)
        return np.concatenate([np.ones((len(frames), 1), np.float32), centred, centred**2], axis=1)

    def score(self, frames: Floats) -> Floats:
        """Return the log-likelihood of each frame under each mixture, shape (frames, mixtures)."""
        if frames.shape[1:] != self._centre.shape:  # the kernel checks no bounds
            raise ValueError(f"frames of shape {frames.shape} do not have the model's {len(self._centre)} features")
        centred = (frames - self._centre).astype(np.float32, "C", copy=False)
        scores = np.empty((len(frames), len(self)), np.float32)
        for block in (slice(start, start + _BLOCK) for start in range(0, len(frames), _BLOCK)):
            _score(self._coefficients, centred[block], scores[block])
        return scores


@njit(cache=True)
def _score(coefficients: Floats, centred: Floats, scores: Floats) -> None:
    """Score `LANES` frames under four mixtures at a time, so that their Gaussians' densities never leave the cache."""
    n_mixtures, n_components, n_powers = coefficients.shape
    powers, places = _powers_in_lanes(centred), LANES * np.arange(n_powers - 1)
    densities, sums = np.empty((4, n_components, LANES), np.float32), np.empty(LANES, np.float32)
    for first in range(0, n_mixtures, 4):
        rows = coefficients[first : first + 4].reshape(-1, n_powers)
        for tile in range(len(powers)):
            for g in range(0, len(rows), 4):
                a, b, c, d = lanes.four_sums(rows, g, powers, places, tile * len(places) * LANES)
                lanes.store(densities, g * LANES, a)
                lanes.store(densities, (g + 1) * LANES, b)
                lanes.store(densities, (g + 2) * LANES, c)
                lanes.store(densities, (g + 3) * LANES, d)
            for m in range(min(4, n_mixtures - first)):
                lanes.store(sums, 0, _log_sum_exp(densities[m]))
                for lane in range(min(LANES, len(scores) - tile * LANES)):
                    scores[tile * LANES + lane, first + m] = sums[lane]


@njit(cache=True, inline="always")
def _log_sum_exp(densities: Floats) -> Any:
    peak, total = lanes.load(densities, 0), lanes.full(0)
    for k in range(1, len(densities)):
        peak = lanes.maximum(peak, lanes.load(densities, k * LANES))
    for k in range(len(densities)):
        total += lanes.exp(lanes.maximum(lanes.load(densities, k * LANES) - peak, -40))
    return peak + lanes.log(total)


@njit(cache=True)
def _powers_in_lanes(centred: Floats) -> Floats:
    """Return (x, x²) with a frame in each lane, shape (tiles, 2 × features, lanes)."""
    n_frames, n_features = centred.shape
    powers = np.zeros((-(-n_frames // LANES), 2 * n_features, LANES), np.float32)
    for t in range(n_frames):
        for d in range(n_features):
            powers[t // LANES, d, t % LANES] = centred[t, d]
            powers[t // LANES, n_features + d, t % LANES] = centred[t, d] * centred[t, d]
    return powers


class Share(NamedTuple):
    """The frames that belong to one mixture, and how much of each does (all of it, if ``occupancy`` is None)."""

    frames: Floats
    occupancy: Floats | None = None

    @property
    def size(self) -> float:
        """The number of frames, each counted by its occupancy."""
        return len(self.frames) if self.occupancy is None else float(self.occupancy.sum())


def group_by(labels: Ints, count: int) -> list[Ints]:
    """Return the places of each label from 0 to ``count - 1``."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels, minlength=count).cumsum()[:-1])


def _sums(gmm: GMM, mixture: int, share: Share) -> Floats:
    """Share frames among one mixture's Gaussians, and return each one's sums of (1, x, x²) about the centre."""
    sums = np.zeros(gmm._coefficients.shape[1:])
    for start in range(0, len(share.frames), 4096):
        powers = gmm._powers(share.frames[start : start + 4096])
        densities = gmm._coefficients[mixture] @ powers.T
        posteriors = np.exp(np.maximum(densities - densities.max(axis=0), -40))  # no slow subnormal numbers
        posteriors *= (1 if share.occupancy is None else share.occupancy[start : start + 4096]) / posteriors.sum(axis=0)
        sums += posteriors @ powers
    return sums


def offsets(gmm: GMM, share: Share) -> tuple[Floats, Floats]:
    """Return how many frames each Gaussian of a single mixture takes, and their summed distance from its mean."""
    sums = _sums(gmm, 0, share)
    return sums[:, 0], sums[:, 1 : 1 + len(gmm._centre)] - sums[:, :1] * (gmm.means[0] - gmm._centre)


def _expect(gmm: GMM, shares: Sequence[Share]) -> tuple[Floats, Floats, Floats]:
    """The E step. Return each Gaussian's count of frames, and their mean and variance."""
    sums = np.array([_sums(gmm, mixture, share) for mixture, share in enumerate(shares)])
    counts = sums[..., :1]
    first, second = np.split(sums[..., 1:] / np.maximum(counts, _STARVED), 2, axis=2)
    fed = counts > _STARVED
    return counts, np.where(fed, first + gmm._centre, gmm.means), np.where(fed, second - first**2, gmm.variances)


def variance_floor(frames: Floats) -> Floats:
    """Return 1% of each feature's variance, and something above zero for a constant feature."""
    return np.maximum(0.01 * frames.var(axis=0, dtype=np.float64), 1e-6)


def update(gmm: GMM, shares: Sequence[Share], *, floor: Floats, relevance: float = 0.0) -> GMM:
    """Take one step of EM, mixture ``i`` on ``shares[i]``.

    With ``relevance`` above zero this is MAP adaptation: each Gaussian counts as that many frames already seen.
    """
    counts, means, variances = _expect(gmm, shares)
    trust = counts / (counts + max(relevance, _STARVED))
    new_means = trust * means + (1 - trust) * gmm.means
    spread = trust * variances + (1 - trust) * gmm.variances + trust * (1 - trust) * (means - gmm.means) ** 2
    weights = counts[..., 0] + max(relevance, _STARVED) * gmm.weights + _STARVED
    return GMM(weights / weights.sum(axis=1, keepdims=True), new_means, np.maximum(spread, floor))


def adapt(gmm: GMM, shares: Sequence[Share], *, relevance: float) -> GMM:
    """Adapt a trained stack by MAP, letting no variance fall below the smallest that it already has."""
    return update(gmm, shares, floor=gmm.variances.min(axis=(0, 1)), relevance=relevance)


def flat_start(frames: Floats, mixtures: int) -> GMM:
    """Return ``mixtures`` copies of the one Gaussian that fits all frames."""
    shape = (mixtures, 1, 1)
    variance = np.maximum(frames.var(axis=0, dtype=np.float64), variance_floor(frames))
    return GMM(np.ones((mixtures, 1)), np.tile(frames.mean(axis=0, dtype=np.float64), shape), np.tile(variance, shape))


def split(gmm: GMM, at_most: int) -> GMM:
    """Double every mixture, or bring it to ``at_most`` Gaussians, by splitting its heaviest ones in two."""
    size = gmm.weights.shape[1]
    heaviest = np.arange(len(gmm))[:, None], np.argsort(-gmm.weights, kind="stable")[:, : min(size, at_most - size)]
    weights, means, step = gmm.weights.copy(), gmm.means.copy(), 0.2 * np.sqrt(gmm.variances[heaviest])
    weights[heaviest] /= 2
    means[heaviest] -= step
    return GMM(
        np.hstack([weights, weights[heaviest]]),
        np.hstack([means, means[heaviest] + 2 * step]),
        np.hstack([gmm.variances, gmm.variances[heaviest]]),
    )


def train(frames: Sequence[Floats], *, components: int, passes: int = 5, max_frames: int = 30_000) -> GMM:
    """Train one mixture on each array of ``frames``, growing it from one Gaussian with ``passes`` of EM at each size.

    Nothing is random. Beyond ``max_frames`` a mixture is trained on evenly spaced frames, which changes it little.
    """
    shares = [Share(part[:: 1 + len(part) // max_frames]) for part in frames]
    pooled = np.concatenate([share.frames for share in shares])
    floor = variance_floor(pooled)
    gmm = update(flat_start(pooled, len(shares)), shares, floor=floor)
    while gmm.weights.shape[1] < components:
        gmm = split(gmm, components)
        for _ in range(passes):
            gmm = update(gmm, shares, floor=floor)
    return gmm
