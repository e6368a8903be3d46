"""The one frame grid: at 16 kHz, frame ``t`` is centred on ``t`` × 10 ms, whatever the window's length."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from washa.core import Bools, Floats, Ints

RATE = 16_000
HOP = 160
FRAMES_PER_S = RATE // HOP
POWER_FLOOR = 1e-12  # fixed, so that a frame's features never depend on how loud the rest of the file is


def _windows(samples: Floats, width: int, hop: int = HOP) -> Floats:
    """View ``samples`` as ``ceil(len / hop)`` frames of ``width`` samples."""
    padded = np.pad(np.asarray(samples, np.float32), (width // 2, width), mode="reflect")
    return sliding_window_view(padded, width)[: len(samples) : hop]


def _centred(frames: Floats) -> Floats:
    """Remove each frame's DC offset."""
    return frames - np.einsum("ij->i", frames)[:, None] / np.float32(frames.shape[1])


def power_spectrum(samples: Floats, *, width: int, n_fft: int, bins: int | None = None, hop: int = HOP) -> Floats:
    """Return the power spectrum of Hamming-windowed frames, or its lowest ``bins``; shape (frames, bins)."""
    windows, taper = _windows(samples, width, hop), np.hamming(width).astype(np.float32)
    power = np.empty((len(windows), bins or n_fft // 2 + 1), np.float32)
    padded = np.zeros((min(len(windows), 64), n_fft), np.float32)  # a few frames at a time stay in the cache
    for first in range(0, len(windows), len(padded)):
        part = windows[first : first + len(padded)]
        np.multiply(_centred(part), taper, out=padded[: len(part), :width])
        np.abs(scipy.fft.rfft(padded[: len(part)])[:, :bins], out=power[first : first + len(part)])
    return np.square(power, out=power)


def frame_power(samples: Floats) -> Floats:
    """Return the mean power of each 25 ms frame."""

    def power(stretch: Floats) -> Floats:
        frames = _centred(_windows(stretch, 400))
        return np.einsum("ij,ij->i", frames, frames) / 400

    return blockwise(power, [samples], context=2)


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
