"""Speaker vectors and their KL transform (Akita et al., §2.2, §3.2 and §3.3; notebook 04)."""

from collections.abc import Sequence

import numpy as np

from washa.core import Bools, Floats, Ints
from washa.mixtures import GMM
from washa.signal.mfcc import subtract_mean

_BLOCK = 8192  # frames scored at once, so that memory does not grow with the length of a turn


def cut_turns(features: Floats, spans: Ints, audible: Bools, *, mean_per_turn: bool = False) -> list[Floats]:
    """Return each turn's frames, less one cepstral mean for all turns (§3.2). Digital silence is left out."""
    frames = [first + np.flatnonzero(audible[first:last] | ~audible[first:last].any()) for first, last in spans]
    if mean_per_turn:
        return [subtract_mean(features[turn]) for turn in frames]
    return np.split(subtract_mean(features[np.concatenate(frames)]), np.cumsum([len(turn) for turn in frames])[:-1])


def mean_scores(turns: Sequence[Floats], models: GMM) -> Floats:
    """Return each turn's mean log-likelihood per frame under each model, shape (turns, models)."""
    totals = [
        sum(models.score(turn[at : at + _BLOCK]).sum(axis=0, dtype=np.float64) for at in range(0, len(turn), _BLOCK))
        for turn in turns
    ]
    return np.array(totals) / np.array([len(turn) for turn in turns])[:, None]


def speaker_vectors(scores: Floats, temperature: float | None) -> Floats:
    """Turn `mean_scores` into identification scores by a softmax; with no temperature, leave them raw.

    The paper does not define its score, but says that most are near 0 (§3.3), as a softmax's are.
    """
    if temperature is None:
        return scores
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / temperature)
    return odds / odds.sum(axis=1, keepdims=True)


def kl_transform(vectors: Floats) -> tuple[Floats, Floats]:
    """Return the vectors on their principal axes, strongest first, and the cumulative share of the variance.

    There are at most as many axes as turns less one.
    """
    left, strengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    axes = max(1, min(len(strengths), len(vectors) - 1))
    variance = np.cumsum(strengths[:axes] ** 2 + 1e-300)
    return left[:, :axes] * strengths[:axes], variance / variance[-1]
