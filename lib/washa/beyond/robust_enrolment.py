"""Enrolment by the robust method (notebook 06).

The paper's S-HMMs find the state of each frame once, in the clean phrase. Noisy copies of the phrase share that
alignment, so they train the word models at little cost.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from washa import mixtures
from washa.beyond import hearing
from washa.beyond.conditions import Condition, Phrase, by_speaker, crowd_of
from washa.beyond.layers import Network
from washa.beyond.robust_voices import Cepstra, Heard, Models, RobustMatcher, hear
from washa.beyond.thresholds import Tail, folds
from washa.beyond.voiceprints import unit
from washa.core import Floats, Ints, rng_for
from washa.mixtures import Share
from washa.progress import progress
from washa.signal.hough import Hough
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
    Condition(10, "babble"),
    Condition(30, "coloured", room=True),
    Condition(12, room=True),
)
ENOUGH_STRANGERS = 6  # fewer cannot stand for everyone else
CAUTION = 2.25  # holds the development speakers to half the promised rate, since other groups differ from them
TRIED_PHRASES, TRIED_CLAIMS = 8, 20  # of each stranger, and in each fold: enough to measure a tail
#: With no strangers to measure: the tail that the development speakers had when each enrolled alone.
TAIL_ALONE = Tail(knee=2.4, spread=1.1)
#: A few strangers who all sound different measure too low a tail. This is the lowest seen in development.
TAIL_AT_LEAST = Tail(knee=1.1, spread=0.7)


@dataclass(frozen=True)
class Robust:
    """The robust verifier's settings, chosen on the rotations that test group A."""

    copies: tuple[Condition, ...] = COPIES
    cepstra: Cepstra = field(default_factory=Cepstra)
    states: int = 6
    components: int = 16
    relevance: float = 30.0  #: high, because each frame is seen once in every copy
    vector_weight: float = 1.5
    # Without a background, disguised copies of the enrolled voices stand in for other people. They tell less.
    components_alone: int = 4
    vector_weight_alone: float = 4.0
    disguise: float = 0.12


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
    n_states, nothing = topology.lexicon.n_spectral, [Share(others[0].heard.features[:0])] * SILENCE_STATES
    frames = _by_state(others, n_states)
    background = mixtures.train(frames, components=robust.components, passes=3, max_frames=3000).compact()
    adapted = tuple(
        mixtures.adapt(
            background,
            nothing + list(map(Share, _by_state(copies, n_states)[SILENCE_STATES:])),
            relevance=robust.relevance,
        ).compact()
        for copies in speakers
    )
    vectors = np.array([np.mean([copy.heard.vector for copy in copies], axis=0) for copies in speakers])
    return Models(topology, background, adapted, unit(vectors))


def _tails(
    topology: Topology,
    copies: dict[str, list[Copy]],
    clients: list[str],
    strangers: list[str],
    disguised: list[Copy],
    robust: Robust,
) -> dict[float, Tail]:
    """Measure what strangers score, in each quarter of the range of clarity. No stranger is in the models they meet."""
    scores, clarities = [], []
    for fold in progress(folds(strangers), what="threshold"):
        claims = clients[:TRIED_CLAIMS]
        rest = [copy for name in strangers if name not in fold for copy in copies[name]]
        models = _train(topology, rest + disguised, [copies[name] for name in claims], robust)
        for name in fold:
            heard = [copy.heard for copy in copies[name][: TRIED_PHRASES * len(robust.copies)]]
            fused = models.evidence(heard, range(len(claims)))[:, np.array(claims) != name] @ [1, robust.vector_weight]
            scores.append(fused.ravel())
            clarities.append(np.repeat([phrase.clarity for phrase in heard], fused.shape[1]))
    score, clarity = np.concatenate(scores), np.concatenate(clarities)
    quarters = np.array_split(np.argsort(clarity), 4)
    return {
        float(np.median(clarity[part])): Tail.of(score[part], strangers=len(strangers), caution=CAUTION)
        for part in quarters
    }


def _is_varied(pool: Sequence[Phrase], enrolled: Sequence[Phrase]) -> bool:
    """Return whether a pool has enough people to stand for everyone else, with several saying each enrolled word."""
    sayers = Counter(word for word, _ in {(word, phrase.speaker) for phrase in pool for word in phrase.words})
    covered = all(sayers[word] > ENOUGH_STRANGERS // 2 for phrase in enrolled for word in phrase.words)
    return covered and len(by_speaker(pool)) >= ENOUGH_STRANGERS


def _unmatched(enrolled: Sequence[Phrase], pool: Sequence[Phrase]) -> set[str]:
    """Return the enrolled speakers with nobody of like pitch in the pool: any such stranger would pass for them."""
    pitch = {
        name: Hough().typical_hz(p.samples for p in said[:3]) for name, said in by_speaker([*enrolled, *pool]).items()
    }
    others = set(by_speaker(pool))
    return {
        name for name in by_speaker(enrolled) if not any(0.8 < pitch[o] / pitch[name] < 1.25 for o in others - {name})
    }


def enrol_robust(
    enrolled: Sequence[Phrase],
    background: Sequence[Phrase],
    robust: Robust,
    network: Network,
    place: Condition | None = None,
    false_accept: float | None = 0.01,
) -> RobustMatcher:
    """Train on noisy copies, the ``place`` of use among them, and set the threshold unless ``false_accept`` is None."""
    clients = list(by_speaker(enrolled))
    pool = (
        background if _is_varied(background, enrolled) else [*background, *enrolled]
    )  # then each is the others' stranger
    strangers, alone = list(by_speaker(pool)), not _is_varied(pool, enrolled)
    robust = replace(robust, copies=robust.copies + ((place, place) if place else ()))
    if alone:
        robust = replace(robust, components=robust.components_alone, vector_weight=robust.vector_weight_alone)
    aligner, crowd = _train_aligner(pool, robust.states), crowd_of(pool)
    copies: dict[str, list[Copy]] = {name: [] for name in clients + strangers}
    disguised, unmatched = [], _unmatched(enrolled, pool)
    for phrase in progress([*enrolled, *background], what="noisy copies"):
        rng = rng_for("copies", phrase.speaker, len(copies[phrase.speaker]))
        transcript, path = force_align(aligner, _example(phrase))
        for condition in robust.copies:
            bands, states = hearing.log_bands(condition.apply(phrase.samples, rng, crowd)), transcript.spectral[path]
            copies[phrase.speaker].append(copy := Copy(hear(bands, robust.cepstra, network), states))
            for _ in range(2 * (alone or phrase.speaker in unmatched)):
                features = robust.cepstra.of(disguise(bands, rng, robust.disguise))
                disguised.append(Copy(copy.heard._replace(features=features), states))
    others = disguised + [copy for name in strangers if not (alone and name in clients) for copy in copies[name]]
    models = _train(aligner.topology, others, [copies[name] for name in clients], robust)
    thresholds = {0.0: 0.0}
    if false_accept is not None:
        tails = {0.0: TAIL_ALONE} if alone else _tails(aligner.topology, copies, clients, strangers, disguised, robust)
        thresholds = {
            clarity: max(TAIL_AT_LEAST.threshold(false_accept), tail.threshold(false_accept))
            for clarity, tail in tails.items()
        }
    fusion, knots = np.array([1, robust.vector_weight]), np.array(list(thresholds.items())).T
    return RobustMatcher(robust.cepstra, network, models, fusion, *knots)
