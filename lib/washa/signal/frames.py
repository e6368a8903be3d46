"""The one frame grid: at 16 kHz, frame ``t`` is centred on ``t`` × 10 ms, whatever the window's length."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import scipy.fft
from numba import njit
from numpy.typing import NDArray

from washa.core import Bools, Floats, Ints

RATE = 16_000
HOP = 160
FRAMES_PER_S = RATE // HOP
POWER_FLOOR = 1e-12  # fixed, so that a frame's features never depend on how loud the rest of the file is
_BATCH = 64


@njit(cache=True, fastmath=True)
def _cut(samples: Floats, centre: int, hop: int, taper: Floats, frames: Floats) -> None:
    """Fill ``frames`` from the sample ``centre`` on, less their DC offset and tapered. The ends are mirrored."""
    width, last = len(taper), len(samples) - 1
    mirrored = np.empty(width, np.float32)
    for t in range(len(frames)):
        start = centre + t * hop - width // 2
        if start >= 0 and start + width <= len(samples):
            frame = samples[start : start + width]
        else:
            for n in range(width):
                mirrored[n] = samples[last - abs((start + n) % max(2 * last, 1) - last)]
            frame = mirrored
        total = np.float32(0)
        for n in range(width):
            total += frame[n]
        offset = total / np.float32(width)
        for n in range(width):
            frames[t, n] = (frame[n] - offset) * taper[n]


@njit(cache=True, fastmath=True)
def _squared_magnitudes(spectra: NDArray[np.complex64], power: Floats) -> None:
    for t in range(len(power)):
        for k in range(power.shape[1]):
            power[t, k] = spectra[t, k].real ** 2 + spectra[t, k].imag ** 2


def _batches(samples: Floats, taper: Floats, length: int, hop: int) -> Iterator[tuple[slice, Floats]]:
    """Yield the frames, padded with zeros to ``length``, and their places; a few at a time, to stay in the cache."""
    samples, count = np.require(samples, np.float32, ["C", "W"]), -(-len(samples) // hop)
    room = np.zeros((min(count, _BATCH), length), np.float32)
    for first in range(0, count, _BATCH):
        _cut(samples, first * hop, hop, taper, frames := room[: count - first])
        yield slice(first, first + _BATCH), frames


def power_spectrum(samples: Floats, *, width: int, n_fft: int, bins: int | None = None, hop: int = HOP) -> Floats:
    """Return the power spectrum of Hamming-windowed frames, or its lowest ``bins``; shape (frames, bins)."""
    bins = bins or n_fft // 2 + 1
    if width > n_fft or bins > n_fft // 2 + 1:  # the kernels check no bounds
        raise ValueError(f"an FFT of {n_fft} points holds neither a longer window nor over {n_fft // 2 + 1} bins")
    power = np.empty((-(-len(samples) // hop), bins), np.float32)
    for rows, frames in _batches(samples, np.hamming(width).astype(np.float32), n_fft, hop):
        _squared_magnitudes(scipy.fft.rfft(frames), power[rows])
    return power


def frame_power(samples: Floats) -> Floats:
    """Return the mean power of each 25 ms frame."""
    power = np.empty(-(-len(samples) // HOP), np.float32)
    for rows, frames in _batches(samples, np.ones(400, np.float32), 400, HOP):
        power[rows] = np.einsum("ij,ij->i", frames, frames) / 400
    return power


def blockwise_parts(
    analyses: Sequence[Callable[[Floats], Floats]], blocks: Iterable[Floats], *, context: int, step: int = 500
) -> list[Floats]:
    """Apply frame-by-frame analyses to audio of any length, ``step`` frames at a time.

    Each result equals that of one call on the whole, if a frame depends on at most ``context`` frames either side.
    """
    results: list[list[Floats]] = [[] for _ in analyses]
    held, done = np.zeros(0, np.float32), 0  # the first `done` frames of `held` are context only
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32) if len(held) else np.asarray(block, np.float32)
        while len(held) > (done + step + context) * HOP:
            for rows, analyse in zip(results, analyses, strict=True):
                rows.append(analyse(held[: (done + step + context) * HOP])[done : done + step])
            held, done = held[(done + step - context) * HOP :], context
    return [np.concatenate([*rows, analyse(held)[done:]]) for rows, analyse in zip(results, analyses, strict=True)]


def blockwise(analyse: Callable[[Floats], Floats], blocks: Iterable[Floats], *, context: int) -> Floats:
    """`blockwise_parts` for one analysis, in steps long enough that little work goes on context."""
    return blockwise_parts([analyse], blocks, context=context, step=max(500, 20 * context))[0]


def percentiles(values: Floats, ranks: Sequence[float]) -> Floats:
    """Return `np.percentile`, which on a phrase's few frames takes ten times as long."""
    return np.interp(np.multiply(ranks, (len(values) - 1) / 100), np.arange(len(values)), np.sort(values))


def runs(mask: Bools) -> Ints:
    """Return the first and one-past-last frame of each run of True, shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def widen(mask: Bools, frames: int) -> Bools:
    """Extend each run of True by ``frames`` on both sides."""
    counts = np.cumsum(np.pad(mask, (frames + 1, frames)))
    return counts[2 * frames + 1 :] > counts[: len(mask)]


def bridge(mask: Bools, frames: int) -> Bools:
    """Fill the gaps of up to ``frames`` between runs of True."""
    filled, spans = mask.copy(), runs(mask)
    for first, last in zip(spans[:-1, 1], spans[1:, 0], strict=True):
        filled[first:last] = last - first <= frames
    return filled
