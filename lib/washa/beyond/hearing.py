"""What the learned speech detector and speaker network hear: 64 mel bands, in steps of 40 ms."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from washa.core import Floats
from washa.signal.frames import FRAMES_PER_S, percentiles
from washa.signal.mfcc import mel_edges, mel_energies

BANDS = 64
BAND_HZ = mel_edges(BANDS)[1:-1]
STRIDE = 4  # frames in a step
STEPS_PER_S = FRAMES_PER_S // STRIDE
_FLOOR_DB = 65  # below the recording's loud frames; what lies deeper is the format's noise, or digital silence


class Listener(Protocol):
    """A network that maps `stack`ed bands to a column for each step, but for ``reach`` steps at each end."""

    @property
    def reach(self) -> int: ...

    def forward(self, x: Any, arrays: Any = np) -> Any: ...


def log_bands(samples: Floats) -> Floats:
    """Return log mel energies, shape (frames, BANDS), in half precision: a day of audio must fit in memory."""
    return np.log(mel_energies(samples, bands=BANDS)).astype(np.float16)


def loud_level(bands: Floats) -> float:
    """Return the log energy of a recording's loud frames. Rare speech still sets it; a single click does not."""
    peaks = np.sort(bands[:: STRIDE * (1 + len(bands) // 400_000)].astype(np.float32).max(axis=1))
    near_top = peaks[peaks > peaks[-min(5, len(peaks))] - 7]
    return float(percentiles(near_top, [90])[0])


def compress(energies: Floats) -> Floats:
    """Scale energies, relative to the loud frames, to the networks' input range."""
    return np.log(energies + np.float32(10 ** (-_FLOOR_DB / 10))) / 3 + 2


def random_curve(knots: int, spread: float, rng: Generator) -> Floats:
    """Return a value for each band, on straight lines between normal ``knots``."""
    return np.interp(np.arange(BANDS), np.linspace(0, BANDS - 1, knots), rng.normal(0, spread, knots))


def stack(frames: Floats) -> Floats:
    """Lay (frames, BANDS) out as (STRIDE × BANDS, steps)."""
    return frames.reshape(-1, STRIDE * BANDS).T


def listen(network: Listener, bands: Floats, block: int = 1024) -> Iterator[Floats]:
    """Yield a network's output for every step of a recording, ``block`` steps at a time; the ends are mirrored."""
    level, n_steps = loud_level(bands), -(-len(bands) // STRIDE)
    for start in range(0, n_steps, block):
        first, last = STRIDE * (start - network.reach), STRIDE * (min(start + block, n_steps) + network.reach)
        heard = compress(np.exp(bands[max(first, 0) : last].astype(np.float32) - level))
        padded = np.pad(heard, ((max(-first, 0), max(last - len(bands), 0)), (0, 0)), mode="symmetric")
        yield network.forward(stack(padded))
