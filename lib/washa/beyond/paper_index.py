"""Akita et al.'s method on a user's recording: the turns are given, or else the recording is cut at its pauses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from washa.beyond import hearing
from washa.beyond.detection import speech_frames
from washa.beyond.given import Given
from washa.beyond.layers import Network
from washa.core import Bools, Floats, InputError, Ints
from washa.indexing.anchors import AnchorBank
from washa.indexing.chair import ChairDetector
from washa.indexing.pipeline import Indexer, cluster_turns, find_chair
from washa.indexing.vectors import cut_turns, mean_scores
from washa.signal.frames import FRAMES_PER_S, POWER_FLOOR, blockwise_parts, bridge, runs, widen
from washa.signal.mfcc import CONTEXT, features_and_power
from washa.signal.speech import is_loud
from washa.turns import Turns

PAUSE_FRAMES = 30  # a shorter silence is a stop consonant or a breath
OPENING_S = 10  # after cutting at pauses, this much of the first speech is taken for the first turn
BRIDGED_S = 1.0  # a speaker's pause up to this long stays inside the turn


def cut_at_pauses(speech: Bools, power: Floats) -> Turns:
    """Return the stretches of loud speech between pauses."""
    spoken = is_loud(power) & widen(speech, 10)
    spans = runs(widen(bridge(spoken, PAUSE_FRAMES), 3))
    return Turns.of((first / FRAMES_PER_S, last / FRAMES_PER_S, "") for first, last in spans if last - first >= 20)


@dataclass(frozen=True)
class PaperIndexer:
    """The paper's stages, behind a speech detector that keeps noise from becoming turns."""

    settings: Indexer
    bank: AnchorBank
    detector: Network

    def index(self, audio: Callable[[], Iterable[Floats]], given: Given) -> tuple[Turns, float]:
        """Return who spoke when, and the recording's length in seconds. ``audio`` starts a stream of samples."""
        if given.speakers is None:
            raise InputError("the paper's method needs the number of speakers")
        analyses = [features_and_power] if given.turns else [features_and_power, hearing.log_bands]
        analysed, *bands = blockwise_parts(analyses, audio(), context=CONTEXT)
        features, power, duration_s = analysed[:, :-1], analysed[:, -1], len(analysed) / FRAMES_PER_S
        turns = (
            given.turns(duration_s) if given.turns else cut_at_pauses(speech_frames(self.detector, bands.pop()), power)
        )
        if not len(turns):
            return turns, duration_s
        given.check(len(turns), duration_s)
        spans = turns.spans(len(features))
        opening = self._opening(spans, given, len(features))
        *frames, chair = cut_turns(features, np.vstack([spans, opening]), power > POWER_FLOOR)
        overlap = np.minimum(spans[:, 1], opening[1]) - np.maximum(spans[:, 0], opening[0])
        known = (overlap > np.diff(spans)[:, 0] / 2) if not given.turns or given.chair else np.zeros(len(spans), bool)
        known[np.argmax(overlap)] = True
        is_chair = find_chair(ChairDetector(frames, chair, known), given.speakers, self.settings)
        labelled = turns.labelled(
            cluster_turns(mean_scores(frames, self.bank.models), is_chair, given.speakers, self.settings)
        )
        return labelled if given.turns else labelled.joined(BRIDGED_S), duration_s

    @staticmethod
    def _opening(spans: Ints, given: Given, n_frames: int) -> Ints:
        if given.chair:
            return Turns.of([(*given.chair, "")]).spans(n_frames)[0]
        enough = int(np.searchsorted(np.cumsum(np.diff(spans)), OPENING_S * FRAMES_PER_S))
        return np.array([spans[0, 0], spans[0 if given.turns else min(enough, len(spans) // 4), 1]])
