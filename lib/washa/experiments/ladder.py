"""Akita et al.'s experiment: the method under many settings on many discussions (notebooks 04 and 05)."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from washa.beyond.automatic import choose_labelling, turn_moments
from washa.compute import cached, parallel_map
from washa.core import Bools, Floats, InputError, Ints, rng_for
from washa.data import manifest
from washa.data.readers import Readers, demo_readers, open_anchors, table_readers
from washa.experiments.panels import Discussion, Sets
from washa.experiments.quoted import LADDER
from washa.indexing.anchors import AnchorBank, AnchorSpeech, AnchorTraining, train_anchors
from washa.indexing.chair import ChairDetector
from washa.indexing.lbg import lbg
from washa.indexing.pipeline import Indexer, cluster_turns, find_chair
from washa.indexing.vectors import cut_turns, kl_transform, mean_scores, speaker_vectors
from washa.metrics import Estimate, correct_turns, resample
from washa.signal.frames import POWER_FLOOR, blockwise
from washa.signal.mfcc import CONTEXT, N_CEPSTRA, features_and_power
from washa.turns import Turns

TEMPERATURES = (0.3, 1.0, 3.0, 10.0)
DIMENSIONS = (2, 3, 4, 5, 7, 10, 15, 20, 40)
THRESHOLDS = (-2.0, -1.5, -1.0, -0.75, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0)

_BARE = Indexer(AnchorTraining(remove_silence=False), mean_per_turn=True, dimensions=None, threshold=None)
_SILENCE_REMOVED = replace(_BARE, anchors=AnchorTraining())
#: The paper's ladder: each rung switches one more step on.
RUNGS = dict(
    zip(
        LADDER,
        [_BARE, _SILENCE_REMOVED, replace(_SILENCE_REMOVED, mean_per_turn=False), Indexer(threshold=None), Indexer()],
        strict=True,
    )
)

Correct = dict[Discussion, Bools]  #: for each discussion, the turns that got the right speaker


def load_anchors(data: str = "demo", *, table: str = "") -> Readers:
    """Return the user's ``path,speaker`` table of anchors, or those of the ``demo`` or ``open`` data."""
    if table:
        return table_readers(Path(table))
    return demo_readers("anchor", speakers=40, phrases=5) if manifest.check_kind(data) == "demo" else open_anchors()


@cached
def anchor_bank(readers: Readers, training: AnchorTraining) -> AnchorBank:
    """Train a bank on some readers."""
    return train_anchors([AnchorSpeech.of(name, [readers.audio(name)]) for name in readers.speakers], training)


def variations(
    indexer: Indexer,
    *,
    temperatures: Sequence[float | None] = TEMPERATURES,
    dimensions: Sequence[int] = DIMENSIONS,
    thresholds: Sequence[float] = THRESHOLDS,
) -> list[Indexer]:
    """Return every combination of the settings that the steps switched on in ``indexer`` have."""
    grid = itertools.product(
        temperatures,
        dimensions if indexer.dimensions else [None],
        thresholds if indexer.threshold is not None else [None],
    )
    return [replace(indexer, temperature=t, dimensions=d, threshold=threshold) for t, d, threshold in grid]


class Prepared(NamedTuple):
    """A discussion cut at its true speaker changes."""

    truth: Turns
    turns: dict[bool, list[Floats]]  #: by whether the cepstral mean is per turn
    quiet: Floats  #: each turn's mean cepstrum over its quietest 5% of frames


def _prepare(discussion: Discussion) -> Prepared:
    samples, labels = discussion.load()
    truth, analysed = labels.without_backchannels(), blockwise(features_and_power, [samples], context=CONTEXT)
    if not len(truth):
        raise InputError(f"{discussion.name}: has no turn of a second or more")
    features, power, spans = analysed[:, :-1], analysed[:, -1], truth.spans(len(analysed))
    quiet = [features[a:b][power[a:b] <= np.percentile(power[a:b], 5), :N_CEPSTRA].mean(axis=0) for a, b in spans]
    turns = {own: cut_turns(features, spans, power > POWER_FLOOR, mean_per_turn=own) for own in (False, True)}
    return Prepared(truth, turns, np.array(quiet))


class Scored(NamedTuple):
    """The costly part of indexing one discussion."""

    truth: Turns
    scores: dict[tuple[AnchorTraining, bool], Floats]  #: `mean_scores` by bank, and by whether the mean is per turn
    quiet: Floats
    moments: Floats

    @property
    def is_chair(self) -> Bools:
        return np.array(self.truth.speaker) == self.truth.speaker[0]

    def of(self, indexer: Indexer) -> Floats:
        return self.scores[indexer.anchors, indexer.mean_per_turn]


ADAPTED = replace(Indexer(threshold=None), anchors=AnchorTraining(relevance=8))  #: the KL rung with MAP anchors
_SCORED = list(dict.fromkeys((indexer.anchors, indexer.mean_per_turn) for indexer in [*RUNGS.values(), ADAPTED]))


@cached
def score_discussion(discussion: Discussion, anchors: Readers) -> Scored:
    """Score each turn against each anchor, in every way that the ladder needs."""
    prepared = _prepare(discussion)
    scores = {
        (training, own): mean_scores(prepared.turns[own], anchor_bank(anchors, training).models)
        for training, own in _SCORED
    }
    return Scored(prepared.truth, scores, prepared.quiet, turn_moments(prepared.turns[False]))


Chair = tuple[float, int]  #: a threshold and a number of passes


@cached
def _chair_labels(discussion: Discussion, chairs: tuple[Chair, ...]) -> dict[Chair, Bools]:
    """Return the turns taken for the chair's under each of some settings."""
    prepared = _prepare(discussion)
    turns, speakers = prepared.turns[False], len(prepared.truth.speakers)
    detector = ChairDetector(turns, turns[0], np.arange(len(turns)) == 0)
    return {
        (t, passes): find_chair(detector, speakers, Indexer(threshold=t, chair_passes=passes)) for t, passes in chairs
    }


@cached
def _clusters(
    discussion: Discussion, anchors: Readers, indexers: tuple[Indexer, ...], thresholds: tuple[float, ...]
) -> list[Ints]:
    scored, found, done = score_discussion(discussion, anchors), [], {}
    asked = [(i.threshold, i.chair_passes) for i in indexers if i.threshold is not None]
    # With the whole grid, so that all sweeps within it share one cached result.
    chairs = tuple(dict.fromkeys([*itertools.product(thresholds, (1, 2)), *asked]))
    labels, nobody = _chair_labels(discussion, chairs) if asked else {}, np.zeros(len(scored.truth), bool)
    for indexer in indexers:
        is_chair = nobody if indexer.threshold is None else labels[indexer.threshold, indexer.chair_passes]
        if (key := (is_chair.tobytes(), replace(indexer, threshold=None, chair_passes=2))) not in done:
            done[key] = cluster_turns(scored.of(indexer), is_chair, len(scored.truth.speakers), indexer)
        found.append(done[key])
    return found


@dataclass(frozen=True)
class Study:
    """Discussions and anchors, with turns and the number of speakers given as in the paper."""

    development: Sets
    evaluation: Sets
    anchors: Readers
    thresholds: tuple[float, ...]
    scored: dict[Discussion, Scored]

    @staticmethod
    def of(development: Sets, evaluation: Sets, anchors: Readers, thresholds: Sequence[float] = THRESHOLDS) -> "Study":
        """Train the anchors and score every discussion against them."""
        parallel_map(anchor_bank, [(anchors, training) for training in dict(_SCORED)], what="anchors")
        everything = [d for sets in (development, evaluation) for part in sets.values() for d in part]
        scored = parallel_map(score_discussion, [(d, anchors) for d in everything], what="speaker vectors")
        return Study(
            development, evaluation, anchors, tuple(map(float, thresholds)), dict(zip(everything, scored, strict=True))
        )

    def describe(self) -> pd.DataFrame:
        """Summarise each kind of evaluation discussion."""
        rows = {}
        for kind, part in self.evaluation.items():
            scored = [self.scored[d] for d in part]
            rows[kind] = {
                "discussions": len(part),
                "mean minutes": np.mean([s.truth.end_s.max() / 60 for s in scored]),
                "mean speakers": np.mean([len(s.truth.speakers) for s in scored]),
                "mean turns": np.mean([len(s.truth) for s in scored]),
                "first speaker's turns (%)": np.mean([100 * s.is_chair.mean() for s in scored]),
            }
        return pd.DataFrame.from_dict(rows, orient="index")

    def exported(self, indexer: Indexer, kinds: Sequence[str]) -> dict[str, np.ndarray]:
        """Name the turns' scores as `washa.published.panel_scores` reads them."""
        chosen = {d.name: self.scored[d] for kind in kinds for d in self.evaluation[kind]}
        scores = {name: np.round(scored.of(indexer) * 256).astype(np.float32) / 256 for name, scored in chosen.items()}
        return scores | {f"{name} truth": np.array(scored.truth.speaker) for name, scored in chosen.items()}

    def clusters(self, indexers: Iterable[Indexer]) -> dict[Indexer, dict[Discussion, Ints]]:
        """Index every discussion under each of some settings."""
        settings = tuple(indexers)
        found = parallel_map(_clusters, [(d, self.anchors, settings, self.thresholds) for d in self.scored], what="LBG")
        return {s: {d: part[i] for d, part in zip(self.scored, found, strict=True)} for i, s in enumerate(settings)}

    def sweep(self, indexers: Iterable[Indexer]) -> dict[Indexer, Correct]:
        """Mark the right turns of every discussion under each of some settings."""
        return {
            indexer: {d: correct_turns(self.scored[d].truth.speaker, clusters) for d, clusters in found.items()}
            for indexer, found in self.clusters(indexers).items()
        }

    def choose_on_development(self, swept: dict[Indexer, Correct]) -> Indexer:
        """Return the settings that are best on the development discussions; with none, those nearest the defaults."""
        tuning, default = [d for part in self.development.values() for d in part], Indexer()

        def nearness(indexer: Indexer) -> float:
            names = ("temperature", "dimensions", "threshold")
            return -sum(abs((getattr(indexer, name) or 0) - getattr(default, name)) for name in names)

        return max(swept, key=lambda i: (round(sum(swept[i][d].mean() for d in tuning), 9), nearness(i)))

    def choose_by_likelihood(self, indexers: Iterable[Indexer]) -> Correct:
        """Give each discussion the settings whose labelling fits its frames best, with no look at the truth."""
        found = list(self.clusters(indexers).values())
        chosen = {d: found[choose_labelling(s.moments, [part[d] for part in found])][d] for d, s in self.scored.items()}
        return {d: correct_turns(self.scored[d].truth.speaker, clusters) for d, clusters in chosen.items()}

    def choose_by_agreement(self, indexers: Iterable[Indexer], opinions: dict[Discussion, Turns]) -> Correct:
        """Give each discussion the settings whose labelling agrees most with a second opinion on the same turns."""
        found, correct = list(self.clusters(indexers).values()), {}
        for d, opinion in opinions.items():
            agreement = [correct_turns(opinion.speaker, part[d]).mean() for part in found]
            correct[d] = correct_turns(self.scored[d].truth.speaker, found[int(np.argmax(agreement))][d])
        return correct

    def choose_after_the_fact(self, swept: dict[Indexer, Correct]) -> Correct:
        """Give each discussion its own best settings, as the paper does."""
        return {d: max((correct[d] for correct in swept.values()), key=np.mean) for d in self.scored}

    def accuracy(self, correct: Correct, *kinds: str, without_chair: bool = False) -> Estimate:
        """Return the mean accuracy in percent on some kinds of evaluation discussion."""
        chosen = [d for kind in kinds for d in self.evaluation[kind]]
        kept = [~self.scored[d].is_chair | (not without_chair) for d in chosen]
        speakers = [np.array(self.scored[d].truth.speaker)[keep] for d, keep in zip(chosen, kept, strict=True)]
        return mean_accuracy([correct[d][keep] for d, keep in zip(chosen, kept, strict=True)], speakers)

    def by_kind(self, results: dict[str, Correct], *, without_chair: bool = False) -> dict[tuple[str, str], Estimate]:
        """Return the accuracy of each named result on each kind of evaluation discussion."""
        return {
            (name, kind): self.accuracy(correct, kind, without_chair=without_chair)
            for name, correct in results.items()
            for kind in self.evaluation
        }

    def each(self, cluster: Callable[[Scored], Ints]) -> Correct:
        """Mark the right turns under any way of clustering a scored discussion."""
        return {d: correct_turns(scored.truth.speaker, cluster(scored)) for d, scored in self.scored.items()}

    def with_chair(self, indexer: Indexer, is_chair: Callable[[Scored], Bools]) -> Correct:
        """Cluster the turns that are left when the chair's are picked some other way."""
        return self.each(lambda s: cluster_turns(s.of(indexer), is_chair(s), len(s.truth.speakers), indexer))

    def controls(self, indexer: Indexer) -> dict[str, Correct]:
        """Return what can be reached without the chair's voice, or without any voice."""

        def short_turns(scored: Scored) -> Bools:
            lengths = scored.truth.end_s - scored.truth.start_s
            half = min(len(lengths) // 2, len(lengths) - len(scored.truth.speakers))
            return np.isin(np.arange(len(lengths)), [0, *np.argsort(lengths)[:half]])

        return {
            "Always the chair": {d: scored.is_chair for d, scored in self.scored.items()},
            "Pauses only": self.each(lambda scored: lbg(scored.quiet, len(scored.truth.speakers))),
            "Chair by turn length": self.with_chair(indexer, short_turns),
        }

    def with_some_anchors(self, indexer: Indexer, count: int, *, draw: int = 0) -> Correct:
        """Cluster with a random ``count`` of the anchors, and no chair model."""
        kept = rng_for("anchors", draw).permutation(len(self.anchors.speakers))[:count]
        return self.each(
            lambda s: cluster_turns(s.of(indexer)[:, kept], s.is_chair & False, len(s.truth.speakers), indexer)
        )

    def cumulative_variance(self, discussion: Discussion, indexer: Indexer) -> Floats:
        """Return the share of the variance that the first 1, 2, ... KL axes hold."""
        return kl_transform(speaker_vectors(self.scored[discussion].of(indexer), indexer.temperature))[1]

    def at_variance(self, indexer: Indexer, share: float) -> Correct:
        """Cluster each discussion in as many KL dimensions as hold ``share`` of its variance, with no chair model."""
        correct = {}
        for d, s in self.scored.items():
            enough = replace(indexer, dimensions=1 + int(np.searchsorted(self.cumulative_variance(d, indexer), share)))
            correct[d] = correct_turns(
                s.truth.speaker, cluster_turns(s.of(indexer), s.is_chair & False, len(s.truth.speakers), enough)
            )
        return correct


def mean_accuracy(correct: Sequence[Bools], speakers: Sequence[Sequence[str] | Floats]) -> Estimate:
    """Average accuracy over discussions. Panels share speakers, so both speakers and discussions are resampled."""
    names, rng = np.unique(np.concatenate(speakers)), rng_for("panels")
    people, discussions = resample(len(names), rng), resample(len(correct), rng)
    turns = [people[:, np.searchsorted(names, said)] for said in speakers]
    with np.errstate(invalid="ignore"):
        each = np.column_stack(
            [weights @ right / weights.sum(axis=1) for weights, right in zip(turns, correct, strict=True)]
        )
        return Estimate(100 * np.nansum(each * discussions, axis=1) / (np.isfinite(each) * discussions).sum(axis=1))


def chair_curves(scored: Scored, clusters: dict[float, Ints]) -> pd.DataFrame:
    """Return the four curves of figures 6-8 in percent, from one discussion's clusters at each threshold."""
    rows = {}
    for threshold, found in clusters.items():
        taken, right = found == -1, correct_turns(scored.truth.speaker, found)
        rows[threshold] = {
            "Total accuracy": right.mean(),
            "Chair missed": (~taken)[scored.is_chair].mean(),
            "Others taken for the chair": taken[~scored.is_chair].sum() / max(1, (~scored.is_chair).sum()),
            "Accuracy on clustered turns": right[~taken].sum() / max(1, (~taken).sum()),
        }
    return 100 * pd.DataFrame(rows).T
