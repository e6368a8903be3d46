"""F0 by a Hough transform of the time-cepstrum image (Iwano, Seki and Furui, cited in Asami et al.; notebook 01).

Noise puts false peaks into each frame's cepstrum, but they do not line up from frame to frame, and the pitch peak
does. So every value in a window of frames votes for the straight lines through it, and the best line gives F0.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numba import njit

from washa import lanes
from washa.core import Bools, Floats, InputError, Ints
from washa.lanes import LANES
from washa.signal.frames import FRAMES_PER_S, POWER_FLOOR, RATE, power_spectrum

WIDTH = 512  # 32 ms


@dataclass(frozen=True)
class PitchTrack:
    """F0 on every frame, voiced or not."""

    f0_hz: Floats
    slope: Floats  #: Δlog F0 per frame
    voiced: Bools

    @property
    def time_s(self) -> Floats:
        """The centre of each frame."""
        return np.arange(len(self.f0_hz)) / FRAMES_PER_S


@dataclass(frozen=True)
class Hough:
    """The tracker's settings, and its steps."""

    low_hz: float = 60.0
    high_hz: float = 400.0
    window: int = 9  #: frames in the image; 1 is the plain cepstral peak
    band_hz: int = 4000  #: the spectrum fades out towards this; 8000 gives the cited work's full resolution
    max_slope: float = 4.0  #: samples of period per frame
    lifter: float = 0.3  #: the cepstrum is weighted by quefrency to this power, since long periods peak lower
    voicing: float = 0.08  #: a line with a mean vote above this is voiced

    def __post_init__(self) -> None:
        if not 40 <= self.low_hz < self.high_hz <= 1000:
            raise InputError(f"the F0 range {self.low_hz:g}-{self.high_hz:g} Hz must rise, and lie within 40-1000 Hz")
        if self.window < 1 or self.window % 2 == 0:
            raise InputError(f"the Hough window must be an odd number of frames, not {self.window}")
        if self.band_hz not in (4000, 8000):
            raise InputError(f"the Hough band must be 4000 or 8000 Hz, not {self.band_hz}")

    @property
    def cell(self) -> int:
        """Samples of quefrency in one column of the image."""
        return RATE // 2 // self.band_hz

    @property
    def periods(self) -> Ints:
        """The quefrencies searched, in samples."""
        return self.cell * np.arange(RATE // (self.cell * self.high_hz), RATE / self.cell / self.low_hz, dtype=int)

    @property
    def slopes(self) -> Floats:
        """The slopes searched, in samples per frame: half a column apart."""
        steps = round(2 * self.max_slope / self.cell) if self.window > 1 else 0
        return self.cell / 2 * np.arange(-steps, steps + 1)

    @property
    def context(self) -> int:
        """Frames either side that an estimate depends on."""
        return self.window // 2 + 2

    def cepstra(self, samples: Floats) -> Floats:
        """Return the liftered cepstrum at ``periods``, shape (frames, periods)."""
        periods = self.periods
        n_fft = max(WIDTH, 64 * -(-int(periods[-1]) // 32))  # long enough to hold the longest period twice
        bins = n_fft // 2 // self.cell + 1
        log_power = np.log(power_spectrum(samples, width=WIDTH, n_fft=n_fft, bins=bins) + POWER_FLOOR)
        log_power -= log_power.mean(axis=1, keepdims=True)
        # The fade widens each cepstral peak, so that a line that misses it by a column still collects its vote.
        log_power *= np.cos(np.linspace(0, np.pi / 2, bins, dtype=np.float32)) ** 2
        cepstra = scipy.fft.dct(log_power, type=1)[:, periods[0] // self.cell : periods[-1] // self.cell + 1]
        return cepstra * ((periods / 100) ** self.lifter / (2 * bins)).astype(np.float32)

    def accumulator(self, cepstra: Floats, centre: int) -> Floats:
        """Return the mean vote for every line through the image around frame ``centre``, shape (slopes, periods)."""
        image, shifts = self._padded(cepstra)
        centre = range(len(cepstra))[centre]  # the kernel checks no bounds
        votes = np.empty((len(shifts), cepstra.shape[1] + LANES), np.float32)
        _vote(image[centre : centre + self.window], shifts, votes)
        return votes[:, :-LANES] / self.window

    def lines(self, samples: Floats) -> Floats:
        """Return each frame's best line as F0 in Hz, Δlog F0 per frame, and its mean vote; shape (frames, 3)."""
        periods, slopes = self.periods, self.slopes
        column, row, vote = _best_lines(*self._padded(self.cepstra(samples)), len(periods)).T
        period, slope = periods[0] + column * self.cell, slopes[0] + row * self.cell / 2
        slope[vote <= 1e-5] = 0  # digital silence, where every line ties
        return np.stack([RATE / period, -slope / period, vote / self.window], axis=1).astype(np.float32)

    def decide(self, lines: Floats) -> PitchTrack:
        """Turn the best lines into a track."""
        return PitchTrack(lines[:, 0], lines[:, 1], lines[:, 2] > self.voicing)

    def track(self, samples: Floats) -> PitchTrack:
        """Track F0 through 16 kHz samples."""
        return self.decide(self.lines(samples))

    def typical_hz(self, recordings: Iterable[Floats]) -> float:
        """Return a speaker's median F0, over the clearest third of the frames."""
        f0_hz, _, vote = np.concatenate([self.lines(samples) for samples in recordings]).T
        return float(np.median(f0_hz[vote >= np.percentile(vote, 67)]))

    def _padded(self, cepstra: Floats) -> tuple[Floats, Ints]:
        """Return the image with a border of zeros, and the column at which each slope starts in each row."""
        half = self.window // 2
        shifts = np.rint(np.outer(self.slopes / self.cell, np.arange(-half, half + 1))).astype(np.int64)
        margin = shifts.max()
        image = np.zeros((len(cepstra) + 2 * half, cepstra.shape[1] + 2 * margin + LANES), np.float32)
        image[half : half + len(cepstra), margin : margin + cepstra.shape[1]] = cepstra
        return image, shifts + margin


@njit(cache=True, inline="always")
def _vote(window: Floats, shifts: Ints, votes: Floats) -> None:
    """Sum a window of the image along every line: for one slope, a sum of shifted rows.

    The periods go `LANES` at a time, so the window and ``votes`` have that many columns to spare.
    """
    for slope in range(len(shifts)):
        for period in range(0, votes.shape[1] - LANES, LANES):
            total = lanes.full(0)
            for row in range(len(window)):
                total += lanes.load(window, row * window.shape[1] + shifts[slope, row] + period)
            lanes.store(votes, slope * votes.shape[1] + period, total)


@njit(cache=True, inline="always")
def _argmax(values: Floats) -> int:
    """Numba's own takes twice as long, looking for NaN."""
    at, highest = 0, values[0]
    for n in range(1, len(values)):
        if values[n] > highest:
            at, highest = n, values[n]
    return at


@njit(cache=True)
def _summit(values: Floats, at: int) -> float:
    """Place a maximum between its neighbours, by a parabola through the three."""
    if at == 0 or at == len(values) - 1:
        return float(at)
    bend = values[at - 1] - 2 * values[at] + values[at + 1]
    return at + (0.5 * (values[at - 1] - values[at + 1]) / bend if bend < 0 else 0.0)


@njit(cache=True, fastmath=True)
def _best_lines(image: Floats, shifts: Ints, n_periods: int) -> Floats:
    """Return the column, row and height of each frame's accumulator peak."""
    n_slopes, window = shifts.shape
    best = np.empty((len(image) - window + 1, 3))
    votes, top = np.empty((n_slopes, n_periods + LANES), np.float32), np.empty(n_periods + LANES, np.float32)
    for centre in range(len(best)):
        _vote(image[centre : centre + window], shifts, votes)
        for period in range(0, n_periods, LANES):
            highest = lanes.load(votes, period)
            for slope in range(1, n_slopes):
                highest = lanes.maximum(highest, lanes.load(votes[slope], period))
            lanes.store(top, period, highest)
        column = _argmax(top[:n_periods])
        row = _argmax(votes[:, column])
        best[centre, 0] = _summit(votes[row, :n_periods], column)
        best[centre, 1] = _summit(votes[:, column], row)
        best[centre, 2] = top[column]
    return best
