"""Enrolment by the robust method (notebook 06).

The paper's S-HMMs find the state of each frame once, in the clean phrase. Noisy copies of the phrase share that
alignment, so they train the word models at little cost.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from washa import mixtures
from washa.beyond import hearing
from washa.beyond.conditions import Condition, Phrase, by_speaker
from washa.beyond.robust_voices import Cepstra, Heard, Models, hear
from washa.core import Floats, Ints, rng_for
from washa.mixtures import Share
from washa.progress import progress
from washa.signal.mfcc import spectral_features, subtract_mean
from washa.signal.streams import Streams
from washa.verification.hmms import HMMs, Topology
from washa.verification.lexicon import SILENCE_STATES, Lexicon
from washa.verification.settings import Training
from washa.verification.training import Example, force_align, train_background

COPIES = (
    *(Condition(snr_db) for snr_db in (45, 25, 12, 4)),
    *(Condition(snr_db, "coloured") for snr_db in (15, 5)),
    Condition(10, "sounds"),
    Condition(30, "coloured", room=True),
    Condition(12, room=True),
)
ENOUGH_STRANGERS = 6  # fewer cannot stand for everyone else


@dataclass(frozen=True)
class Robust:
    """The robust verifier's settings, chosen on the rotations that test group A."""

    copies: tuple[Condition, ...] = COPIES
    cepstra: Cepstra = Cepstra()
    states: int = 6
    components: int = 8
    relevance: float = 60.0  #: high, because each frame is seen once in every copy
    vector_weight: float = 2.0
    disguise: float = 0.12
    disguised: bool = False
    centred: float = 1.0


class Copy(NamedTuple):
    """A phrase in one condition."""

    heard: Heard
    states: Ints


def disguise(bands: Floats, rng: Generator, amount: float) -> Floats:
    """Make a voice pass for another's: stretch the frequency axis unevenly, and colour it."""
    axis = np.arange(hearing.BANDS)

    def curve(knots: int, spread: float) -> Floats:
        return np.interp(axis, np.linspace(0, axis[-1], knots), rng.normal(0, spread, knots))

    source = np.interp(hearing.BAND_HZ * np.exp(rng.normal(0, amount) + curve(5, 0.4 * amount)), hearing.BAND_HZ, axis)
    blend = np.maximum(0, 1 - np.abs(axis[:, None] - source)).astype(np.float32)
    return bands.astype(np.float32) @ blend + curve(8, 1.0).astype(np.float32)


def _example(phrase: Phrase) -> Example:
    features = subtract_mean(spectral_features(Condition(30).apply(phrase.samples, rng_for("floor"))))
    return Example(phrase.name, Streams(features, np.zeros((len(features), 2), np.float32)), phrase.words)


def _train_aligner(phrases: Sequence[Phrase], states: int) -> HMMs:
    """Train one-Gaussian S-HMMs on about 40 tokens of each word, from as many speakers as there are."""
    heard: Counter[str] = Counter()
    examples = []
    for place in rng_for("aligner").permutation(len(phrases)):
        if any(heard[word] < 40 for word in phrases[place].words):
            heard.update(phrases[place].words)
            examples.append(_example(phrases[place]))
    return train_background(examples, Lexicon.halves(heard, states=states), Training(components=1))


def _by_state(copies: Sequence[Copy], n_states: int) -> list[Floats]:
    frames = np.concatenate([copy.heard.features for copy in copies])
    return [frames[group] for group in mixtures.group_by(np.concatenate([copy.states for copy in copies]), n_states)]


def _train(topology: Topology, others: Sequence[Copy], speakers: Sequence[Sequence[Copy]], robust: Robust) -> Models:
    n_states = topology.lexicon.n_spectral
    background = mixtures.train(_by_state(others, n_states), components=robust.components, passes=3, max_frames=4000)
    adapted = []
    for copies in speakers:
        shares = [
            Share(part if state >= SILENCE_STATES else part[:0])
            for state, part in enumerate(_by_state(copies, n_states))
        ]
        adapted.append(mixtures.adapt(background, shares, relevance=robust.relevance).compact())
    centre, *vectors = (np.mean([copy.heard.vector for copy in copies], axis=0) for copies in (others, *speakers))
    return Models(topology, background.compact(), tuple(adapted), centre * robust.centred, np.array(vectors))


def prepare(enrolled, background, robust, network, place=None):
    rng, clients, strangers = rng_for("enrol"), by_speaker(enrolled), by_speaker(background)
    conditions = robust.copies + ((place, place) if place else ())
    covered = {word for phrase in enrolled for word in phrase.words} <= {
        w for phrase in background for w in phrase.words
    }
    alone = len(strangers) < ENOUGH_STRANGERS or not covered
    aligner = _train_aligner([*background, *enrolled] if alone else background, robust.states)
    real: dict[str, list[Copy]] = {name: [] for name in [*clients, *strangers]}
    disguised: dict[str, list[Copy]] = {name: [] for name in real}
    for phrase in progress([*enrolled, *background], what="noisy copies"):
        transcript, path = force_align(aligner, _example(phrase))
        states = transcript.spectral[path]
        for condition in conditions:
            bands = hearing.log_bands(condition.apply(phrase.samples, rng))
            real[phrase.speaker].append(Copy(hear(bands, robust.cepstra, network), states))
            for _ in range(2 * alone + robust.disguised * (phrase.speaker in strangers)):
                disguised[phrase.speaker].append(
                    Copy(hear(disguise(bands, rng, robust.disguise), robust.cepstra, network), states)
                )
    return aligner.topology, real, disguised
