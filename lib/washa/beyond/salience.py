"""F0 in any noise: a learned harmonic salience, and the best path through it (notebook 06).

For each candidate F0 a small network looks at the spectrum on and between the candidate's harmonics, then along time.
The same weights serve every candidate, so there are only a few thousand.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

from washa import lanes
from washa.beyond.layers import Network, sigmoid
from washa.core import Floats, Ints
from washa.lanes import LANES
from washa.signal.frames import HOP, POWER_FLOOR, RATE, power_spectrum
from washa.signal.hough import PitchTrack

PER_OCTAVE = 28
CANDIDATES_HZ = 50 * 2 ** (np.arange(98) / PER_OCTAVE)  # up to 550 Hz
STRIDE = 2  # frames from one estimate to the next
_MULTIPLES = np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 12])
_SHIFTS = np.rint(PER_OCTAVE * np.log2(2 * _MULTIPLES)).astype(int)
_WIDTH, _N_FFT, _BINS = 768, 1024, 420
_CHUNK = 160  # steps that go through the network at once
_MEMORY = 40  # steps either side over which a frequency's usual level is taken
_BLUR = np.exp(-np.minimum(8 * np.log2(CANDIDATES_HZ / CANDIDATES_HZ[:, None]) ** 2, 20)).astype(np.float32)
INPUTS = 3 * len(_MULTIPLES) + 1


@cache
def _to_log_axis() -> list[tuple[slice, Floats]]:
    """Return matrices from FFT bins to a logarithmic axis, shape (2, bins, axis): the spectrum, and its envelope.

    They are nearly all zeros, so they come in strips along the axis, each with the bins that it reads.
    """
    bins = CANDIDATES_HZ[0] / 2 * 2 ** (np.arange(len(CANDIDATES_HZ) + _SHIFTS[-1]) / PER_OCTAVE) * _N_FFT / RATE
    distance = np.abs(np.arange(_BINS) - bins[:, None])
    near, wide = np.maximum(0, 1 - distance / np.maximum(1, bins / 60)[:, None]), np.maximum(0, 1 - distance / 14)
    whole = np.stack([(weights / weights.sum(axis=1, keepdims=True)).T for weights in (near, wide)]).astype(np.float32)
    strips = [(np.flatnonzero(strip.any(axis=(0, 2))), strip) for strip in np.array_split(whole, 7, axis=2)]
    return [(slice(used[0], used[-1] + 1), strip[:, used[0] : used[-1] + 1].copy()) for used, strip in strips]


@njit(cache=True, fastmath=True)
def _running_mean(x: Floats, reach: int) -> Floats:
    """Average each column over ``reach`` rows either side, or as many as there are."""
    means, total = np.empty_like(x), np.zeros(x.shape[1])
    for row in range(-reach, len(x)):
        if row + reach < len(x):
            total += x[row + reach]
        if row - reach > 0:
            total -= x[row - reach - 1]
        if row >= 0:
            share = 1 / (min(row + reach + 1, len(x)) - max(row - reach, 0))
            for column in range(len(total)):
                means[row, column] = total[column] * share
    return means


def spectral_maps(samples: Floats) -> Floats:
    """Return the log spectrum against the recent level, its own envelope, and its own past; shape (3, steps, axis)."""
    power = power_spectrum(samples, width=_WIDTH, n_fft=_N_FFT, bins=_BINS, hop=STRIDE * HOP)
    power /= np.maximum(_running_mean(power.mean(axis=1, keepdims=True), _MEMORY), 0) + np.float32(POWER_FLOOR)
    log_power = np.log(np.add(power, np.float32(1e-4), out=power), out=power)
    maps = np.empty((3, len(power), len(CANDIDATES_HZ) + _SHIFTS[-1]), np.float32)
    np.concatenate([log_power[:, bins] @ strip for bins, strip in _to_log_axis()], axis=2, out=maps[:2])
    maps[2] = _running_mean(maps[0], _MEMORY)
    np.subtract(maps[0], maps[1:], out=maps[1:])
    maps *= np.array([1 / 4, 1 / 2, 1 / 2], np.float32)[:, None, None]
    return maps


def harmonic_stack(maps: Floats, room: Floats | None = None) -> Floats:
    """Read the maps at each candidate's multiples; shape (INPUTS, steps × candidates), in ``room`` if given."""
    count = len(CANDIDATES_HZ)
    stacked = np.ndarray((INPUTS, maps.shape[1], count), np.float32, room)
    for number, shift in enumerate(_SHIFTS):
        stacked[3 * number : 3 * number + 3] = maps[:, :, shift : shift + count]
    stacked[-1] = np.linspace(-1, 1, count)
    return stacked.reshape(INPUTS, -1)


def _forward(network: Network, x: Floats, rooms: Floats) -> Floats:
    """Return ``network.forward(x)`` without its copies, which with layers this thin cost more than the products.

    The layers take turns in two ``rooms``. ``x`` may lie in the first.
    """
    for number, (taps, weight, bias) in enumerate(zip(network.taps, network.weights, network.biases, strict=True), 1):
        reach = max(taps)
        places = np.add.outer(np.add(taps, reach), x.shape[1] * np.arange(len(x))).ravel()
        y = np.ndarray((len(weight), x.shape[1] - 2 * reach), np.float32, rooms[number % 2])
        _layer(np.hstack([bias, weight]), x, places, 0.0 if number < len(network.taps) else -np.inf, y)
        x = y
    return x


@njit(cache=True)
def _layer(rows: Floats, x: Floats, places: Ints, floor: float, y: Floats) -> None:
    """Weigh ``x`` at ``places`` along from each of `LANES` columns or more, rectify, and add ``x`` if it is as tall."""
    width = y.shape[1]
    reach = (x.shape[1] - width) // 2
    for start in range(0, width, LANES):
        at = min(start, width - LANES)
        for first in range(0, len(y), 4):
            sums = lanes.four_sums(rows, first, x, places, at)
            for row in range(first, min(first + 4, len(y))):
                value = lanes.maximum(sums[row - first], floor)
                if len(y) == len(x):
                    value += lanes.load(x, row * x.shape[1] + reach + at)
                lanes.store(y, row * width + at, value)


@dataclass(frozen=True)
class Salience:
    """The robust tracker."""

    network: Network
    jump: float = 0.25  #: the path's cost for each candidate that it moves in a step
    habit: float = 1.5  #: how strongly F0 is drawn to the range heard in the surrounding seconds
    voicing: float = 0.5
    context: int = 200  #: frames either side that an estimate depends on, in practice

    def logits(self, samples: Floats) -> Floats:
        """Return the log odds that the voice is at each candidate and not absent, shape (steps, candidates)."""
        count = len(CANDIDATES_HZ)
        margin, maps = -(-self.network.reach // count), spectral_maps(samples)
        spare = margin * count - self.network.reach
        padded = np.pad(maps, ((0, 0), (margin, margin), (0, 0)), mode="edge")
        # One allocation for everything: the system's faults on fresh pages would otherwise take a third of the time.
        rooms = np.empty((2, max(INPUTS, *map(len, self.network.weights)), _CHUNK + 2 * margin, count), np.float32)
        logits = np.empty((maps.shape[1], count), np.float32)
        for at in range(0, len(logits), _CHUNK):
            stacked = harmonic_stack(padded[:, at : at + _CHUNK + 2 * margin], rooms[0])
            outputs = _forward(self.network, stacked, rooms)[0]
            logits[at : at + _CHUNK] = outputs[spare : len(outputs) - spare].reshape(-1, count)
        return logits

    def lines(self, samples: Floats) -> Floats:
        """Return each frame's F0 in Hz, Δlog F0, and chance of being voiced; shape (frames, 3)."""
        logits = self.logits(samples)
        odds = np.exp(np.clip(logits, -30, 30))
        chance = odds / (1 + odds.sum(axis=1, keepdims=True))
        usual = np.maximum(_running_mean(np.maximum(chance, np.float32(1e-6)) ** 2 @ _BLUR, 100), 0)
        prior = np.log(usual / (usual.max(axis=1, keepdims=True) + 1e-30) + 0.03)
        path = _best_path(np.log(chance + 1e-3 * chance.max(axis=1, keepdims=True)) + self.habit * prior, self.jump)
        around = np.clip(path[:, None] + np.arange(-2, 3), 0, len(CANDIDATES_HZ) - 1)
        weights = np.take_along_axis(odds, around, axis=1)
        octaves = (weights * around).sum(axis=1) / weights.sum(axis=1) / PER_OCTAVE
        frames, steps = np.arange(-(-len(samples) // HOP)), STRIDE * np.arange(len(path))
        log_f0 = np.log(CANDIDATES_HZ[0]) + np.log(2) * np.interp(frames, steps, octaves)
        slope = np.gradient(log_f0) if len(frames) > 1 else np.zeros(1)
        voiced = np.interp(frames, steps, sigmoid(np.log(odds.sum(axis=1))))
        return np.stack([np.exp(log_f0), slope, voiced], axis=1).astype(np.float32)

    def decide(self, lines: Floats) -> PitchTrack:
        """Turn `lines` into a track."""
        return PitchTrack(lines[:, 0], lines[:, 1], lines[:, 2] > self.voicing)

    def track(self, samples: Floats) -> PitchTrack:
        """Track F0 through 16 kHz samples."""
        return self.decide(self.lines(samples))


@njit(cache=True, fastmath=True)
def _best_path(gains: Floats, jump: float) -> Ints:
    """Viterbi with a cost linear in the distance moved, which two sweeps over the candidates find."""
    totals = gains.astype(np.float64)
    n_steps, count = totals.shape
    for t in range(1, n_steps):
        best = totals[t - 1].copy()
        for c in range(1, count):
            best[c] = max(best[c], best[c - 1] - jump)
        for c in range(count - 2, -1, -1):
            best[c] = max(best[c], best[c + 1] - jump)
        totals[t] += best
    path = np.empty(n_steps, np.int64)
    path[-1] = np.argmax(totals[-1])
    for t in range(n_steps - 2, -1, -1):
        for c in range(count):
            totals[t, c] -= jump * abs(c - path[t + 1])
        path[t] = np.argmax(totals[t])
    return path
