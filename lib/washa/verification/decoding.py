"""Viterbi decoding with two weighted streams (Asami et al., eqs 1, 5 and 6; notebook 02)."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from washa.core import Floats, Ints
from washa.verification.network import Network

IMPOSSIBLE = -1e30  # finite, so that the kernel may assume there is no infinity
_LANES = 128  # searches that run side by side: enough to vectorise, few enough to stay in the cache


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
    arcs, n_lanes = _arcs(network), len(weights) * spectral.shape[2]
    width = n_lanes if n_lanes < 8 else -(-n_lanes // 32) * 32  # the kernel vectorises whole runs of 32 only
    lattice = np.full((rows, len(arcs[1]), width), IMPOSSIBLE, np.float32)
    spectral, prosodic = np.ascontiguousarray(spectral, np.float32), np.ascontiguousarray(prosodic, np.float32)
    _forward(lattice, spectral, prosodic, np.array(weights, np.float32), network.spectral, network.prosodic, *arcs)
    return lattice[:, :, :n_lanes]


@njit(cache=True, fastmath=True)
def _weigh(densities: Floats, weights: Floats, weighted: Floats) -> None:
    """Lay one frame's (mixtures, models) log densities out by lane, each times its lane's stream weight."""
    n_mixtures, n_models = densities.shape
    for mixture in range(n_mixtures):
        for w in range(len(weights)):
            for m in range(n_models):
                weighted[mixture, np.uint64(w * n_models + m)] = weights[w] * densities[mixture, m]


@njit(cache=True, fastmath=True)
def _forward(
    lattice: Floats,
    spectral: Floats,
    prosodic: Floats,
    weights: Floats,
    spectral_of: Ints,
    prosodic_of: Ints,
    stay: Floats,
    leave: Floats,
    source: Ints,
    members: Ints,
    offsets: Ints,
) -> None:
    n_states, n_lanes, spectral_weights = len(stay), lattice.shape[2], np.float32(1) - weights
    on_spectrum = np.zeros((spectral.shape[1], n_lanes), np.float32)
    on_pitch = np.zeros((prosodic.shape[1], n_lanes), np.float32)
    gathered = np.empty(n_lanes, np.float32)
    for t in range(len(spectral)):
        before, now = lattice[t % len(lattice)], lattice[(t + 1) % len(lattice)]
        _weigh(spectral[t], spectral_weights, on_spectrum)
        _weigh(prosodic[t], weights, on_pitch)
        for junction in range(len(offsets) - 1):
            gathered[:] = 0 if t == 0 and junction == 0 else IMPOSSIBLE
            for member in range(offsets[junction], offsets[junction + 1]):
                state = members[member]
                cost = leave[state]
                for lane in range(n_lanes):
                    gathered[lane] = max(gathered[lane], before[state, lane] + cost)
            for lane in range(n_lanes):
                before[n_states + junction, lane] = gathered[lane]
        for state in range(n_states):
            node, s, p = source[state], spectral_of[state], prosodic_of[state]
            staying, entering = stay[state], leave[node]
            for lane in range(n_lanes):
                best = max(before[state, lane] + staying, before[node, lane] + entering)
                now[state, lane] = best + (on_spectrum[s, lane] + on_pitch[p, lane])  # eq. 1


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
