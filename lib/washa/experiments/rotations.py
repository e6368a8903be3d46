"""The protocol of Asami et al., §4.1: three groups of speakers in six rotations, tested in noise (notebooks 02, 03)."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from washa.compute import cached, parallel_map
from washa.core import Bools, Floats, InputError, rng_for
from washa.data.digits import GROUPS, Corpus, Utterance
from washa.data.noises import noisy
from washa.metrics import Estimate, Trials, bootstrap_eer, bootstrap_rates, resample
from washa.signal.noise import somewhere_else
from washa.signal.streams import Streams, extract_streams
from washa.verification.hmms import HMMs, Scorer
from washa.verification.lexicon import JAPANESE, Lexicon
from washa.verification.network import Grammar
from washa.verification.settings import Verifier
from washa.verification.training import Example, train_background, train_speaker


class Rotation(NamedTuple):
    """One assignment of the three groups to their roles (figure 3)."""

    background: str
    development: str
    test: str

    @property
    def swapped(self) -> "Rotation":
        """The rotation whose test trials are this one's development trials."""
        return Rotation(self.background, self.test, self.development)


ROTATIONS = tuple(Rotation(*order) for order in itertools.permutations(GROUPS))
#: Settings were chosen on the rotations that test group A, so these are the ones that no choice has seen.
HELD_OUT = tuple(rotation for rotation in ROTATIONS if rotation.test != "A")

GRID = tuple(step / 10 for step in range(11))  #: the prosodic weights of table 2

Scores = dict[tuple[Rotation, float], Floats]  #: for each rotation and SNR, a row a trial


class Decoded(NamedTuple):
    """Every test trial's scores, both ways of figure 2."""

    apart: Scores  #: q_s and q_p, from S-HMMs and P-HMMs
    together: Scores  #: q_sp from the SP-HMMs, a column for each prosodic weight


@dataclass(frozen=True)
class Experiment:
    """A corpus, the method's settings, and a seed for the noise."""

    corpus: Corpus
    verifier: Verifier
    seed: int = 0
    noise: str = "white"  #: the kind in the test phrases; training is always in white noise
    noise_part: str = "evaluation"
    room: bool = False  #: give each test phrase a random room and microphone

    def samples(self, utterance: Utterance, snr_db: float) -> Floats:
        """Return an utterance as the experiment hears it."""
        rng, samples = rng_for(self.seed, utterance.name, snr_db), utterance.source.render().samples
        return noisy(
            somewhere_else(samples, rng) if self.room else samples, self.noise, snr_db, rng, part=self.noise_part
        )

    def streams(self, utterance: Utterance, snr_db: float) -> Streams:
        """Return an utterance's features."""
        return extract_streams(self.samples(utterance, snr_db), self.verifier.tracker)

    @property
    def in_training(self) -> "Experiment":
        """The same experiment under the conditions of training, which all kinds of test share."""
        return Experiment(self.corpus, self.verifier, self.seed)

    def examples(self, speakers: tuple[str, ...]) -> list[Example]:
        """Return some speakers' training phrases."""
        snr_db = self.verifier.training_snr_db
        return [
            Example(u.name, self.streams(u, snr_db), u.words, u.accents) for u in self.corpus.select("train", speakers)
        ]

    def lexicon(self) -> Lexicon:
        """Table 1 for Japanese digits; two halves a word otherwise."""
        words = {word for utterance in self.corpus.utterances for word in utterance.words}
        if (self.corpus.kind == "demo" or self.verifier.japanese) and words <= set(JAPANESE):
            return Lexicon.japanese()
        return Lexicon.halves(words, states=self.verifier.states)

    def scorer(self, rotation: Rotation) -> Scorer:
        """Return the models of a rotation's test speakers. If all phrases are equally long, the grammar knows it."""
        lengths = {len(utterance.words) for utterance in self.corpus.utterances}
        grammar = Grammar.any_words(self.lexicon(), lengths.pop() if len(lengths) == 1 else None)
        speakers = speaker_models(self.in_training, rotation.background, rotation.test)
        return Scorer(
            background_models(self.in_training, rotation.background), speakers, grammar, self.verifier.per_frame
        )

    def train(self, rotations: Sequence[Rotation] = ROTATIONS) -> None:
        """Train, or find in the cache, every model that the rotations need."""
        parallel_map(
            background_models,
            [(self.in_training, group) for group in sorted({r.background for r in rotations})],
            what="HMMs",
        )
        parallel_map(speaker_models, [(self.in_training, r.background, r.test) for r in rotations], what="speakers")

    def decode(self, snrs: Sequence[float], rotations: Sequence[Rotation] = ROTATIONS) -> Decoded:
        """Score every test trial at each SNR, with the SP-HMMs at each weight of the 0.1 grid."""
        return self.decode_at({(rotation, snr): GRID for rotation in rotations for snr in snrs})

    def decode_at(self, weights: Mapping[tuple[Rotation, float], Sequence[float]]) -> Decoded:
        """Score every test trial of some rotations and SNRs, each at its own prosodic weights."""
        self.train(sorted({rotation for rotation, _ in weights}))
        jobs: dict[tuple[str, float], dict[Rotation, tuple[float, ...]]] = {}
        for (rotation, snr), asked in weights.items():  # rotations that test one group share its features
            jobs.setdefault((rotation.test, float(snr)), {})[rotation] = tuple(map(float, asked))
        done = dict(
            zip(
                jobs,
                parallel_map(_decode, [(self, *key, asked) for key, asked in jobs.items()], what="trials"),
                strict=True,
            )
        )
        scores = {(rotation, snr): done[rotation.test, snr][rotation] for rotation, snr in weights}
        return Decoded({key: s[:, :2] for key, s in scores.items()}, {key: s[:, 2:] for key, s in scores.items()})


@cached
def background_models(experiment: Experiment, group: str) -> HMMs:
    """Train the speaker-independent models on one group."""
    examples = experiment.examples(experiment.corpus.groups[group])
    return train_background(examples, experiment.lexicon(), experiment.verifier.training)


@cached
def speaker_models(experiment: Experiment, background: str, group: str) -> list[HMMs]:
    """Train a model for each speaker of a group."""
    hmms, training = background_models(experiment, background), experiment.verifier.training
    return [train_speaker(hmms, experiment.examples((s,)), training) for s in experiment.corpus.groups[group]]


@cached
def _decode(
    experiment: Experiment, group: str, snr_db: float, weights: dict[Rotation, tuple[float, ...]]
) -> dict[Rotation, Floats]:
    utterances = experiment.corpus.select("test", experiment.corpus.groups[group])
    streams, scores = [experiment.streams(utterance, snr_db) for utterance in utterances], {}
    for rotation, asked in weights.items():
        scorer, rows = experiment.scorer(rotation), []
        distinct, column = np.unique(asked, return_inverse=True)
        for utterance, densities in zip(utterances, map(scorer.densities, streams), strict=True):
            rows.append(np.hstack([scorer.apart(densities), scorer.together(densities, list(distinct))[:, column]]))
            if np.isnan(rows[-1]).any():
                raise InputError(f"{utterance.name}: too short for {len(utterance.words)} words")
        scores[rotation] = np.concatenate(rows, dtype=np.float32)
    return scores


def trials_of(corpus: Corpus, group: str) -> Trials:
    """Return a group's trials: each test phrase against each speaker of the group."""
    speakers = corpus.groups[group]
    spoken_by = [speakers.index(utterance.speaker) for utterance in corpus.select("test", speakers)]
    return Trials(np.repeat(spoken_by, len(speakers)), np.tile(np.arange(len(speakers)), len(spoken_by)))


def same_pitch_class(corpus: Corpus, group: str) -> Bools:
    """Mark the trials in which both voices are high, or both low."""
    trials, high = trials_of(corpus, group), np.isin(corpus.groups[group], list(corpus.high_voices))
    return high[trials.speaker] == high[trials.claim]


def speaker_draws(corpus: Corpus, group: str) -> Floats:
    """Return the bootstrap draws of a group's speakers. They are always the same, so differences are paired."""
    return _draws(len(corpus.groups[group]), group)


@functools.cache
def _draws(speakers: int, group: str) -> Floats:
    return resample(speakers, rng_for("speakers", group))


def mean_eer(corpus: Corpus, scores: dict[Rotation, Floats], *, same_pitch: bool = False) -> Estimate:
    """Return the EER in percent, computed in each rotation and then averaged, with replicates over speakers."""
    estimates = []
    for rotation, column in scores.items():
        trials = trials_of(corpus, rotation.test)
        kept = same_pitch_class(corpus, rotation.test) | (not same_pitch)
        drawn = speaker_draws(corpus, rotation.test)
        estimates.append(bootstrap_eer(column[kept], Trials(trials.speaker[kept], trials.claim[kept]), drawn))
    return Estimate.mean(estimates)


def mean_error_rates(corpus: Corpus, accepted: dict[Rotation, Bools]) -> tuple[Estimate, Estimate]:
    """Return the false acceptance and false rejection rates of some decisions in percent, averaged over rotations."""
    rates = [bootstrap_rates(a, trials_of(corpus, r.test), speaker_draws(corpus, r.test)) for r, a in accepted.items()]
    return Estimate.mean(rate for rate, _ in rates), Estimate.mean(rate for _, rate in rates)
