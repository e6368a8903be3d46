"""The network that decides whether two groups of pieces are one person, fitted on development discussions."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import block_diag

from washa.beyond.diarizer import Diarizer
from washa.beyond.evidence import pair_features
from washa.beyond.given import Given
from washa.beyond.grouping import Grouping, many_groups, renumber
from washa.beyond.layers import Network
from washa.beyond.merging import judge, merges
from washa.beyond.pieces import Pieces
from washa.beyond.talker import Talker
from washa.compute import parallel_map
from washa.core import Bools, Floats, Ints, rng_for
from washa.experiments.panels import Discussion
from washa.models.recipes.fitting import fit, new_network

WIDTHS = (64, 32, 1)
NETWORKS = 8  # one alone decides close cases by the luck of its training
STEPS, BATCH = 1000, 1024  # longer training fits the panels better, and real talk worse
Pairs = tuple[Floats, Bools, Floats]  #: of groups: their features, whether they are one person, how much that matters


class Lesson(NamedTuple):
    """A recording's pieces, with the seconds that each true speaker has in each."""

    pieces: Pieces
    after_pause: Bools | None
    spoken: Floats
    weight: float


def _lessons(discussion: Discussion, weight: float, diarizer: Diarizer) -> list[Lesson]:
    """Return a discussion as raw audio and, with less weight, as given turns."""
    samples, truth = discussion.load()
    if (analysis := diarizer.analyse([samples], Given())[0]) is None:
        return []
    turns, pieces, after_pause, _ = analysis
    middles = (turns.start_s + turns.end_s)[:, None] / 2
    outside_s = np.maximum(truth.start_s - middles, middles - truth.end_s)
    nearest = outside_s.argmin(axis=1)
    is_speech = outside_s.min(axis=1) < 0.2  # music that passed for speech is nobody's
    spoken = (np.array(truth.speaker)[nearest, None] == truth.speakers) * (pieces.seconds * is_speech + 1e-6)[:, None]
    turn = renumber(nearest)
    by_turn = Lesson(pieces.grouped(turn), None, np.eye(turn.max() + 1)[turn].T @ spoken, weight / 5)
    return [Lesson(pieces, after_pause, spoken, weight), by_turn]


def _pairs(lesson: Lesson, rule: Network | None) -> list[Pairs]:
    """Merge all the way down, and return every pair on the way. Without a rule, the nearest voices merge first."""
    pieces, after_pause, spoken, weight = lesson
    labels, costs = many_groups(pieces, after_pause, Grouping(), None)
    found = []

    def odds(groups: Ints) -> Floats:
        features, seconds = pair_features(pieces, groups), np.eye(groups.max() + 1)[groups].T @ spoken
        one, other = np.triu_indices(len(seconds), 1)
        speaker, share = seconds.argmax(axis=1), seconds.sum(axis=1) / seconds.sum()
        matters = weight * np.sqrt(np.minimum(share[one], share[other])) / len(seconds) ** 1.5
        found.append((features[:, one, other].T, speaker[one] == speaker[other], matters))
        return judge(rule, features) if rule else -features[2]

    list(merges(pieces, labels, costs, Grouping(), odds))
    return found


def _fit(features: Floats, same: Bools, weights: Floats, seed: int) -> Network:
    mean, scale = features.mean(axis=0), features.std(axis=0)
    network = new_network((len(mean), *WIDTHS), ((0,),) * len(WIDTHS), seed)
    batches = iter(rng_for("merging", seed).choice(len(same), (STEPS, BATCH), p=weights / weights.sum()))

    def loss() -> torch.Tensor:
        batch = next(batches)
        odds = network.forward(torch.from_numpy((features[batch] - mean) / scale).T, torch)[0]
        return torch.nn.functional.binary_cross_entropy_with_logits(odds, torch.from_numpy(same[batch]).float())

    rule = fit(network, loss, steps=STEPS, rate=0.02, decay=0.05)
    first = rule.weights[0] / scale  # the first layer takes over the scaling
    return Network(rule.taps, (first, *rule.weights[1:]), (rule.biases[0] - first @ mean[:, None], *rule.biases[1:]))


def _mean_of(rules: list[Network]) -> Network:
    """Lay networks side by side, as one that gives the mean of their answers."""
    first, middle, last = zip(*(rule.weights for rule in rules), strict=True)
    *hidden, final = zip(*(rule.biases for rule in rules), strict=True)
    weights = np.vstack(first), block_diag(*middle), np.hstack(last) / len(rules)
    return Network(rules[0].taps, weights, (*map(np.vstack, hidden), np.mean(final, axis=0)))


def train_merge_rule(discussions: list[tuple[Discussion, float]], detector: Network, network: Talker) -> Network:
    """Fit the rule to weighted discussions: twice, so that the second fit sees the pairs that the rule will meet."""
    diarizer = Diarizer(detector, network, Network((), (), ()))  # analysing needs no rule
    parts = parallel_map(_lessons, [(*weighted, diarizer) for weighted in discussions], what="panels")
    rule, rows = None, list[Pairs]()
    for _ in range(2):
        pairs = parallel_map(_pairs, [(lesson, rule) for part in parts for lesson in part], what="merging")
        rows += [row for found in pairs for row in found]
        features, same, weights = map(np.concatenate, zip(*rows, strict=True))
        rule = _mean_of([_fit(features, same, weights, seed) for seed in range(NETWORKS)])
    assert rule is not None
    return rule
