"""Viterbi decoding with two weighted streams (Asami et al., eqs 1, 5 and 6; notebook 02)."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from washa import lanes
from washa.core import Floats, Ints
from washa.lanes import LANES
from washa.verification.network import Network

IMPOSSIBLE = -1e30  # the score of a state that no path has reached


def best_scores(network: Network, spectral: Floats, prosodic: Floats, weights: Sequence[float]) -> Floats:
    """Return the best path's log-likelihood for each prosodic weight λp and each model, shape (weights, models).

    ``spectral`` and ``prosodic`` are log b(O), shape (frames, mixtures, models). With too few frames for any path the
    score is -inf.
    """
    scores = _search(network, spectral, prosodic, weights, np.empty((0, 0), np.float32)).astype(np.float64)
    return np.where(scores > IMPOSSIBLE / 2, scores, -np.inf)


def best_path(network: Network, spectral: Floats, prosodic: Floats, weight: float) -> Ints | None:
    """Return one model's state at each frame, from log b(O) of shape (frames, mixtures), or None if no path fits."""
    lattice = np.empty((len(spectral), len(network) + len(network.offsets) - 1), np.float32)
    if _search(network, spectral[..., None], prosodic[..., None], [weight], lattice).item() < IMPOSSIBLE / 2:
        return None
    return _trace(lattice, *_arcs(network))


def spectral_path(network: Network, spectral: Floats) -> Ints | None:
    """Return `best_path` through S-HMMs, which need no prosodic stream."""
    return best_path(network, spectral, np.zeros((len(spectral), network.prosodic.max() + 1), np.float32), 0.0)


def _arcs(network: Network) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Return the log chance of staying in each state and of leaving each node, and the wiring."""
    leave = np.concatenate([np.log1p(-network.stay), np.zeros(len(network.offsets) - 1)], dtype=np.float32)
    return np.log(network.stay).astype(np.float32), leave, network.source, network.members, network.offsets


def _search(network: Network, spectral: Floats, prosodic: Floats, weights: Sequence[float], lattice: Floats) -> Floats:
    """Run one search for each weight and model, `LANES` side by side, and return their scores: (weights, models)."""
    spectral, prosodic = np.ascontiguousarray(spectral, np.float32), np.ascontiguousarray(prosodic, np.float32)
    arcs, n_models = _arcs(network), spectral.shape[2]
    weight = np.repeat(weights, n_models).astype(np.float32)
    model = np.tile(np.arange(n_models, dtype=np.uint64), len(weights))
    scores = [
        _forward(lattice, spectral, prosodic, weight[part], model[part], network.spectral, network.prosodic, *arcs)
        for part in (slice(first, first + LANES) for first in range(0, len(model), LANES))
    ]
    return np.concatenate(scores).reshape(len(weights), n_models)


@njit(cache=True, inline="always")
def _weigh(densities: Floats, weight: Floats, model: Ints, weighted: Floats) -> None:
    """Give each lane its model's (mixtures, models) log densities, times its stream weight."""
    for lane in range(len(model)):
        own, column = weight[lane], model[lane]
        for mixture in range(len(densities)):
            weighted[mixture, lane] = own * densities[mixture, column]


@njit(cache=True)
def _forward(
    lattice: Floats,
    spectral: Floats,
    prosodic: Floats,
    weight: Floats,
    model: Ints,
    spectral_of: Ints,
    prosodic_of: Ints,
    stay: Floats,
    leave: Floats,
    source: Ints,
    members: Ints,
    offsets: Ints,
) -> Floats:
    """Return each lane's score. If ``lattice`` has rows, they get the first lane's best score at each node."""
    n_states, spectral_weight = len(stay), np.float32(1) - weight
    best = np.full((len(leave), LANES), IMPOSSIBLE, np.float32)
    on_spectrum = np.zeros((spectral.shape[1], LANES), np.float32)
    on_pitch = np.zeros((prosodic.shape[1], LANES), np.float32)
    for t in range(len(spectral)):
        _weigh(spectral[t], spectral_weight, model, on_spectrum)
        _weigh(prosodic[t], weight, model, on_pitch)
        for junction in range(len(offsets) - 1):
            gathered = lanes.full(0 if t == 0 and junction == 0 else IMPOSSIBLE)
            for member in range(offsets[junction], offsets[junction + 1]):
                state = members[member]
                gathered = lanes.maximum(gathered, lanes.load(best, state * LANES) + leave[state])
            lanes.store(best, (n_states + junction) * LANES, gathered)
        if len(lattice):
            for node in range(len(best)):
                lattice[t, node] = best[node, 0]
        for state in range(n_states - 1, -1, -1):  # backwards, so that a state's source still holds the frame before
            staying = lanes.load(best, state * LANES) + stay[state]
            entering = lanes.load(best, source[state] * LANES) + leave[source[state]]
            s, p = lanes.load(on_spectrum, spectral_of[state] * LANES), lanes.load(on_pitch, prosodic_of[state] * LANES)
            lanes.store(best, state * LANES, lanes.maximum(staying, entering) + (s + p))  # eq. 1
    return best[n_states - 1, : len(model)].copy()


@njit(cache=True)
def _trace(lattice: Floats, stay: Floats, leave: Floats, source: Ints, members: Ints, offsets: Ints) -> Ints:
    path, state = np.empty(len(lattice), np.int64), len(stay) - 1
    for t in range(len(path) - 1, -1, -1):
        path[t], node, before = state, source[state], lattice[t]
        if t > 0 and before[node] + leave[node] > before[state] + stay[state]:
            state = node
            if node >= len(stay):
                ends = members[offsets[node - len(stay)] : offsets[node - len(stay) + 1]]
                state = ends[np.argmax(before[ends] + leave[ends])]
    return path
