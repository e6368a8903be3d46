"""The rule that decides whether two groups of pieces are one person, fitted on the development discussions."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from washa.beyond.diarizer import Analysis, Diarizer
from washa.beyond.given import Given
from washa.beyond.grouping import MergeRule, many_groups, merges, pair_features
from washa.compute import parallel_map
from washa.core import Floats, Ints
from washa.experiments.panels import Discussion
from washa.turns import Turns

START = MergeRule(np.array([3.0, 3.0, -2.0, -1.0, 3.0, 0, 0, 0, 0]), 0.0)  # only orders the first round's merges


def _analyse(discussion: Discussion, diarizer: Diarizer) -> tuple[Analysis | None, Turns]:
    samples, truth = discussion.load()
    return diarizer.analyse([samples], Given())[0], truth


def _examples(
    analysis: Analysis, truth: Turns, diarizer: Diarizer, rule: MergeRule
) -> list[tuple[Floats, Ints, Floats]]:
    """Merge all the way down, and return every pair on the way: its features, the answer, and how much it matters."""
    middles = (analysis.turns.start_s + analysis.turns.end_s)[:, None] / 2
    nearest = np.maximum(truth.start_s - middles, middles - truth.end_s).argmin(axis=1)
    spoken = (np.array(truth.speaker)[nearest, None] == truth.speakers) * analysis.pieces.seconds[:, None]
    labels, costs = many_groups(analysis.pieces, analysis.after_pause, diarizer.grouping, None)
    found = []
    for groups, _ in merges(analysis.pieces, labels, costs, diarizer.grouping, rule):
        seconds = np.eye(groups.max() + 1)[groups].T @ spoken
        one, other = np.triu_indices(len(seconds), 1)
        speaker, share = seconds.argmax(axis=1), seconds.sum(axis=1) / seconds.sum()
        weights = np.sqrt(np.minimum(share[one], share[other])) / len(seconds)
        found.append((pair_features(analysis.pieces, groups)[one, other], speaker[one] == speaker[other], weights))
    return found


def fit_rule(analysed: list[tuple[Analysis | None, Turns]], diarizer: Diarizer) -> MergeRule:
    """Fit twice, so that the second fit sees the pairs that the rule itself will meet."""
    rule = START
    for _ in range(2):
        examples = [
            row for analysis, truth in analysed if analysis for row in _examples(analysis, truth, diarizer, rule)
        ]
        features, same, weights = map(np.concatenate, zip(*examples, strict=True))
        model = LogisticRegression(C=10, max_iter=3000).fit(features, same, weights / weights.mean())
        rule = MergeRule(model.coef_[0], float(model.intercept_[0]))
    return rule


def train_merge_rule(discussions: list[Discussion], diarizer: Diarizer) -> MergeRule:
    """Fit the rule for a diarizer's detector and network."""
    return fit_rule(parallel_map(_analyse, [(d, diarizer) for d in discussions], what="panels"), diarizer)
