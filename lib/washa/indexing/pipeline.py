"""The second paper's steps in order (Akita et al., figures 3 and 5). Each can be switched off."""

from dataclasses import dataclass, field

import numpy as np

from washa.core import Bools, Floats, Ints
from washa.indexing.anchors import AnchorTraining
from washa.indexing.chair import ChairDetector
from washa.indexing.lbg import lbg
from washa.indexing.vectors import kl_transform, speaker_vectors


@dataclass(frozen=True)
class Indexer:
    """The method's settings. The defaults were chosen on development panels."""

    anchors: AnchorTraining = field(default_factory=AnchorTraining)
    mean_per_turn: bool = False
    temperature: float | None = 10.0  #: None keeps raw log-likelihoods
    dimensions: int | None = 7  #: None skips the KL transform
    threshold: float | None = -0.25  #: None skips the chair model
    chair_passes: int = 2


def find_chair(detector: ChairDetector, speakers: int, indexer: Indexer) -> Bools:
    """Mark the chair's turns; none, if the chair model is switched off."""
    if indexer.threshold is None:
        return np.zeros(len(detector.turns), bool)
    is_chair = detector.label(detector.first_pass, indexer.threshold, spare=speakers - 1)
    for _ in range(indexer.chair_passes - 1):
        is_chair = detector.label(detector.second_pass(is_chair), indexer.threshold, spare=speakers - 1)
    return is_chair


def cluster_turns(scores: Floats, is_chair: Bools, speakers: int, indexer: Indexer) -> Ints:
    """Return each turn's cluster from its `mean_scores` against the anchors. The chair's turns are cluster -1."""
    clusters = np.full(len(scores), -1)
    if speakers > 1:
        vectors = speaker_vectors(scores[~is_chair], indexer.temperature)
        if indexer.dimensions:
            vectors = kl_transform(vectors)[0][:, : indexer.dimensions]
        clusters[~is_chair] = lbg(vectors, speakers - int(is_chair.any()))
    return clusters
