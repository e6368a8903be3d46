"""The one frame grid: at 16 kHz, frame ``t`` is centred on ``t`` × 10 ms, whatever the window's length."""

from collections.abc import Callable, Iterable

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from washa.core import Bools, Floats, Ints

RATE = 16_000
HOP = 160
FRAMES_PER_S = RATE // HOP
POWER_FLOOR = 1e-12  # fixed, so that a frame's features never depend on how loud the rest of the file is


def frame(samples: Floats, width: int) -> Floats:
    """Cut ``samples`` into ``ceil(len / HOP)`` frames of ``width`` samples, each without its DC offset."""
    padded = np.pad(np.asarray(samples, np.float32), (width // 2, width), mode="reflect")
    frames = sliding_window_view(padded, width)[: len(samples) : HOP]
    return frames - frames.mean(axis=1, keepdims=True)


def power_spectrum(samples: Floats, *, width: int, n_fft: int, bins: int | None = None) -> Floats:
    """Return the power spectrum of Hamming-windowed frames, or its lowest ``bins``; shape (frames, bins)."""
    frames = frame(samples, width)
    frames *= np.hamming(width).astype(np.float32)
    return np.abs(scipy.fft.rfft(frames, n_fft)[:, :bins]) ** 2


def frame_power(samples: Floats) -> Floats:
    """Return the mean power of each 25 ms frame."""

    def power(stretch: Floats) -> Floats:
        frames = frame(stretch, 400)
        return np.einsum("ij,ij->i", frames, frames) / 400

    return blockwise(power, [samples], context=2)


def blockwise(
    analyse: Callable[[Floats], Floats], blocks: Iterable[Floats], *, context: int, step: int = 1000
) -> Floats:
    """Apply a frame-by-frame analysis to audio of any length, ``step`` frames at a time.

    The result equals that of one call on the whole, provided a frame depends on at most ``context`` frames either side.
    """
    rows, held, done = [], np.zeros(0, np.float32), 0  # the first `done` frames of `held` are context only
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32)
        while len(held) > (done + step + context) * HOP:
            rows.append(analyse(held[: (done + step + context) * HOP])[done : done + step])
            held, done = held[(done + step - context) * HOP :], context
    return np.concatenate([*rows, analyse(held)[done:]])


def runs(mask: Bools) -> Ints:
    """Return the first and one-past-last frame of each run of True, shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def widen(mask: Bools, frames: int) -> Bools:
    """Extend each run of True by ``frames`` on both sides."""
    return np.convolve(mask, np.ones(2 * frames + 1))[frames : frames + len(mask)] > 0
