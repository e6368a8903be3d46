"""Training from transcripts alone: flat-start embedded Baum-Welch (Asami et al., §2.2 and §4.1.2; notebook 02)."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from hmmlearn.base import BaseHMM

from washa import mixtures
from washa.core import Floats, InputError, Ints
from washa.mixtures import GMM, Share
from washa.signal.frames import FRAMES_PER_S, runs
from washa.signal.streams import Streams
from washa.verification.decoding import spectral_path
from washa.verification.hmms import HMMs, Topology
from washa.verification.lexicon import ACCENTS, PROSODIC_MIXTURES, SILENCE_STATES, Lexicon, prosodic_mixture
from washa.verification.network import PAUSE, Network
from washa.verification.settings import Training

PAUSE_STAY = 0.9  # fixed, so that pauses of any length are cheap
STAY_RANGE = (0.05, 0.99)


class Example(NamedTuple):
    """A training utterance. No time marks are needed."""

    name: str
    streams: Streams
    words: tuple[str, ...]
    accents: str = ""  #: U or D for each syllable, if known; otherwise read off the F0 slope


class _Utterance(BaseHMM):
    """One transcript's HMM for hmmlearn, whose "observations" are the states' log densities."""

    def __init__(self, network: Network, implementation: str) -> None:
        super().__init__(n_components=len(network), implementation=implementation)
        self.startprob_, self.transmat_ = np.eye(1, len(network))[0], network.transitions()

    def _check(self) -> None:
        """Skip the check that rows sum to 1: branches cost nothing here, as in the decoder."""

    def _compute_log_likelihood(self, X: Floats) -> Floats:
        masked = X - X.max(axis=1, keepdims=True)
        masked[-1] = np.where(np.arange(X.shape[1]) == X.shape[1] - 1, 0, -np.inf)  # a path must reach the last state
        return masked


def state_posteriors(network: Network, log_densities: Floats) -> Floats:
    """Return the chance of each state at each frame, by forward-backward; both arrays are (frames, states)."""
    with np.errstate(all="ignore"):
        try:
            posteriors = _Utterance(network, "scaling").predict_proba(log_densities)
            if np.allclose(posteriors.sum(axis=1), 1):
                return posteriors
        except ValueError:
            pass
        # Scaling is four times as fast, but underflows when a transcript fits badly. Logarithms never do.
        return _Utterance(network, "log").predict_proba(log_densities)


def _check_length(example: Example, network: Network) -> None:
    needed = int((network.syllable != PAUSE).sum()) + 2 * SILENCE_STATES
    if len(example.streams) < needed:
        raise InputError(f"{example.name}: too short for its words, which need {needed / FRAMES_PER_S} s of speech")


def force_align(hmms: HMMs, example: Example) -> tuple[Network, Ints]:
    """Return the S-HMMs of an utterance's transcript, and the state of each frame on the best path through them."""
    network = hmms.topology.transcript(example.words)
    _check_length(example, network)
    path = spectral_path(network, hmms.spectral.score(example.streams.spectral))
    assert path is not None
    return network, path


def _spectral_shares(hmms: HMMs, examples: Sequence[Example]) -> tuple[list[Share], Floats]:
    """The E step of embedded Baum-Welch. Return each spectral mixture's frames, and how often its state is entered."""
    found, visits, start = [], np.zeros(len(hmms.spectral)), 0
    for example in examples:
        streams, network = example.streams, hmms.topology.transcript(example.words)
        _check_length(example, network)
        densities = hmms.spectral.score(streams.spectral)[:, network.spectral]
        posteriors = state_posteriors(network, densities.astype(np.float64))
        frame, state = np.nonzero(posteriors > 1e-3)
        found.append((network.spectral[state], start + frame, posteriors[frame, state].astype(np.float32)))
        np.add.at(visits, network.spectral, 1)
        start += len(streams)
    mixture, frame, occupancy = map(np.concatenate, zip(*found, strict=True))
    frames = np.concatenate([example.streams.spectral for example in examples])
    return [Share(frames[frame[group]], occupancy[group]) for group in mixtures.group_by(mixture, len(visits))], visits


def _self_loops(frames: Sequence[float], visits: Sequence[float] | Floats, *, pauses: int) -> Floats:
    """A state that lasts n frames on average stays with probability 1 - 1/n. The first ``pauses`` states are fixed."""
    stay = np.clip(1 - (np.array(visits) + 1) / (np.array(frames) + 2), *STAY_RANGE)
    stay[:pauses] = PAUSE_STAY
    return stay


def baum_welch(hmms: HMMs, examples: Sequence[Example]) -> HMMs:
    """Re-estimate the S-HMMs once, from whole utterances and their transcripts."""
    shares, visits = _spectral_shares(hmms, examples)
    floor = mixtures.variance_floor(np.concatenate([example.streams.spectral for example in examples]))
    stay = _self_loops([share.size for share in shares], visits, pauses=SILENCE_STATES)
    return HMMs(
        replace(hmms.topology, spectral_stay=stay), mixtures.update(hmms.spectral, shares, floor=floor), hmms.prosodic
    )


def label_syllables(hmms: HMMs, example: Example) -> list[tuple[int, int, slice]]:
    """Align an utterance with the S-HMMs, and return each syllable's number, accent (0 for U, 1 for D) and frames."""
    network, path = force_align(hmms, example)
    syllables = np.append(network.syllable[path], PAUSE)
    edges = np.flatnonzero(np.diff(syllables, prepend=PAUSE))
    spans = [slice(start, stop) for start, stop in itertools.pairwise(edges) if syllables[start] != PAUSE]
    # The median ignores the arbitrary slopes of unvoiced frames.
    accents = example.accents or [ACCENTS[int(np.median(example.streams.prosodic[span, 1]) < 0)] for span in spans]
    return [(syllables[span.start], ACCENTS.index(accent), span) for accent, span in zip(accents, spans, strict=True)]


def _prosodic_segments(hmms: HMMs, examples: Sequence[Example]) -> list[list[Floats]]:
    """Return the stretches of prosodic features that belong to each P-HMM."""
    segments: list[list[Floats]] = [[] for _ in range(PROSODIC_MIXTURES)]
    for example in examples:
        paused = np.ones(len(example.streams), bool)
        for syllable, accent, span in label_syllables(hmms, example):
            segments[prosodic_mixture(syllable, accent)].append(example.streams.prosodic[span])
            paused[span] = False
        segments[0] += [example.streams.prosodic[start:stop] for start, stop in runs(paused)]
    return segments


def _joined(segments: list[list[Floats]]) -> list[Floats]:
    return [np.concatenate([np.zeros((0, 2), np.float32), *stretches]) for stretches in segments]


def train_prosody(hmms: HMMs, examples: Sequence[Example]) -> HMMs:
    """Train the one-state P-HMMs on the syllables that the S-HMMs find, with as many Gaussians as those have."""
    segments = _prosodic_segments(hmms, examples)
    frames = _joined(segments)
    stay = _self_loops([len(part) for part in frames], [len(part) for part in segments], pauses=1)
    prosodic = mixtures.train(frames, components=hmms.spectral.weights.shape[1], passes=10)
    return HMMs(replace(hmms.topology, prosodic_stay=stay), hmms.spectral, prosodic)


def train_background(examples: Sequence[Example], lexicon: Lexicon, training: Training) -> HMMs:
    """Train the speaker-independent models. All states of speech start alike, and `sil` as the utterances' ends."""
    spectral = np.concatenate([example.streams.spectral for example in examples])
    ends = np.concatenate([example.streams.spectral.take(range(-5, 5), axis=0, mode="wrap") for example in examples])
    flat = [mixtures.flat_start(ends, SILENCE_STATES), mixtures.flat_start(spectral, sum(lexicon.states))]
    stay = np.where(np.arange(lexicon.n_spectral) < SILENCE_STATES, PAUSE_STAY, 0.6)
    hmms = HMMs(
        Topology(lexicon, stay, np.full(PROSODIC_MIXTURES, PAUSE_STAY)),
        GMM.stack(flat),
        mixtures.flat_start(np.concatenate([example.streams.prosodic for example in examples]), PROSODIC_MIXTURES),
    )
    for _ in range(training.flat_passes):
        hmms = baum_welch(hmms, examples)
    while hmms.spectral.weights.shape[1] < training.components:
        hmms = replace(hmms, spectral=mixtures.split(hmms.spectral, training.components))
        for _ in range(training.passes):
            hmms = baum_welch(hmms, examples)
    return train_prosody(hmms, examples)


def train_speaker(background: HMMs, examples: Sequence[Example], training: Training) -> HMMs:
    """Train one speaker's mixtures from the background's. Transitions and pauses stay: they say nothing of a voice."""
    hmms, relevance = background, training.relevance

    def adapted(gmm: GMM, shares: list[Share], *, pauses: int) -> GMM:
        shares[:pauses] = [Share(shares[0].frames[:0])] * pauses
        return mixtures.adapt(gmm, shares, relevance=relevance)

    for _ in range(1 if relevance else training.passes):
        prosodic = [Share(frames) for frames in _joined(_prosodic_segments(hmms, examples))]
        hmms = replace(
            hmms,
            spectral=adapted(hmms.spectral, _spectral_shares(hmms, examples)[0], pauses=SILENCE_STATES),
            prosodic=adapted(hmms.prosodic, prosodic, pauses=1),
        )
    return hmms
