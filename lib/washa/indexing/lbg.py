"""LBG clustering into exactly k cells (Linde, Buzo and Gray; Akita et al., §3; notebook 04)."""

import numpy as np

from washa.core import Floats, InputError, Ints


def lbg(vectors: Floats, k: int) -> Ints:
    """Return each vector's cell. The codebook doubles, worst cells first, until it has k entries; none is empty."""
    if not 1 <= k <= len(vectors):
        raise InputError(f"{k} speakers cannot share {len(vectors)} turns")
    cells, size = np.zeros(len(vectors), int), 1
    while size < k:
        offsets = vectors - _centroids(vectors, cells, size)[cells]
        distortion = np.bincount(cells, (offsets**2).sum(axis=1))
        divisible = [cell for cell in np.argsort(-distortion, kind="stable") if (cells == cell).sum() > 1]
        for cell in divisible[: k - size]:
            members = np.flatnonzero(cells == cell)
            # Across the cell's widest direction, where the usual random nudge ends up too.
            widest = np.linalg.svd(offsets[members], full_matrices=False)[2][0]
            beyond = offsets[members] @ widest > 0
            cells[members[beyond] if 0 < beyond.sum() < len(members) else members[-1]] = size
            size += 1
        cells = _lloyd(vectors, cells, size)
    return cells


def _centroids(vectors: Floats, cells: Ints, size: int) -> Floats:
    membership = np.eye(size)[cells].T
    return membership @ vectors / membership.sum(axis=1, keepdims=True)


def _lloyd(vectors: Floats, cells: Ints, size: int) -> Ints:
    """Move vectors to the nearest centroid until none moves, or until a cell would be emptied."""
    for _ in range(100):
        centroids = _centroids(vectors, cells, size)
        nearest = np.argmin((centroids**2).sum(axis=1) - 2 * vectors @ centroids.T, axis=1)
        if np.array_equal(nearest, cells) or len(np.unique(nearest)) < size:
            break
        cells = nearest
    return cells
