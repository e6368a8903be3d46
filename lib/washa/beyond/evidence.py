"""What speaks for two groups of pieces being one person: the numbers that the merge rule reads (notebook 07)."""

import numpy as np

from washa.beyond.grouping import Grouping, group_scores
from washa.beyond.pieces import VIEW, Pieces, members_of
from washa.beyond.voiceprints import unit
from washa.core import Floats, Ints

_PRIOR_FRAMES = 30  # of the whole recording's covariance, in each group's


def _differences(pieces: Pieces, groups: Pieces, members: Floats, labels: Ints) -> list[Floats]:
    """How far apart do two groups sound?"""
    weights, precisions = (pieces.counts.sum(axis=0) / pieces.counts.sum())[:, None], pieces.precisions
    means = groups.offsets / (groups.counts[..., None] + 4)
    # Moving from the microphone shifts every Gaussian's cepstra alike, so compare the groups without that shift too.
    shift = (means * precisions * weights).sum(axis=1, keepdims=True) / (precisions**2 * weights).sum(axis=0)
    supervectors = [(m * np.sqrt(weights)).reshape(len(groups), -1) for m in (means, means - shift * precisions)]
    # Groups that differ in their words fill other Gaussians. Other voices sit elsewhere in the same ones.
    plain, unshifted, network, filled = (
        1 - unit(x) @ unit(x).T for x in (*supervectors, groups.vectors, groups.counts**0.5)
    )
    shared = 1 / (1 / groups.counts[:, None] + 1 / groups.counts)
    squares, products = np.vecdot(means, means), np.vecdot(means[:, None], means)
    moved = np.average(squares[:, None] + squares - 2 * products, axis=2, weights=shared) / means.shape[2]
    nearest = (network + np.eye(len(groups))).min(axis=1)
    scores, seconds = group_scores(pieces, labels, Grouping(expert=0)), groups.seconds[:, None]
    margins = scores[np.arange(len(labels)), labels, None] - scores
    margin, mistaken = members @ margins / seconds, members @ (pieces.seconds[:, None] * (margins < 0)) / seconds
    return [
        plain,
        unshifted,
        network,
        network - np.add.outer(nearest, nearest) / 2,
        np.log(filled + 0.002),
        np.log(moved + 0.001),
        np.arcsinh(margin + margin.T),
        mistaken + mistaken.T,
    ]


def _shapes(groups: Pieces) -> Floats:
    """How unlike are two groups' covariances, in each view? A microphone shifts the cepstra, but leaves these alone."""
    moments = groups.moments.astype(float)
    frames, sums = moments[..., :1, :1], moments[..., 1:, :1]
    scatter = moments[..., 1:, 1:] - sums @ sums.mT / np.maximum(frames, 1)
    usual = scatter.sum(axis=0) / frames.sum(axis=0) + 1e-3 * np.eye(VIEW)
    covariances = (scatter + _PRIOR_FRAMES * usual) / (frames + _PRIOR_FRAMES)
    volumes, (one, other) = np.linalg.slogdet(covariances)[1], np.triu_indices(len(groups), 1)
    blended = np.linalg.slogdet((covariances[one] + covariances[other]) / 2)[1]
    distances = np.zeros((len(groups), *volumes.shape))  # four times Bhattacharyya's, without the means
    distances[one, other] = distances[other, one] = 2 * blended - volumes[one] - volumes[other]
    return np.log(distances + 0.01).transpose(2, 0, 1)


def _apart(pieces: Pieces, members: Floats, labels: Ints) -> Floats:
    """Do two groups each come back, but never in the same period? Then they may be one voice that changed."""
    seconds, changes = members @ pieces.seconds, 1 + np.flatnonzero(np.diff(labels))
    progress = (np.cumsum(members * pieces.seconds, axis=1) / seconds[:, None])[:, :: 1 + len(labels) // 200]
    apart = np.abs(progress[:, None] - progress).max(axis=2) ** 4 * (
        1 - np.exp(-np.minimum.outer(seconds, seconds) / 20)
    )
    returns = np.bincount(labels[changes], minlength=len(members)) - (np.arange(len(members)) != labels[0])
    return apart * (1 - np.exp(-np.add.outer(returns, returns) / 4))


def _sureness(pieces: Pieces, groups: Pieces, members: Floats, labels: Ints) -> list[Floats]:
    """How much does a difference mean, given how much was heard and how much one voice varies here?"""
    seconds, vectors = groups.seconds, unit(pieces.vectors)
    turn_s = seconds / np.bincount(labels[np.diff(labels, prepend=-1) != 0])
    spread = 1 - np.vecdot(members @ (pieces.seconds[:, None] * vectors), unit(groups.vectors)) / seconds
    steps, stays = 1 - np.vecdot(vectors[1:], vectors[:-1]), members[:, 1:] * members[:, :-1]
    step = (stays @ steps + np.median(steps)) / (stays.sum(axis=1) + 1)
    # Beyond these limits, a voice drifts more than its estimate improves.
    each = np.log([np.minimum(seconds, 200), np.minimum(turn_s, 10), spread + 0.01, step + 0.01])
    whole = np.log([min(seconds.sum(), 300), min(len(groups), 10), min(pieces.seconds.mean(), 10)])
    return [
        *(either.outer(values, values) for values in each for either in (np.minimum, np.maximum)),
        # The background model is the groups' own mean, so large groups point apart even when they are one person.
        np.sqrt(np.outer(odds := seconds / (seconds.sum() - seconds + 1e-3), odds)).clip(0, 1),
        *whole,
    ]


def pair_features(pieces: Pieces, labels: Ints) -> Floats:
    """Return what speaks for two groups being one person, shape (features, groups, groups)."""
    groups, members = pieces.grouped(labels), members_of(labels)
    features = [
        *_differences(pieces, groups, members, labels),
        *_shapes(groups),
        _apart(pieces, members, labels),
        *_sureness(pieces, groups, members, labels),
    ]
    return np.array(np.broadcast_arrays(*features), np.float32)
