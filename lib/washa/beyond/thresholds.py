"""A threshold from the scores of strangers: the first open question of Asami et al. (notebook 06)."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from washa.core import Floats

_KNEE = 0.975  # the quantile that a few hundred trials can still measure; rarer rates are extrapolated from it


@dataclass(frozen=True)
class Tail:
    """The upper end of the strangers' scores."""

    knee: float
    spread: float

    @staticmethod
    def of(scores: Floats, *, strangers: int, caution: float) -> "Tail":
        """Measure the tail of the scores that ``strangers`` people reached under other people's names.

        A few strangers seldom include the closest voice, so it is raised by ``caution`` / sqrt(strangers) spreads.
        """
        median, knee = np.nanquantile(scores, [0.5, _KNEE])
        spread = (knee - median) / NormalDist().inv_cdf(_KNEE)
        return Tail(float(knee + spread * caution / strangers**0.5), float(spread))

    def threshold(self, false_accept: float) -> float:
        """Return the score that strangers should pass at the given rate."""
        return self.knee + self.spread * (NormalDist().inv_cdf(1 - false_accept) - NormalDist().inv_cdf(_KNEE))


def folds(speakers: list[str]) -> list[list[str]]:
    """Deal the background speakers into groups, each of which plays the strangers to models trained on the rest.

    A background that lacks a kind of voice lets strangers of that kind score high, so a small one loses few at a time.
    """
    count = min(len(speakers), max(3, 50 // len(speakers)))
    return [speakers[first::count] for first in range(count)]
