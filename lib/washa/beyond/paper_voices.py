"""Asami et al.'s verifier as enrolled for use: their models and weights, and a threshold."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from washa.core import Floats, rng_for
from washa.mixtures import GMM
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

    def match(self, samples: Floats, claims: Sequence[int]) -> tuple[Floats, Floats]:
        """Return each claim's score, NaN if the phrase is shorter than any word; and the features of `word_models`."""
        scorer, streams = self._scorer(tuple(claims)), floored_streams(samples, self.tracker, self.floor_db)
        return scorer.together(scorer.densities(streams), [self.weights.prosodic])[:, 0], streams.spectral

    def word_models(self, claim: int) -> GMM:
        return self.speakers[claim].spectral

    @functools.cached_property
    def _scorer(self) -> Callable[[tuple[int, ...]], Scorer]:
        grammar = Grammar.any_words(self.topology.lexicon)
        return functools.lru_cache(32)(
            lambda claims: Scorer(self.background, [self.speakers[c] for c in claims], grammar)
        )
