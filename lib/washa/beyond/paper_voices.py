"""Asami et al.'s verifier as enrolled for use: their models and weights, and a threshold."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from washa.core import Floats, rng_for
from washa.signal.hough import Hough
from washa.signal.noise import add_noise
from washa.signal.streams import Streams, extract_streams
from washa.verification.hmms import HMMs, Scorer, Topology
from washa.verification.network import Grammar
from washa.verification.weights import StreamWeights


def floored_streams(samples: Floats, tracker: Hough, floor_db: float) -> Streams:
    """Return features under the white noise that the paper trains in, so that a cleaner recording still matches."""
    return extract_streams(add_noise(samples, floor_db, rng=rng_for("floor")), tracker)


@dataclass(frozen=True)
class PaperMatcher:
    """Scores a phrase with SP-HMMs. A score is the log-likelihood ratio per frame."""

    tracker: Hough
    floor_db: float
    background: HMMs
    speakers: tuple[HMMs, ...]
    weights: StreamWeights
    threshold: float

    @property
    def topology(self) -> Topology:
        return self.background.topology

    def scores(self, samples: Floats, claims: Sequence[int]) -> Floats:
        """Return the score of each claimed speaker; NaN if the phrase is shorter than any word."""
        scorer = self._scorer(tuple(claims))
        densities = scorer.densities(floored_streams(samples, self.tracker, self.floor_db))
        return scorer.together(densities, [self.weights.prosodic])[:, 0]

    def state_densities(self, samples: Floats, claim: int) -> Floats:
        """Return log b(Os) under one speaker's models, for checking a prompt."""
        return self.speakers[claim].spectral.score(floored_streams(samples, self.tracker, self.floor_db).spectral)

    @functools.cached_property
    def _scorer(self) -> Callable[[tuple[int, ...]], Scorer]:
        grammar = Grammar.any_words(self.topology.lexicon)
        return functools.lru_cache(32)(
            lambda claims: Scorer(self.background, [self.speakers[c] for c in claims], grammar)
        )
