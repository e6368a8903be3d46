"""The robust verifier as enrolled for use: word models trained on noisy copies, and a speaker vector (notebook 06)."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.fft

from washa.beyond import hearing
from washa.beyond.layers import Network
from washa.beyond.voiceprints import step_vectors, unit
from washa.core import Floats, Ints
from washa.mixtures import GMM, group_by
from washa.signal.mfcc import deltas
from washa.verification.decoding import spectral_path
from washa.verification.hmms import Topology
from washa.verification.lexicon import SILENCE_STATES
from washa.verification.network import Grammar
from washa.verification.network import Network as StateNetwork


@dataclass(frozen=True)
class Cepstra:
    """The word models' features."""

    count: int = 16  #: more would bring in the harmonics, and make voices of one pitch sound alike
    mean_removed: float = 0.5  #: the cepstral mean is part microphone and part voice

    def of(self, bands: Floats) -> Floats:
        """Return cepstra, their deltas and delta energy, from `hearing.log_bands`."""
        energies = np.exp(bands.astype(np.float32) - hearing.loud_level(bands)) + 1e-7
        cepstra = scipy.fft.dct(np.log(energies), norm="ortho")[:, : self.count + 1]
        level = np.log(energies.sum(axis=1))
        low, high = np.percentile(level, [5, 98])
        mean = cepstra[level >= low + 0.4 * (high - low), 1:].mean(axis=0)
        return np.hstack([cepstra[:, 1:] - np.float32(self.mean_removed) * mean, deltas(cepstra)])


class Heard(NamedTuple):
    """What the verifier takes from one phrase."""

    features: Floats
    vector: Floats
    clarity: float  #: how far the speech stands above the floor, in dB, averaged over the bands


def hear(bands: Floats, cepstra: Cepstra, network: Network) -> Heard:
    """Analyse a phrase's `hearing.log_bands`."""
    # Averaged over 100 ms and four bands, so that the ripple of babble does not pass for clarity.
    energies = np.exp(np.pad(bands[:, 2:50].astype(np.float32), ((0, -len(bands) % 10), (0, 0)), mode="edge"))
    low, high = np.percentile(np.log(energies.reshape(-1, 10, 12, 4).mean(axis=(1, 3)) + 1e-20), [10, 90], axis=0)
    clarity = float(np.mean(high - low)) * 10 / np.log(10)
    return Heard(cepstra.of(bands), unit(step_vectors(network, bands).sum(axis=0)), clarity)


@dataclass(frozen=True)
class Models:
    """Word models and speaker vectors, for the background and for each speaker."""

    topology: Topology
    background: GMM
    speakers: tuple[GMM, ...]
    vectors: Floats  #: (speakers, 128), each of length 1

    def evidence(self, phrases: Sequence[Heard], claims: Sequence[int]) -> Floats:
        """Return the word models' log-likelihood ratio and the vectors' cosine, shape (phrases, claims, 2).

        The background finds the words once, and each claimed speaker is scored along that one path. Pauses say nothing
        of a voice and are left out. A phrase that is shorter than any word gets NaN.
        """
        by_state = self._by_state(tuple(claims))
        states = [self._states(phrase.features) for phrase in phrases]
        frames = np.concatenate([phrase.features for phrase in phrases])
        ratios = np.zeros((len(frames), len(claims)), np.float32)
        for state, group in enumerate(group_by(np.concatenate(states), len(self.background))):
            if state >= SILENCE_STATES and len(group):
                scores = by_state(state).score(frames[group])
                ratios[group] = scores[:, 1:] - scores[:, :1]
        totals = np.add.reduceat(ratios, np.cumsum([0, *map(len, states[:-1])]))
        spoken = np.array([(path >= SILENCE_STATES).sum() or np.nan for path in states])
        cosines = np.array([phrase.vector for phrase in phrases]) @ self.vectors[list(claims)].T
        return np.stack([totals / spoken[:, None], cosines], axis=2)

    def _states(self, features: Floats) -> Ints:
        path = spectral_path(self._loop, self.background.score(features))
        return np.zeros(len(features), int) if path is None else self._loop.spectral[path]

    @functools.cached_property
    def _loop(self) -> StateNetwork:
        return self.topology.s_network(Grammar.any_words(self.topology.lexicon))

    @functools.cached_property
    def _by_state(self) -> Callable[[tuple[int, ...]], Callable[[int], GMM]]:
        """For some claims, and then for a state: its mixtures in the background and in each claimed speaker."""

        def stacks(claims: tuple[int, ...]) -> Callable[[int], GMM]:
            models = [self.background, *(self.speakers[claim] for claim in claims)]
            return functools.cache(lambda state: GMM.stack([model[state : state + 1] for model in models]))

        return functools.lru_cache(32)(stacks)


@dataclass(frozen=True)
class RobustMatcher:
    """Scores a phrase by its distance above what strangers reach in speech as clear as this one."""

    cepstra: Cepstra
    network: Network
    models: Models
    fusion: Floats  #: the weights of the two kinds of evidence
    clarities: Floats
    thresholds: Floats  #: the fused evidence needed at each clarity
    threshold: float = 0.0

    @property
    def topology(self) -> Topology:
        return self.models.topology

    def fuse(self, evidence: Floats, clarity: Floats | float) -> Floats:
        """Turn `Models.evidence` into scores."""
        return evidence @ self.fusion - np.interp(clarity, self.clarities, self.thresholds)

    def scores(self, samples: Floats, claims: Sequence[int]) -> Floats:
        """Return the score of each claimed speaker; NaN if the phrase is shorter than any word."""
        heard = hear(hearing.log_bands(samples), self.cepstra, self.network)
        return self.fuse(self.models.evidence([heard], claims)[0], heard.clarity)

    def state_densities(self, samples: Floats, claim: int) -> Floats:
        """Return each state's log density under one speaker's models, for checking a prompt."""
        return self.models.speakers[claim].score(self.cepstra.of(hearing.log_bands(samples)))
