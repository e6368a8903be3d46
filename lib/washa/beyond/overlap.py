"""Two people at once: a pretrained model hears how many speak, and the turns around say who (notebook 07)."""

from collections.abc import Callable, Iterable

import numpy as np

from washa.beyond import hearing
from washa.core import Bools, Floats, Ints
from washa.signal.frames import FRAMES_PER_S, HOP, blockwise_parts, runs
from washa.turns import Turns

Segmenter = Callable[[Floats], Floats]  #: from samples to the chances of speech and of overlap, shape (any, 2)

WINDOW = 10 * FRAMES_PER_S  # what such models are trained on
EDGE = FRAMES_PER_S // 2  # at each end of a window is context only


def bands_and_voices(segmenter: Segmenter, blocks: Iterable[Floats]) -> tuple[Floats, Ints]:
    """Return a recording's `hearing.log_bands`, and for each step whether 0, 1 or 2 people speak."""

    def counted(samples: Floats) -> Floats:
        chances = segmenter(np.pad(samples, (0, WINDOW * HOP - len(samples))))
        frames = np.arange(-(-len(samples) // HOP))
        return (chances[frames * len(chances) // WINDOW] > 0.5).sum(axis=1, dtype=np.float16)

    bands, counts = blockwise_parts([hearing.log_bands, counted], blocks, context=EDGE, step=WINDOW - 2 * EDGE)
    return bands, counts[:: hearing.STRIDE].astype(np.int8)


def with_second_voices(turns: Turns, overlapped: Bools) -> Turns:
    """Give each overlapped step to the two speakers whose turns lie nearest to it."""
    steps, names = np.flatnonzero(overlapped), turns.speakers
    # The last turn may end a single frame into a step.
    spans = (np.column_stack([turns.start_s, turns.end_s]) * hearing.STEPS_PER_S + [0.5, 0.9]).astype(int)
    own = [spans[np.array(turns.speaker) == name] for name in names]
    nearest = np.argsort([_distances(steps, part) for part in own], axis=0, kind="stable")[:2]
    rows, last_s = [], turns.end_s.max()
    for number, (name, part) in enumerate(zip(names, own, strict=True)):
        speaks = np.zeros(len(overlapped), bool)
        speaks[steps] = (nearest == number).any(axis=0)
        for first, last in part:
            speaks[first:last] = True
        rows += [(start, min(end, last_s), name) for start, end in runs(speaks) / hearing.STEPS_PER_S]
    return Turns.of(rows)


def _distances(steps: Ints, spans: Ints) -> Floats:
    """Return how far each step lies from the nearest of some sorted (first, one past last) spans."""
    after = np.searchsorted(spans[:, 1], steps, "right")
    next_first, last_end = np.append(spans[:, 0], np.inf)[after], np.append(-np.inf, spans[:, 1])[after]
    return np.minimum(next_first - steps, steps + 1 - last_end).clip(0)
