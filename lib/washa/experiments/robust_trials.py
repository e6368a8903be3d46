"""The robust verifier on the paper's trials, enrolled as `washa enroll` does it (notebook 06).

A test group is enrolled with the other two groups as its background. Its impostors are therefore never heard in
training or in setting the threshold.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from washa.beyond import hearing
from washa.beyond.conditions import Condition, Phrase
from washa.beyond.detection import speech_steps
from washa.beyond.layers import Network
from washa.beyond.robust_enrolment import Robust, enrol_robust, gather
from washa.beyond.robust_voices import RobustMatcher, hear
from washa.compute import cached, parallel_map
from washa.core import Floats
from washa.data.digits import GROUPS, Corpus
from washa.experiments.rotations import ROTATIONS, Experiment, Rotation
from washa.models import packaged

ROBUST, ALONE = "robust", "robust, alone from ten phrases"
#: The steps from the paper's method to ours, each added to the one before.
STEPS = ("new features, one background", "+ noisy copies", "+ 16 Gaussians", "+ syllable vectors", ROBUST)


class Situation(NamedTuple):
    """How the test phrases are corrupted."""

    noise: str
    snr_db: float
    room: bool = False

    def __str__(self) -> str:
        return f"{'room, ' * self.room}{self.noise} {self.snr_db:g} dB"

    def applied(self, experiment: Experiment) -> Experiment:
        return replace(experiment, noise=self.noise, room=self.room)


def phrases(corpus: Corpus, speakers: Sequence[str]) -> list[Phrase]:
    """Return some speakers' training phrases."""
    return [
        Phrase(u.name, u.speaker, u.words, u.source.render().samples) for u in corpus.select("train", tuple(speakers))
    ]


@cached
def _enrolled(corpus: Corpus, group: str, family: str) -> dict[str, list[RobustMatcher]]:
    """Enrol a group by all the systems that train on the same copies: with a background, or each speaker alone."""
    network, speakers = packaged(Network, "speaker"), corpus.groups[group]
    if family == ALONE:
        alone = (gather(phrases(corpus, [speaker])[:10], [], Robust(), network) for speaker in speakers)
        return {ALONE: [enrol_robust(material, Robust()) for material in alone]}
    others = phrases(corpus, [speaker for name in GROUPS if name != group for speaker in corpus.groups[name]])
    plain = Robust(components=4, vector_weight=0, cohort=0)
    if family == STEPS[0]:
        clean = replace(plain, copies=(Condition(30),), relevance=12)
        return {family: [enrol_robust(gather(phrases(corpus, speakers), others, clean, network), clean, None)]}
    material = gather(phrases(corpus, speakers), others, plain, network)
    first, robust = enrol_robust(material, plain, None), enrol_robust(material, Robust())
    with_vectors = replace(robust, cohort=(), bar=0)
    matchers = first, replace(with_vectors, vector_weight=0), with_vectors, robust
    return {system: [matcher] for system, matcher in zip(STEPS[1:], matchers, strict=True)}


def _family(system: str) -> str:
    return ROBUST if system in STEPS[1:] else system


def enrol(corpus: Corpus, groups: Mapping[str, Sequence[str]]) -> None:
    """Enrol some groups with each system, side by side, or find them in the cache."""
    tasks = {(group, _family(system)): None for system, part in groups.items() for group in part}
    parallel_map(_enrolled, [(corpus, *task) for task in tasks], what="enrolling")


@cached
def _score(experiment: Experiment, group: str, snr_db: float, systems: tuple[str, ...]) -> dict[str, Floats]:
    """Return each system's scores, above 0 to accept. A phrase in which no speech is found scores below all others."""
    corpus, network, detector = experiment.corpus, packaged(Network, "speaker"), packaged(Network, "speech")
    bands = [hearing.log_bands(experiment.samples(u, snr_db)) for u in corpus.select("test", corpus.groups[group])]
    heard = [hear(part, Robust().cepstra, network) for part in bands]
    spoken, scores = [[speech_steps(detector, part).any()] for part in bands], {}
    families = {family: _enrolled(corpus, group, family) for family in set(map(_family, systems))}
    for system in systems:
        claims = range(1 if system == ALONE else len(corpus.groups[group]))
        columns = np.hstack([matcher.scores(heard, claims) for matcher in families[_family(system)][system]])
        scores[system] = np.where(spoken & np.isfinite(columns), columns, -100).ravel()
    return scores


def robust_scores(
    experiment: Experiment, situations: Sequence[Situation], systems: Sequence[str], groups: Sequence[str]
) -> dict[tuple[str, Situation], dict[Rotation, Floats]]:
    """Score the test trials of some groups. The two rotations that test a group are one and the same here."""
    enrol(experiment.corpus, dict.fromkeys(systems, groups))
    keys = [(situation, group) for situation in situations for group in groups]
    tasks = [
        (situation.applied(experiment), group, float(situation.snr_db), tuple(systems)) for situation, group in keys
    ]
    scored = dict(zip(keys, parallel_map(_score, tasks, what="trials"), strict=True))
    rotation = {r.test: r for r in ROTATIONS}
    return {(name, s): {rotation[g]: scored[s, g][name] for g in groups} for name in systems for s in situations}
