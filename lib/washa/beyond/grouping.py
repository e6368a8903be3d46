"""Sorting pieces into groups that each hold one voice, though a voice may fill several (notebook 07)."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from washa.beyond.pieces import Pieces
from washa.beyond.segmenting import best_labels
from washa.beyond.voiceprints import unit
from washa.core import Bools, Floats, Ints

MAX_SPEAKERS = 30  # unless more are asked for
SECONDS_A_GROUP = 4
_SAMPLED = 1200  # pieces that the first grouping is worked out on, which bounds its quadratic cost
RELEVANCE = 16
_LONG_S = 1.5  # only given turns are this long


@dataclass(frozen=True)
class Grouping:
    """How much each kind of evidence counts. Chosen on development data."""

    acoustic: float = 0.2  #: the supervectors' log-likelihood; far below 1, since neighbouring frames are alike
    network: float = 2.5  #: the speaker network's cosine, for each step
    expert: float = 35.0  #: a pretrained model's cosine, for each second that it heard
    change_cost: float = 16.0  #: of a change of speaker in running speech
    pause_cost: float = 4.0  #: of one at a pause
    reassign: bool = True


def renumber(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]


def first_groups(pieces: Pieces, links: Floats, count: int, grouping: Grouping) -> Ints:
    """Cluster pieces into up to ``count`` groups. ``links[i]`` is how much piece i shares with the one before."""

    def smooth(values: Floats) -> Floats:
        """A piece alone is too short to judge, so let it borrow from its neighbours."""
        flat = values.reshape(len(values), -1).copy()
        for _ in range(2):
            ahead, behind = links[1:, None] * flat[1:], links[1:, None] * flat[:-1]
            flat[1:] += behind
            flat[:-1] += ahead
        return flat.reshape(values.shape)

    supervectors = smooth(pieces.offsets)
    supervectors /= np.sqrt(smooth(pieces.counts)[..., None] + 10)
    vectors = unit(smooth(pieces.vectors))
    parts = [unit(supervectors.reshape(len(pieces), -1)), 0.7 * unit(vectors - vectors.mean(axis=0))]
    points = np.hstack(
        [part for part, weight in zip(parts, (grouping.acoustic, grouping.network), strict=True) if weight]
    )
    points -= points.mean(axis=0)
    sample = points[:: 1 + len(points) // _SAMPLED]
    axes = sample.T
    for _ in range(8):  # the 16 strongest principal axes, by subspace iteration: the paper's KL transform
        axes = np.linalg.qr(sample.T @ (sample @ axes[:, :: max(1, axes.shape[1] // 24)][:, :24]))[0]
    points = unit(points @ (axes @ np.linalg.svd(sample @ axes, full_matrices=False)[2][:16].T))
    sample = points[:: 1 + len(points) // _SAMPLED]
    clusters = fcluster(linkage(sample, "ward"), count, "maxclust") - 1
    return renumber(np.argmax(points @ unit(np.eye(clusters.max() + 1)[clusters].T @ sample).T, axis=1))


def group_scores(pieces: Pieces, labels: Ints, grouping: Grouping) -> Floats:
    """Score each piece against each group. A piece is taken out of its own group first, or it would never leave."""
    groups = pieces.grouped(labels)
    means = groups.offsets / (groups.counts[..., None] + RELEVANCE)
    acoustic = np.tensordot(pieces.offsets, means, ((1, 2), (1, 2))) - 0.5 * pieces.counts @ (means**2).sum(axis=2).T
    network = pieces.vectors @ unit(groups.vectors).T
    for group in range(len(groups)):
        own = np.flatnonzero(labels == group)
        offsets, counts, vectors = pieces.offsets[own], pieces.counts[own], pieces.vectors[own]
        rest, frames = groups.offsets[group] - offsets, groups.counts[group] - counts + RELEVANCE
        fits = np.vecdot(rest, offsets) - 0.5 * counts * np.vecdot(rest, rest) / frames
        acoustic[own, group] = (fits / frames).sum(axis=1)
        network[own, group] = (vectors * unit(groups.vectors[group] - vectors)).sum(axis=1)
    expert = pieces.heard @ unit(groups.heard).T
    return grouping.acoustic * acoustic + grouping.network * network + grouping.expert * expert


def reassign(pieces: Pieces, labels: Ints, costs: Floats, grouping: Grouping, *, at_least: int = 1) -> Ints:
    """Retrain each group's model and label the pieces again: the paper's second pass for the chair, for everyone."""
    if not grouping.reassign:
        return labels
    scores, seconds = group_scores(pieces, labels, grouping), pieces.seconds
    # A turn that is most of its group leaves too little to be scored against: it may be all that somebody says.
    stays = (seconds > _LONG_S) & (2 * seconds > np.bincount(labels, seconds)[labels])
    scores[stays, labels[stays]] = scores[stays].max(axis=1) + 2 * costs.max() + 1
    new = renumber(best_labels(scores, costs))
    return new if new.max() + 1 >= at_least else labels


def many_groups(
    pieces: Pieces, after_pause: Bools | None, grouping: Grouping, speakers: int | None
) -> tuple[Ints, Floats]:
    """Return too many groups, and the cost of a change before each piece. Given turns have no ``after_pause``."""
    links, costs = np.zeros(len(pieces), np.float32), np.zeros(len(pieces))
    if after_pause is not None:
        links = np.where(after_pause, 0.3, 0.6).astype(np.float32)
        costs = np.where(after_pause, grouping.pause_cost, grouping.change_cost)
    count = max(int(np.clip(pieces.seconds.sum() / SECONDS_A_GROUP, 3, MAX_SPEAKERS)), (speakers or 0) + 2)
    labels = first_groups(pieces, links, count, grouping) if len(pieces) > 2 else np.arange(len(pieces))
    labels = with_at_least(labels, speakers or 1)
    for _ in range(2):
        labels = reassign(pieces, labels, costs, grouping, at_least=speakers or 1)
    return labels, costs


def with_at_least(labels: Ints, count: int) -> Ints:
    """Halve the largest groups until there are ``count``: pieces that are all alike fall into too few."""
    labels = labels.copy()
    while labels.max() + 1 < count:
        largest = np.flatnonzero(labels == np.argmax(np.bincount(labels)))
        labels[largest[len(largest) // 2 :]] = labels.max() + 1
    return labels
