"""Viterbi decoding with two weighted streams (Asami et al., eqs 1, 5 and 6; notebook 02)."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from washa.core import Floats, Ints
from washa.verification.network import Network

IMPOSSIBLE = -1e30  # finite, so that the kernel may assume there is no infinity
_LANES = 64  # searches that run side by side: enough to vectorise, few enough to stay in the cache


def best_scores(network: Network, spectral: Floats, prosodic: Floats, weights: Sequence[float]) -> Floats:
    """Return the best path's log-likelihood for each prosodic weight λp and each model, shape (weights, models).

    ``spectral`` and ``prosodic`` are log b(O), shape (frames, mixtures, models). With too few frames for any path the
    score is -inf.
    """
    n_frames, _, n_models = spectral.shape
    step = max(1, _LANES // n_models)
    ends = [
        _search(network, spectral, prosodic, weights[first : first + step], rows=2)[n_frames % 2, len(network) - 1]
        for first in range(0, len(weights), step)
    ]
    scores = np.concatenate(ends, dtype=np.float64).reshape(len(weights), n_models)
    return np.where(scores > IMPOSSIBLE / 2, scores, -np.inf)


def best_path(network: Network, spectral: Floats, prosodic: Floats, weight: float) -> Ints | None:
    """Return one model's state at each frame, from log b(O) of shape (frames, mixtures), or None if no path fits."""
    lattice = _search(network, spectral[..., None], prosodic[..., None], [weight], rows=len(spectral) + 1)[..., 0]
    if lattice[-1, len(network) - 1] < IMPOSSIBLE / 2:
        return None
    return _trace(lattice, *_arcs(network))


def spectral_path(network: Network, spectral: Floats) -> Ints | None:
    """Return `best_path` through S-HMMs, which need no prosodic stream."""
    return best_path(network, spectral, np.zeros((len(spectral), network.prosodic.max() + 1), np.float32), 0.0)


def _arcs(network: Network) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Return the log chance of staying in each state and of leaving each node, and the wiring."""
    leave = np.concatenate([np.log1p(-network.stay), np.zeros(len(network.offsets) - 1)], dtype=np.float32)
    return np.log(network.stay).astype(np.float32), leave, network.source, network.members, network.offsets


def _search(network: Network, spectral: Floats, prosodic: Floats, weights: Sequence[float], *, rows: int) -> Floats:
    """Run the forward pass, and return the last ``rows`` rows of its lattice: (rows, nodes, weights × models)."""
    tied, emitter = np.unique(network.spectral * prosodic.shape[1] + network.prosodic, return_inverse=True)
    arcs = _arcs(network)
    lattice = np.full((rows, len(arcs[1]), len(weights) * spectral.shape[2]), IMPOSSIBLE, np.float32)
    densities = np.ascontiguousarray(spectral, np.float32), np.ascontiguousarray(prosodic, np.float32)
    spectral_of, prosodic_of = np.divmod(tied, prosodic.shape[1])
    _forward(lattice, *densities, np.array(weights, np.float32), spectral_of, prosodic_of, emitter, *arcs)
    return lattice


@njit(cache=True, fastmath=True)
def _forward(
    lattice: Floats,
    spectral: Floats,
    prosodic: Floats,
    weights: Floats,
    spectral_of: Ints,
    prosodic_of: Ints,
    emitter: Ints,
    stay: Floats,
    leave: Floats,
    source: Ints,
    members: Ints,
    offsets: Ints,
) -> None:
    n_frames, _, n_models = spectral.shape
    n_states, n_lanes = len(stay), lattice.shape[2]
    output = np.empty((len(spectral_of), n_lanes), np.float32)
    by_weight = output.reshape((len(spectral_of), len(weights), n_models))
    for t in range(n_frames):
        before, now = lattice[t % len(lattice)], lattice[(t + 1) % len(lattice)]
        for pair in range(len(spectral_of)):  # eq. 1, once for each pair of mixtures that some state is tied to
            s, p = spectral_of[pair], prosodic_of[pair]
            for w in range(len(weights)):
                on_p, on_s = weights[w], np.float32(1) - weights[w]
                for m in range(n_models):
                    by_weight[pair, w, m] = on_s * spectral[t, s, m] + on_p * prosodic[t, p, m]
        for junction in range(len(offsets) - 1):
            gathered = before[n_states + junction]
            gathered[:] = 0 if t == 0 and junction == 0 else IMPOSSIBLE
            for state in members[offsets[junction] : offsets[junction + 1]]:
                cost = leave[state]
                for lane in range(n_lanes):
                    gathered[lane] = max(gathered[lane], before[state, lane] + cost)
        for state in range(n_states):
            node, pair = source[state], emitter[state]
            staying, entering = stay[state], leave[node]
            for lane in range(n_lanes):
                best = max(before[state, lane] + staying, before[node, lane] + entering)
                now[state, lane] = best + output[pair, lane]


@njit(cache=True)
def _trace(lattice: Floats, stay: Floats, leave: Floats, source: Ints, members: Ints, offsets: Ints) -> Ints:
    path, state = np.empty(len(lattice) - 1, np.int64), len(stay) - 1
    for t in range(len(path) - 1, -1, -1):
        path[t], node, before = state, source[state], lattice[t]
        if t > 0 and before[node] + leave[node] > before[state] + stay[state]:
            state = node
            if node >= len(stay):
                ends = members[offsets[node - len(stay)] : offsets[node - len(stay) + 1]]
                state = ends[np.argmax(before[ends] + leave[ends])]
    return path
