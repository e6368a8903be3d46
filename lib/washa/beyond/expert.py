"""Asking a large pretrained model about a few windows, and letting the cheap models do the rest (notebook 07)."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from washa.beyond.grouping import Grouping, group_scores, renumber, with_at_least
from washa.beyond.pieces import Pieces
from washa.beyond.segmenting import best_labels
from washa.beyond.voiceprints import unit
from washa.core import Floats, Ints
from washa.progress import progress
from washa.signal.frames import RATE
from washa.signal.noise import change_speed

Expert = Callable[[Floats], Floats]  #: from 16 kHz samples to a speaker vector

WINDOW_S = 3.0
BUDGET_S, BUDGET_SHARE = 200, 0.15  # the expert hears this much, or this share of the speech if that is more
# Chosen on development discussions, with CAM++.
APART = 0.68  # clusters are two people beyond this share of the distance to a stranger
ENOUGH_S = 3.0  # of windows, for a cluster to be a person
SHORT_S = 0.75  # a window this short has twice the noise of a long one
SPEEDS = (0.8, 1.25, 0.8, 1.25)  # a voice played this much slower or faster lies about as far away as a stranger's
TRUST = 40.0  # what a second of the expert's cosine weighs against the cheap models' scores


def choose_windows(spans_s: Floats, labels: Ints) -> list[Ints]:
    """Return runs of pieces that lie in one group. Each group gets a like share of the budget, spread over time."""
    windows, first = [], 0
    for piece in range(1, len(labels) + 1):
        ends = piece == len(labels) or labels[piece] != labels[first] or spans_s[piece, 0] - spans_s[piece - 1, 1] > 0.5
        if ends or spans_s[piece, 1] - spans_s[first, 0] > WINDOW_S:
            windows.append(np.arange(first, piece))
            first = piece
    lengths = np.array([min(spans_s[w[-1], 1] - spans_s[w[0], 0], 2 * WINDOW_S) for w in windows])
    groups, order = labels[[w[0] for w in windows]], np.zeros(len(windows))
    for group in range(labels.max() + 1):
        own = np.flatnonzero(groups == group)
        # Steps of the golden ratio spread any number of first choices evenly; short windows wait.
        ranks = np.argsort(np.argsort(np.arange(len(own)) * 0.618 % 1 + (lengths[own] < WINDOW_S / 2)))
        order[own] = ranks / np.sqrt(len(own))
    ranked = np.argsort(order, kind="stable")
    budget_s = max(BUDGET_S, BUDGET_SHARE * np.diff(spans_s).sum())
    return [windows[w] for w in np.sort(ranked[np.cumsum(lengths[ranked]) <= budget_s])]


def excerpts(blocks: Iterable[Floats], spans_s: Floats) -> Iterator[Floats]:
    """Yield stretches of a stream of samples; ``spans_s`` is sorted by start."""
    stream, held, start = iter(blocks), np.zeros(0, np.float32), 0
    for first, last in np.rint(spans_s * RATE).astype(int):
        while start + len(held) < last and (block := next(stream, None)) is not None:
            dropped = min(first - start, len(held))
            held, start = np.concatenate([held[dropped:], block]), start + dropped
        yield held[first - start : last - start]


def ask(expert: Expert, blocks: Iterable[Floats], heard_s: Floats) -> tuple[Floats, float]:
    """Return each window's vector, and how far from them a stranger's would lie.

    Every model has its own scale of distances, and every room and line shrinks it. So a few windows are disguised, and
    stand in for strangers who were recorded in the same way.
    """
    seconds = np.diff(heard_s)[:, 0]
    speeds, vectors, strangers = dict(zip(np.argsort(-seconds), SPEEDS, strict=False)), [], []
    for window, samples in enumerate(progress(excerpts(blocks, heard_s), what="embedding", total=len(heard_s))):
        vectors.append(unit(expert(samples)))
        if window in speeds:
            strangers.append(unit(expert(change_speed(samples, speeds[window]))))
    return np.array(vectors), 1 - float(np.average(vectors, axis=0, weights=seconds) @ np.mean(strangers, axis=0))


def cluster_windows(vectors: Floats, seconds: Floats, far: float, speakers: int | None) -> Ints:
    """Cluster the expert's vectors. A cluster with too little speech is labelled -1, for the cheap models to place."""
    if len(vectors) < 2:
        return np.zeros(len(vectors), int)
    # A short window's vector is noisier, so it lies further even from its own speaker's.
    one, other = np.triu_indices(len(vectors), 1)
    noise = (1 + SHORT_S / np.minimum(seconds, WINDOW_S)) / (1 + SHORT_S / WINDOW_S)
    tree = linkage(np.maximum(1 - (vectors @ vectors.T)[one, other], 0) * 2 / (noise[one] + noise[other]), "average")
    cuts: Iterable[Ints] = [fcluster(tree, APART * far, "distance")]
    if speakers:
        cuts = (fcluster(tree, count, "maxclust") for count in range(speakers, len(vectors) + 1))
    for clusters in cuts:
        totals = np.bincount(clusters, seconds)
        if not speakers or (totals >= ENOUGH_S).sum() >= speakers:
            break
    else:
        return with_at_least(renumber(fcluster(tree, speakers, "maxclust")), min(speakers or 1, len(vectors)))
    kept = np.argsort(-totals, kind="stable")[: speakers or max(1, (totals >= ENOUGH_S).sum())]
    return np.where(np.isin(clusters, kept), np.searchsorted(np.sort(kept), clusters), -1)


def consult(
    expert: Expert,
    blocks: Iterable[Floats],
    pieces: Pieces,
    spans_s: Floats,
    labels: Ints,
    costs: Floats,
    grouping: Grouping,
    speakers: int | None,
) -> Ints:
    """Return each piece's speaker, from too many groups and the expert's opinion of a few windows in each."""
    windows = choose_windows(spans_s, labels)
    heard_s = np.array([(spans_s[w[0], 0], min(spans_s[w[-1], 1], spans_s[w[0], 0] + 2 * WINDOW_S)) for w in windows])
    vectors, far = ask(expert, blocks, heard_s)
    clusters = cluster_windows(vectors, np.diff(heard_s)[:, 0], far, speakers)
    opinions = vectors @ unit((clusters == np.arange(clusters.max() + 1)[:, None]) @ vectors).T
    labels, advice = np.full(len(pieces), -1), np.zeros((len(pieces), opinions.shape[1]))
    for window, cluster, opinion in zip(windows, clusters, opinions, strict=True):
        labels[window], advice[window] = (
            cluster,
            TRUST * np.minimum(pieces.seconds[window, None], 2 * WINDOW_S) * opinion,
        )
    seeds = labels
    for _ in range(3):
        scores = group_scores(pieces, labels, grouping) + advice
        labels = best_labels(scores, costs)
        lost = (seeds >= 0) & ~np.isin(seeds, labels)  # a speaker whom the expert found stays
        labels[lost] = seeds[lost]
    return with_at_least(renumber(labels), speakers or 1)
