"""Finding the chair's turns by speaker verification, before the rest are clustered (Akita et al., §4; notebook 05)."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from washa import mixtures
from washa.core import Bools, Floats
from washa.indexing.vectors import mean_scores
from washa.signal.frames import FRAMES_PER_S

OPENING_FRAMES = 60 * FRAMES_PER_S
COMPONENTS = 32


@dataclass(frozen=True)
class ChairDetector:
    """One discussion's turns, and which of them are known to be the chair's."""

    turns: Sequence[Floats]
    opening: Floats  #: frames of the chair, of which the first minute is used
    known: Bools  #: the turns that the opening comes from
    _retrained: dict[bytes, Floats] = field(default_factory=dict)  # neighbouring thresholds often label alike

    def _ratios(self, chair: Floats, panel: Floats) -> Floats:
        models = mixtures.train([panel, chair], components=COMPONENTS, max_frames=15_000)
        return np.diff(mean_scores(self.turns, models), axis=1)[:, 0]

    @cached_property
    def first_pass(self) -> Floats:
        """Each turn's log-likelihood ratio per frame: the opening's model against the whole recording's."""
        return self._ratios(self.opening[:OPENING_FRAMES], np.concatenate(self.turns))

    def second_pass(self, labelled: Bools) -> Floats:
        """The same ratios from two models that are retrained on a labelling of the turns."""
        if labelled.all():
            return self.first_pass
        if (key := labelled.tobytes()) not in self._retrained:
            chair, panel = (list(itertools.compress(self.turns, side)) for side in (labelled, ~labelled))
            self._retrained[key] = self._ratios(np.concatenate(chair), np.concatenate(panel))
        return self._retrained[key]

    def label(self, ratios: Floats, threshold: float, *, spare: int) -> Bools:
        """Mark the chair's turns, leaving at least the ``spare`` least likely ones for the other speakers."""
        ranked = np.where(self.known, np.inf, ratios)
        is_chair = ranked >= threshold
        is_chair[np.argsort(ranked, kind="stable")[:spare]] = False
        return is_chair
