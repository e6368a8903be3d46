"""What the robust verifier trains on: noisy copies of each phrase, and disguised copies of a voice (notebook 06).

The paper's S-HMMs find the state of each frame once, in the clean phrase. All its copies share that alignment, so they
train the word models at little cost.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from washa.beyond import hearing
from washa.beyond.conditions import Condition, Phrase, crowd_of
from washa.beyond.robust_voices import Heard
from washa.core import Floats, Ints, rng_for
from washa.progress import progress
from washa.signal.mfcc import spectral_features, subtract_mean
from washa.signal.streams import Streams
from washa.verification.hmms import HMMs
from washa.verification.lexicon import Lexicon
from washa.verification.settings import Training
from washa.verification.training import Example, force_align, train_background

STRETCH = 0.16  # of a disguise: about the difference between a man's vocal tract and a woman's
DISGUISED_COPIES = 30


class Copy(NamedTuple):
    """A phrase in one condition."""

    bands: Floats
    heard: Heard
    states: Ints
    syllables: Floats  #: `Heard.syllable_vectors`


Voice = list[Copy]
Ear = Callable[[Floats], Heard]  #: from `hearing.log_bands`


def _example(phrase: Phrase) -> Example:
    features = subtract_mean(spectral_features(Condition(30).apply(phrase.samples, rng_for("floor"))))
    return Example(phrase.name, Streams(features, np.zeros((len(features), 2), np.float32)), phrase.words)


def train_aligner(phrases: Sequence[Phrase], states: int) -> HMMs:
    """Train one-Gaussian S-HMMs on about 40 tokens of each word, from as many speakers as there are."""
    heard: Counter[str] = Counter()
    examples = []
    for place in rng_for("aligner").permutation(len(phrases)):
        if any(heard[word] < 40 for word in phrases[place].words):
            heard.update(phrases[place].words)
            examples.append(_example(phrases[place]))
    return train_background(examples, Lexicon.halves(heard, states=states), Training(components=1))


def noisy_copies(
    phrases: Sequence[Phrase], conditions: Sequence[Condition], talkers: Sequence[Phrase], aligner: HMMs, ear: Ear
) -> dict[str, Voice]:
    """Return each speaker's copies, phrase by phrase. Babble is made from ``talkers``."""
    crowd, voices = crowd_of(talkers), dict[str, Voice]()
    for phrase in progress(phrases, what="noisy copies"):
        voice = voices.setdefault(phrase.speaker, [])
        rng, (transcript, path) = rng_for("copies", phrase.speaker, len(voice)), force_align(aligner, _example(phrase))
        for condition in conditions:
            bands = hearing.log_bands(condition.apply(phrase.samples, rng, crowd))
            heard, states = ear(bands), transcript.spectral[path]
            voice.append(Copy(bands, heard, states, heard.syllable_vectors(states, aligner.topology.lexicon)))
    return voices


def disguised(voice: Voice, rng: Generator, features: Callable[[Floats], Floats]) -> Voice:
    """Make some copies pass for another person's: stretch the frequency axis unevenly, and colour it.

    Only the word models train on these, so only their ``features`` are made anew.
    """
    axis = np.arange(hearing.BANDS)
    stretch = np.exp(rng.normal(0, STRETCH) + hearing.random_curve(5, 0.4 * STRETCH, rng))
    source = np.interp(hearing.BAND_HZ * stretch, hearing.BAND_HZ, axis)
    colour = hearing.random_curve(8, 1.0, rng).astype(np.float32)
    blend = np.maximum(0, 1 - np.abs(axis[:, None] - source)).astype(np.float32)
    chosen = [voice[place] for place in rng.permutation(len(voice))[:DISGUISED_COPIES]]
    return [c._replace(heard=c.heard._replace(features=features(c.bands @ blend + colour))) for c in chosen]
