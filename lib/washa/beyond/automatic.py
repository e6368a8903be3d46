"""Choosing Akita et al.'s KL dimension and chair threshold from the recording alone (notebook 07)."""

from collections.abc import Sequence

import numpy as np

from washa.core import Floats, Ints


def turn_moments(turns: Sequence[Floats]) -> Floats:
    """Return each turn's sums of products of (1, frame), from which any group's mean and covariance follow."""
    extended = (np.column_stack([np.ones(len(turn)), turn]) for turn in turns)
    return np.array([frames.T @ frames for frames in extended])


def fit_of(moments: Floats, clusters: Ints) -> float:
    """Return how well one full-covariance Gaussian for each cluster fits the turns: higher is better.

    Every candidate labelling has the same number of clusters, so no penalty for size is needed. Turns count by the
    square root of their length, because accuracy counts turns and a short one must matter too.
    """
    weighted = moments / np.sqrt(moments[:, :1, :1])
    sums = np.tensordot(clusters == np.unique(clusters)[:, None], weighted, 1)
    whole = weighted.sum(axis=0)
    shrunk = sums + 5 * whole / whole[0, 0]  # as if each cluster had half a second of everyone, to keep it invertible
    ridge = 1e-6 * np.eye(len(whole))
    return -float(sums[:, 0, 0] @ np.linalg.slogdet(shrunk / shrunk[:, :1, :1] + ridge)[1])


def choose_labelling(moments: Floats, candidates: Sequence[Ints]) -> int:
    """Return the place of the labelling that fits the recording best. No true label is used."""
    fits = {clusters.tobytes(): clusters for clusters in candidates}
    scores = {key: fit_of(moments, clusters) for key, clusters in fits.items()}
    return int(np.argmax([scores[clusters.tobytes()] for clusters in candidates]))
