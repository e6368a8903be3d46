"""Placing speaker changes: the best path through a score for each speaker at each step (notebook 07)."""

import numpy as np
from numba import njit

from washa.core import Floats, Ints


@njit(cache=True)
def best_labels(scores: Floats, change_costs: Floats) -> Ints:
    """Return the speaker at each step. Changing speaker just before step ``t`` costs ``change_costs[t]``."""
    n_steps, n_speakers = scores.shape
    stayed, leaders = np.empty((n_steps, n_speakers), np.bool_), np.empty(n_steps, np.int64)
    totals = np.zeros(n_speakers)
    for t in range(n_steps):
        leaders[t] = np.argmax(totals)
        changed = totals[leaders[t]] - change_costs[t]
        for speaker in range(n_speakers):
            stayed[t, speaker] = totals[speaker] >= changed
            totals[speaker] = max(totals[speaker], changed) + scores[t, speaker]
    labels, speaker = np.empty(n_steps, np.int64), int(np.argmax(totals))
    for t in range(n_steps - 1, -1, -1):
        labels[t] = speaker
        if not stayed[t, speaker]:
            speaker = leaders[t]
    return labels
