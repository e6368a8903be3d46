"""The robust verifier as enrolled for use: word models trained on noisy copies, and syllable vectors (notebook 06)."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import scipy.fft

from washa.beyond import hearing
from washa.beyond.layers import Network
from washa.beyond.voiceprints import step_vectors, unit
from washa.core import Floats, Ints
from washa.mixtures import GMM, group_by
from washa.signal.frames import percentiles
from washa.signal.mfcc import deltas
from washa.verification.decoding import spectral_path
from washa.verification.hmms import Topology
from washa.verification.lexicon import SILENCE_STATES, Lexicon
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
        low, high = percentiles(level, [5, 98])
        mean = cepstra[level >= low + 0.4 * (high - low), 1:].mean(axis=0)
        return np.hstack([cepstra[:, 1:] - np.float32(self.mean_removed) * mean, deltas(cepstra)])


class Heard(NamedTuple):
    """What the verifier takes from one phrase."""

    features: Floats  #: a row a frame
    steps: Floats  #: the speaker network's vectors, a row a step, in half precision

    def syllable_vectors(self, states: Ints, lexicon: Lexicon) -> Floats:
        """Sum the steps of each syllable, given each frame's state; shape (syllables, 128), zero for those not said."""
        syllables = np.arange(len(lexicon.states))
        of_state = np.repeat([-1, *syllables], [SILENCE_STATES, *lexicon.states])
        return (of_state[states[:: hearing.STRIDE]] == syllables[:, None]).astype(np.float32) @ self.steps


def hear(bands: Floats, cepstra: Cepstra, network: Network) -> Heard:
    """Analyse a phrase's `hearing.log_bands`."""
    return Heard(cepstra.of(bands), step_vectors(network, bands).astype(np.float16))


@dataclass(frozen=True)
class Models:
    """Word models and syllable vectors: the background's, and those of some voices."""

    topology: Topology
    background: GMM
    centres: Floats  #: (syllables, 128): the background's mean vector, which tells of the syllable and not of a voice
    voices: tuple[GMM, ...]
    vectors: Floats  #: (voices, syllables, 128): the direction in which each voice lies from the centres

    def evidence(self, phrases: Sequence[Heard], voices: Sequence[int]) -> Floats:
        """Return the word models' log-likelihood ratio and the vectors' cosine, shape (phrases, voices, 2).

        The background finds the words once, and each voice is scored along that one path. Pauses say nothing of a voice
        and are left out. A phrase that is shorter than any word gets NaN.
        """
        paths = [self._states(phrase.features) for phrase in phrases]
        evidence = np.stack([self._ratios(phrases, paths, voices), self._cosines(phrases, paths, voices)], axis=2)
        return np.where([[[path.max() >= SILENCE_STATES]] for path in paths], evidence, np.nan)

    def _ratios(self, phrases: Sequence[Heard], paths: Sequence[Ints], voices: Sequence[int]) -> Floats:
        by_state, frames = self._by_state(tuple(voices)), np.concatenate([phrase.features for phrase in phrases])
        ratios = np.zeros((len(frames), len(voices)), np.float32)
        for state, group in enumerate(group_by(np.concatenate(paths), len(self.background))):
            if state >= SILENCE_STATES and len(group):
                scores = by_state(state).score(frames[group])
                ratios[group] = scores[:, 1:] - scores[:, :1]
        totals = np.add.reduceat(ratios, np.cumsum([0, *map(len, paths[:-1])]))
        return totals / [[max(1, (path >= SILENCE_STATES).sum())] for path in paths]

    def _cosines(self, phrases: Sequence[Heard], paths: Sequence[Ints], voices: Sequence[int]) -> Floats:
        """Compare like with like, syllable by syllable. A syllable counts as much as the network heard of it."""
        said = np.array([p.syllable_vectors(s, self.topology.lexicon) for p, s in zip(phrases, paths, strict=True)])
        weights = np.linalg.norm(said, axis=2, keepdims=True)
        offsets = unit(unit(said) - self.centres) * weights / (weights.sum(axis=1, keepdims=True) + 1e-12)
        return np.tensordot(offsets, self.vectors[list(voices)], ((1, 2), (1, 2)))

    def _states(self, features: Floats) -> Ints:
        path = spectral_path(self._loop, self.background.score(features))
        return np.zeros(len(features), int) if path is None else self._loop.spectral[path]

    @functools.cached_property
    def _loop(self) -> StateNetwork:
        return self.topology.s_network(Grammar.any_words(self.topology.lexicon))

    @functools.cached_property
    def _by_state(self) -> Callable[[tuple[int, ...]], Callable[[int], GMM]]:
        """For some voices, and then for a state: its mixtures in the background and in each of those voices."""

        def stacks(voices: tuple[int, ...]) -> Callable[[int], GMM]:
            models = [self.background, *(self.voices[voice] for voice in voices)]
            return functools.cache(lambda state: GMM.stack([model[state : state + 1] for model in models]))

        return functools.lru_cache(32)(stacks)


@dataclass(frozen=True)
class RobustMatcher:
    """Scores a claim in units of how much a cohort of other voices differ on the same phrase."""

    cepstra: Cepstra
    network: Network
    models: Models  #: of the enrolled speakers, and then of the cohort
    cohort: tuple[int, ...]  #: its places among the models' voices
    vector_weight: float
    least_spread: float
    bar: float = 0.0  #: what strangers seldom reach; scores are counted from it
    threshold: ClassVar[float] = 0.0

    @property
    def topology(self) -> Topology:
        return self.models.topology

    def scores(self, phrases: Sequence[Heard], claims: Sequence[int]) -> Floats:
        """Return a score for each phrase and claim.

        Unfamiliar noise draws every voice's score towards zero, the true speaker's too. The cohort's scores shrink with
        them, so that dividing by their spread lets one threshold serve everywhere.
        """
        fused = self.models.evidence(phrases, [*claims, *self.cohort]) @ [1, self.vector_weight]
        claimed, others = np.split(fused, [len(claims)], axis=1)
        if not self.cohort:
            return claimed - self.bar
        not_claimed = np.not_equal.outer(claims, self.cohort)
        spreads = np.broadcast_to(others[:, None], (len(phrases), *not_claimed.shape)).std(axis=2, where=not_claimed)
        return claimed / (spreads + self.least_spread) - self.bar

    def match(self, samples: Floats, claims: Sequence[int]) -> tuple[Floats, Floats]:
        """Return each claim's score, NaN if the phrase is shorter than any word; and the features of `word_models`."""
        heard = hear(hearing.log_bands(samples), self.cepstra, self.network)
        return self.scores([heard], claims)[0], heard.features

    def word_models(self, claim: int) -> GMM:
        return self.models.voices[claim]
