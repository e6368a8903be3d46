"""Enrolment by the robust method: the models, the cohort and the threshold (notebook 06)."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from washa import mixtures
from washa.beyond.conditions import Condition, Phrase, by_speaker
from washa.beyond.copies import Voice, disguised, noisy_copies, train_aligner
from washa.beyond.layers import Network
from washa.beyond.robust_voices import Cepstra, Models, RobustMatcher, hear
from washa.beyond.thresholds import Tail, folds
from washa.beyond.voiceprints import unit
from washa.core import Floats, rng_for
from washa.mixtures import GMM, Share
from washa.progress import progress
from washa.signal.hough import Hough
from washa.verification.hmms import Topology
from washa.verification.lexicon import SILENCE_STATES

COPIES = (
    *(Condition(snr_db) for snr_db in (45, 25, 12, 4)),
    *(Condition(snr_db, "coloured") for snr_db in (15, 5)),
    Condition(10, "sounds"),
    Condition(10, "babble"),
    Condition(30, "coloured", room=True),
    Condition(12, room=True),
)
ENOUGH_STRANGERS = 6  # fewer cannot stand for everyone else
CAUTION = 3.5  # holds the development speakers of Speech Commands, on varied microphones, to about the promise
TRIED_PHRASES, TRIED_CLAIMS = 8, 20  # of each stranger, and in each fold: enough to measure a tail
#: With no strangers to measure: the tail that the development speakers had when each enrolled alone.
TAIL_ALONE = Tail(knee=4.7, spread=1.9)
#: A few strangers who all sound different measure too low a tail. This is the lowest seen in development.
TAIL_AT_LEAST = Tail(knee=1.4, spread=1.0)


@dataclass(frozen=True)
class Robust:
    """The robust verifier's settings, chosen on the rotations that test group A."""

    copies: tuple[Condition, ...] = COPIES
    cepstra: Cepstra = field(default_factory=Cepstra)
    states: int = 6
    components: int = 16
    relevance: float = 30.0  #: high, because each frame is seen once in every copy
    vector_weight: float = 4.0
    whole_voice: float = 0.5  #: of a voice's mean direction joins each syllable's, and stands in for one not said
    cohort: int = 20
    doubt: float = 6.0  #: over the cohort's size, is added to its spread, which a few voices measure badly
    centre_prior: float = 2.0  #: likewise draws the centres of a few voices towards zero
    # Without a background, disguised copies of the enrolled voices stand in for other people. They tell less.
    components_alone: int = 4
    vector_weight_alone: float = 10.0
    disguises: int = 20


def _by_state(copies: Voice, n_states: int) -> list[Floats]:
    frames = np.concatenate([copy.heard.features for copy in copies])
    return [frames[group] for group in mixtures.group_by(np.concatenate([copy.states for copy in copies]), n_states)]


def _mean_of_said(vectors: Floats, axis: int, prior: float = 1e-6) -> Floats:
    """Average (voices, syllables, 128) over the syllables that were said, and ``prior`` vectors of zeros."""
    return vectors.sum(axis, keepdims=True) / (vectors.any(axis=2, keepdims=True).sum(axis, keepdims=True) + prior)


def _train(
    topology: Topology, voices: Sequence[Voice], others: Sequence[Voice], made_up: Sequence[Voice], robust: Robust
) -> Models:
    """Train the background on other and made-up people, and describe each of ``voices`` by how it departs from that."""
    lexicon = topology.lexicon
    frames = _by_state([copy for voice in (*others, *made_up) for copy in voice], lexicon.n_spectral)
    background = mixtures.train(frames, components=robust.components, passes=3, max_frames=3000).compact()

    def adapted(voice: Voice) -> GMM:
        own = _by_state(voice, lexicon.n_spectral)
        shares = [Share(part if state >= SILENCE_STATES else part[:0]) for state, part in enumerate(own)]
        return mixtures.adapt(background, shares, relevance=robust.relevance).compact()

    sums = [sum(copy.syllables for copy in voice) for voice in (*voices, *others)]
    own, theirs = np.split(unit(np.array(sums)), [len(voices)])
    centres = _mean_of_said(theirs, 0, robust.centre_prior)[0].astype(np.float32)
    offsets = (own - centres) * own.any(axis=2, keepdims=True)
    vectors = unit(offsets + robust.whole_voice * _mean_of_said(offsets, 1)).astype(np.float32)
    return Models(topology, background, centres, tuple(map(adapted, voices)), vectors)


def _is_varied(pool: Sequence[Phrase], enrolled: Sequence[Phrase]) -> bool:
    """Return whether a pool has enough people to stand for everyone else, with several saying each enrolled word."""
    sayers = Counter(word for word, _ in {(word, phrase.speaker) for phrase in pool for word in phrase.words})
    covered = all(sayers[word] > ENOUGH_STRANGERS // 2 for phrase in enrolled for word in phrase.words)
    return covered and len(by_speaker(pool)) >= ENOUGH_STRANGERS


def _unmatched(enrolled: Sequence[Phrase], pool: Sequence[Phrase]) -> list[str]:
    """Return the enrolled speakers with nobody of like pitch in the pool: any such stranger would pass for them."""
    pitch = {
        name: Hough().typical_hz(p.samples for p in said[:3]) for name, said in by_speaker([*enrolled, *pool]).items()
    }
    others = set(by_speaker(pool))
    return [
        name for name in by_speaker(enrolled) if not any(0.8 < pitch[o] / pitch[name] < 1.25 for o in others - {name})
    ]


class Material(NamedTuple):
    """What the models are trained on. Making it is the slower half of enrolment."""

    topology: Topology
    network: Network  #: that heard the copies
    voices: dict[str, Voice]
    made_up: list[Voice]
    clients: list[str]
    strangers: list[str]
    alone: bool  #: too few people to stand for everyone else
    conditions: int  #: copies of each phrase


def gather(
    enrolled: Sequence[Phrase],
    background: Sequence[Phrase],
    robust: Robust,
    network: Network,
    place: Condition | None = None,
) -> Material:
    """Make noisy copies of every phrase, the ``place`` of use among them, and disguises where strangers are lacking."""
    # With too few others, each enrolled speaker is a stranger to the rest.
    pool = background if _is_varied(background, enrolled) else [*background, *enrolled]
    clients, alone = list(by_speaker(enrolled)), not _is_varied(pool, enrolled)
    strangers, copies = list(by_speaker(background if alone else pool)), robust.copies + ((place,) * 2 if place else ())
    aligner, ear = train_aligner(pool, robust.states), functools.partial(hear, cepstra=robust.cepstra, network=network)
    voices = noisy_copies([*enrolled, *background], copies, pool, aligner, ear)
    sources = [*voices] * max(4, robust.disguises // len(voices)) if alone else 4 * _unmatched(enrolled, pool)
    made_up = [disguised(voices[name], rng_for("disguise", n), robust.cepstra.of) for n, name in enumerate(sources)]
    return Material(aligner.topology, network, voices, made_up, clients, strangers, alone, len(copies))


def enrol_robust(material: Material, robust: Robust, false_accept: float | None = 0.01) -> RobustMatcher:
    """Train the models, and set the threshold unless ``false_accept`` is None."""
    topology, network, voices, made_up, clients, strangers, alone, _ = material
    if alone:
        robust = replace(robust, components=robust.components_alone, vector_weight=robust.vector_weight_alone, cohort=0)

    def matcher(claims: Sequence[str], without: Sequence[str] = ()) -> RobustMatcher:
        others = [name for name in strangers if name not in without]
        cohort = others[: robust.cohort]
        names = list(dict.fromkeys([*claims, *cohort]))
        models = _train(topology, [voices[n] for n in names], [voices[n] for n in others], made_up, robust)
        places, least_spread = tuple(map(names.index, cohort)), robust.doubt / max(1, len(cohort))
        return RobustMatcher(robust.cepstra, network, models, places, robust.vector_weight, least_spread)

    if false_accept is None:
        return matcher(clients)
    tails = [TAIL_ALONE] if alone else [TAIL_AT_LEAST, _tail(matcher, material)]
    return replace(matcher(clients), bar=max(tail.threshold(false_accept) for tail in tails))


def _tail(matcher: Callable[[Sequence[str], Sequence[str]], RobustMatcher], material: Material) -> Tail:
    """Measure what strangers score in all the conditions. None of them is in the models they meet."""
    claims, scores = material.clients[:TRIED_CLAIMS], []
    for fold in progress(folds(material.strangers), what="threshold"):
        held_out = matcher(claims, fold)
        for name in fold:
            heard = [copy.heard for copy in material.voices[name][: TRIED_PHRASES * material.conditions]]
            found = held_out.scores(heard, range(len(claims)))[:, np.array(claims) != name]
            scores.append(found.ravel())
    return Tail.of(np.hstack(scores), strangers=len(material.strangers), caution=CAUTION)
