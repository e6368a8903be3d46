"""Asking a large pretrained model about a few windows, and letting the cheap models do the rest (notebook 07)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from washa.beyond.pieces import members_of
from washa.beyond.voiceprints import unit
from washa.core import Floats, Ints
from washa.progress import progress
from washa.signal.frames import RATE
from washa.signal.noise import change_speed

Expert = Callable[[Floats], Floats]  #: from 16 kHz samples to a speaker vector

WINDOW_S = 3.0
ALL_HEARD_S = 200  # of more speech than this, the expert hears an amount that grows with the square root
SPEEDS = (0.8, 1.25, 0.8, 1.25)  # a voice played this much slower or faster lies about as far away as a stranger's
ENOUGH_S = 2.5  # of windows, for a group to be a person


@dataclass(frozen=True)
class Opinion:
    """What the expert made of a recording."""

    heard: Floats  #: for `Pieces.heard`
    far: float  #: the cosine distance at which a stranger would lie

    def revise(self, odds: Floats, labels: Ints) -> Floats:
        """Add the expert's evidence to the merge rule's log odds. The weights come from development discussions."""
        members = members_of(labels)
        voices, seconds = unit(members @ self.heard), members @ np.linalg.norm(self.heard, axis=1)
        distance = (1 - voices @ voices.T) / self.far * np.outer(seconds > 0, seconds > 0)
        noise = 1 / (1 + seconds / 2.5)  # a vector from little speech lies further even from its own speaker's
        # A new room or microphone can make the rule sure of two people, so it only tips close cases.
        odds = 6.3 - 14 * distance + 4.7 * np.add.outer(noise, noise) + 0.6 * odds.clip(-3, 3)
        return np.where(np.minimum.outer(seconds, seconds) < ENOUGH_S, np.logaddexp(0, odds), odds)


def choose_windows(spans_s: Floats, labels: Ints) -> list[Ints]:
    """Return runs of pieces that lie in one group. Each group gets a like share of the budget, spread over time."""
    windows, first = [], 0
    for piece in range(1, len(labels) + 1):
        ends = piece == len(labels) or labels[piece] != labels[first] or spans_s[piece, 0] - spans_s[piece - 1, 1] > 0.5
        if ends or spans_s[piece, 1] - spans_s[first, 0] > WINDOW_S:
            windows.append(np.arange(first, piece))
            first = piece
    lengths = np.array([min(spans_s[w[-1], 1] - spans_s[w[0], 0], 2 * WINDOW_S) for w in windows])
    groups, order = labels[[w[0] for w in windows]], np.zeros(len(windows))
    for group in range(labels.max() + 1):
        own = np.flatnonzero(groups == group)
        # Steps of the golden ratio spread any number of first choices evenly; short windows wait.
        ranks = np.argsort(np.argsort(np.arange(len(own)) * 0.618 % 1 + (lengths[own] < WINDOW_S / 2)))
        order[own] = ranks / np.sqrt(len(own))
    ranked = np.argsort(order, kind="stable")
    budget_s = np.sqrt(ALL_HEARD_S * max(np.diff(spans_s).sum(), ALL_HEARD_S))
    return [windows[w] for w in np.sort(ranked[np.cumsum(lengths[ranked]) <= budget_s])]


def excerpts(blocks: Iterable[Floats], spans_s: Floats) -> Iterator[Floats]:
    """Yield stretches of a stream of samples; ``spans_s`` is sorted by start."""
    stream, held, start = iter(blocks), np.zeros(0, np.float32), 0
    for first, last in np.rint(spans_s * RATE).astype(int):
        while start + len(held) < last and (block := next(stream, None)) is not None:
            dropped = min(first - start, len(held))
            held, start = np.concatenate([held[dropped:], block]), start + dropped
        yield held[first - start : last - start]


def ask(expert: Expert, blocks: Iterable[Floats], heard_s: Floats) -> tuple[Floats, float]:
    """Return each window's vector, and how far from them a stranger's would lie.

    Every model has its own scale of distances, and every room and line shrinks it. So a few windows are disguised, and
    stand in for strangers who were recorded in the same way.
    """
    speeds, vectors, disguised = dict(zip(np.argsort(-np.diff(heard_s)[:, 0]), SPEEDS, strict=False)), [], {}
    for window, samples in enumerate(progress(excerpts(blocks, heard_s), what="embedding", total=len(heard_s))):
        vectors.append(unit(expert(samples)))
        if window in speeds:
            disguised[window] = unit(expert(change_speed(samples, speeds[window])))
    heard = np.array(vectors, np.float32)
    # Each is set against the five windows most like its original, which are likely the same person's.
    cosines = [heard[np.argsort(-heard @ heard[window])[:5]] @ stranger for window, stranger in disguised.items()]
    return heard, max(1 - float(np.mean(cosines)), 1e-6)


def consult(expert: Expert, blocks: Iterable[Floats], spans_s: Floats, seconds: Floats, labels: Ints) -> Opinion:
    """Let the expert hear a few windows of every group. ``seconds`` is the speech in each piece."""
    windows = choose_windows(spans_s, labels)
    heard_s = np.array([(spans_s[w[0], 0], min(spans_s[w[-1], 1], spans_s[w[0], 0] + 2 * WINDOW_S)) for w in windows])
    vectors, far = ask(expert, blocks, heard_s)
    heard = np.zeros((len(labels), vectors.shape[1]), np.float32)
    for window, vector in zip(windows, vectors, strict=True):
        heard[window] = np.minimum(seconds[window, None], 2 * WINDOW_S) * vector
    return Opinion(heard, far)
