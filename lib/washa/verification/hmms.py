"""S-HMMs, P-HMMs, the SP-HMMs that tie them together, and verification scores (Asami et al., §2.2-2.4; notebook 02)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from washa.core import Floats, Ints
from washa.mixtures import GMM
from washa.signal.streams import Streams
from washa.verification.decoding import best_path, best_scores
from washa.verification.lexicon import ACCENTS, SILENCE_STATES, Lexicon, prosodic_mixture
from washa.verification.network import Grammar, Network, State, Units, compile_network


def _accented(syllable: int) -> list[int]:
    return [prosodic_mixture(syllable, accent) for accent in range(len(ACCENTS))]


@dataclass(frozen=True)
class Topology:
    """The states and transitions, which all speakers share."""

    lexicon: Lexicon
    spectral_stay: Floats  #: the self-loop of each S-HMM state, which the SP-HMMs inherit
    prosodic_stay: Floats  #: the self-loop of each P-HMM

    def transcript(self, words: Sequence[str]) -> Network:
        """The S-HMMs of one known phrase."""
        return self.s_network(Grammar.exactly(self.lexicon, words))

    def s_network(self, grammar: Grammar) -> Network:
        """The S-HMMs: spectral states, with no U or D."""
        return compile_network(self._units(lambda syllable: [0]), grammar)

    def sp_network(self, grammar: Grammar) -> Network:
        """The SP-HMMs: the S-HMMs' states once for U and once for D, each tied to that unit's prosodic mixture."""
        return compile_network(self._units(_accented), grammar)

    def p_network(self, grammar: Grammar) -> Network:
        """The P-HMMs: one state a unit."""
        chains = [[State(0, mixture, stay)] for mixture, stay in enumerate(self.prosodic_stay)]
        return compile_network(Units(chains[0], chains[0], lambda s: [chains[m] for m in _accented(s)]), grammar)

    def _units(self, prosodic_mixtures: Callable[[int], list[int]]) -> Units:
        def chain(spectral: Sequence[int], prosodic: int) -> list[State]:
            return [State(mixture, prosodic, self.spectral_stay[mixture]) for mixture in spectral]

        return Units(
            sil=chain(range(SILENCE_STATES), 0),
            sp=chain([SILENCE_STATES // 2], 0),
            syllable=lambda s: [chain(self.lexicon.spectral(s), mixture) for mixture in prosodic_mixtures(s)],
        )


@dataclass(frozen=True)
class HMMs:
    """The models of one speaker, or the speaker-independent ones."""

    topology: Topology
    spectral: GMM
    prosodic: GMM

    def align(self, network: Network, streams: Streams, weight: float = 0.0) -> Ints | None:
        """Return the best path through ``network`` at prosodic weight λp, or None if the utterance is too short."""
        return best_path(network, self.spectral.score(streams.spectral), self.prosodic.score(streams.prosodic), weight)


@dataclass(frozen=True)
class Scorer:
    """Scores an utterance against several claimed speakers at once."""

    background: HMMs
    speakers: Sequence[HMMs]
    grammar: Grammar
    per_frame: bool = True  #: divide by the number of frames; eq. 7 does not, which makes length a cue

    def densities(self, streams: Streams) -> tuple[Floats, Floats]:
        """Return log b(Os) and log b(Op), shape (frames, mixtures, models); the background is model 0."""
        shape = (len(streams), -1, 1 + len(self.speakers))
        spectral, prosodic = self._mixtures
        return spectral.score(streams.spectral).reshape(shape), prosodic.score(streams.prosodic).reshape(shape)

    def apart(self, densities: tuple[Floats, Floats]) -> Floats:
        """Return (q_s, q_p) from S-HMMs and P-HMMs decoded apart (figure 2b), shape (speakers, 2)."""
        s_network, p_network, _ = self._networks
        return np.vstack([self._ratios(s_network, densities, [0.0]), self._ratios(p_network, densities, [1.0])]).T

    def together(self, densities: tuple[Floats, Floats], weights: Sequence[float]) -> Floats:
        """Return q_sp from the SP-HMMs (figure 2a) at each prosodic weight λp, shape (speakers, weights)."""
        return self._ratios(self._networks[2], densities, weights).T

    def _ratios(self, network: Network, densities: tuple[Floats, Floats], weights: Sequence[float]) -> Floats:
        """Eq. 7: the claimed speaker's best path minus the background's. NaN if the utterance is too short."""
        scores = best_scores(network, *densities, weights)
        with np.errstate(invalid="ignore"):
            return (scores[:, 1:] - scores[:, :1]) / (len(densities[0]) if self.per_frame else 1)

    @cached_property
    def _networks(self) -> tuple[Network, Network, Network]:
        shared = self.background.topology
        return shared.s_network(self.grammar), shared.p_network(self.grammar), shared.sp_network(self.grammar)

    @cached_property
    def _mixtures(self) -> tuple[GMM, GMM]:
        models = [self.background, *self.speakers]
        return GMM.interleave([m.spectral for m in models]), GMM.interleave([m.prosodic for m in models])
