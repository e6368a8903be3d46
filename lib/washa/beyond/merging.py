"""Counting the speakers: merge the two groups that are likeliest to be one person, until none are (notebook 07)."""

from collections.abc import Callable, Iterator

import numpy as np

from washa.beyond.grouping import Grouping, group_scores, reassign, renumber
from washa.beyond.layers import Network
from washa.beyond.pieces import Pieces, members_of
from washa.beyond.voiceprints import unit
from washa.core import Floats, Ints

Odds = Callable[[Ints], Floats]  #: from a labelling to the log odds, for each pair of groups, that they are one person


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


def _turn_taking(pieces: Pieces, members: Floats, labels: Ints, costs: Floats) -> list[Floats]:
    """Do two groups take turns as people do?"""
    seconds, count = members @ pieces.seconds, len(members)
    shorter, changes = np.minimum.outer(seconds, seconds), 1 + np.flatnonzero(np.diff(labels))
    # Two voices that each come back, but never in the same period, may be one.
    progress = (np.cumsum(members * pieces.seconds, axis=1) / seconds[:, None])[:, :: 1 + len(labels) // 200]
    apart = np.abs(progress[:, None] - progress).max(axis=2) ** 4 * (1 - np.exp(-shorter / 20))
    returns = np.bincount(labels[changes], minlength=count) - (np.arange(count) != labels[0])
    # So may two that often change places in the middle of a phrase, where a change costs most.
    pairs, features = labels[changes - 1] * count + labels[changes], []
    for weights in (None, costs[changes] / 10):
        handed = np.bincount(pairs, weights, count**2).reshape(count, count)
        features.append((handed + handed.T) / (shorter + 3))
    return [apart * (1 - np.exp(-np.add.outer(returns, returns) / 4)), *features]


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


def pair_features(pieces: Pieces, labels: Ints, costs: Floats) -> Floats:
    """Return what speaks for two groups being one person, shape (features, groups, groups)."""
    groups, members = pieces.grouped(labels), members_of(labels)
    features = [
        *_differences(pieces, groups, members, labels),
        *_turn_taking(pieces, members, labels, costs),
        *_sureness(pieces, groups, members, labels),
    ]
    return np.array(np.broadcast_arrays(*features), np.float32)


def judge(rule: Network, features: Floats) -> Floats:
    """Return the log odds that two groups are one person, from a network that has learnt to read `pair_features`."""
    return rule.forward(features.reshape(len(features), -1)).reshape(features.shape[1:])


def lenient(odds: Floats, seconds: Floats) -> Floats:
    """Favour merging a group with little speech, and be wary of two that each talk for minutes.

    In real talk, one stretch of a voice strays further than in the panels that the rule has learnt from. The favour
    shrinks among many groups, where two people are likelier to sound alike by chance. And few people index a
    monologue, so the last two groups get none unless one of them is a small part of the whole.
    """
    smaller = np.minimum.outer(seconds, seconds)
    favour = np.log(100 / smaller).clip(-1, np.clip((9 - len(seconds)) / 4, 0, 1.5))
    if len(seconds) == 2:
        favour = np.minimum(favour, np.log(0.15 * seconds.sum() / smaller).clip(-0.5))
    return odds + favour


def merges(
    pieces: Pieces, labels: Ints, costs: Floats, grouping: Grouping, odds_of: Odds, *, down_to: int = 1
) -> Iterator[tuple[Ints, bool]]:
    """Merge the likeliest pair again and again. Yield each labelling, and whether the next merge is likely right."""
    while labels.max() + 1 > down_to:
        odds = odds_of(labels)
        np.fill_diagonal(odds, -np.inf)
        gone, kept = np.unravel_index(np.argmax(odds), odds.shape)
        yield labels, bool(odds[gone, kept] > 0)
        labels = reassign(pieces, renumber(np.where(labels == gone, kept, labels)), costs, grouping, at_least=down_to)
    yield labels, False


def merged(
    pieces: Pieces, labels: Ints, costs: Floats, grouping: Grouping, odds_of: Odds, speakers: int | None
) -> Ints:
    """Merge down to as many speakers as are given, or as seem to be there."""
    steps = merges(pieces, labels, costs, grouping, odds_of, down_to=speakers or 1)
    labels = next(found for found, likely in steps if (found.max() < speakers if speakers else not likely))
    return reassign(pieces, labels, costs, grouping, at_least=speakers or 1)
