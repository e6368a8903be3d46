"""Who spoke when, from raw audio: detect, cut, describe, group (notebook 07)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from washa.beyond import hearing
from washa.beyond.detection import speech_steps
from washa.beyond.evidence import pair_features
from washa.beyond.expert import Expert, consult
from washa.beyond.given import Given
from washa.beyond.grouping import Grouping, many_groups, reassign
from washa.beyond.layers import Network
from washa.beyond.merging import judge, lenient, merged
from washa.beyond.overlap import Segmenter, bands_and_voices, with_second_voices
from washa.beyond.pieces import Pieces, cut_pieces, describe_pieces, step_cepstra
from washa.core import Bools, Floats, Ints
from washa.signal.frames import FRAMES_PER_S, blockwise
from washa.turns import Turns

BRIDGED_S = 1.2  # a speaker's pause up to this long stays inside the turn


class Analysis(NamedTuple):
    """A recording, ready to be grouped."""

    turns: Turns  #: the pieces' times
    pieces: Pieces
    after_pause: Bools | None  #: None if the turns were given
    overlapped: Bools | None = None  #: for each step; None without a model that hears it


@dataclass(frozen=True)
class Diarizer:
    """The robust method's stages."""

    detector: Network
    network: hearing.Listener
    rule: Network  #: judges which groups are one person
    grouping: Grouping = field(default_factory=Grouping)
    expert: Expert | None = None
    segmenter: Segmenter | None = None  #: takes the detector's place

    def index(self, audio: Callable[[], Iterable[Floats]], given: Given) -> tuple[Turns, float]:
        """Return who spoke when, and the recording's length in seconds. ``audio`` starts a stream of samples."""
        analysis, duration_s = self.analyse(audio(), given)
        return self.label(analysis, given.speakers, audio) if analysis else Turns.of([]), duration_s

    def analyse(self, blocks: Iterable[Floats], given: Given) -> tuple[Analysis | None, float]:
        """Cut a recording into pieces and describe them. Without speech there is no analysis."""
        if self.segmenter:
            bands, voices = bands_and_voices(self.segmenter, blocks)
        else:
            bands = blockwise(hearing.log_bands, blocks, context=2)
            voices = speech_steps(self.detector, bands).astype(np.int8)
        duration_s, cepstra = len(bands) / FRAMES_PER_S, step_cepstra(bands)
        if given.turns:
            turns, after_pause = given.turns(duration_s), None
            spans = (turns.spans(len(bands)) + np.array([0, hearing.STRIDE - 1])) // hearing.STRIDE
        else:
            spans = cut_pieces(voices > 0, cepstra[:, :, 0].sum(axis=1))
            turns = Turns.of((a, min(b, duration_s), "") for a, b in spans / hearing.STEPS_PER_S)
            after_pause = spans[:, 0] > np.append(-1, spans[:-1, 1])
        if not len(spans):
            return None, duration_s
        given.check(len(spans), duration_s)
        alone = voices == 1
        steps = [first + np.flatnonzero(alone[first:last] | ~alone[first:last].any()) for first, last in spans]
        pieces = describe_pieces(steps, cepstra, bands, self.network)
        return Analysis(turns, pieces, after_pause, voices > 1 if self.segmenter else None), duration_s

    def label(self, analysis: Analysis, speakers: int | None, audio: Callable[[], Iterable[Floats]]) -> Turns:
        """Group the pieces into speakers: as many as are given, or as many as seem to be there."""
        turns, pieces, after_pause, overlapped = analysis
        labels, costs = many_groups(pieces, after_pause, self.grouping, speakers)
        opinion = None
        if self.expert:
            spans_s = np.column_stack([turns.start_s, turns.end_s])
            opinion = consult(self.expert, audio(), spans_s, pieces.seconds, labels)
            pieces = replace(pieces, heard=opinion.heard)
            labels = reassign(pieces, labels, costs, self.grouping, at_least=speakers or 1)

        def odds_of(labels: Ints) -> Floats:
            odds = judge(self.rule, pair_features(pieces, labels))
            if opinion:
                return opinion.revise(odds, labels)
            return lenient(odds, np.bincount(labels, pieces.seconds).astype(float))

        found = turns.labelled(merged(pieces, labels, costs, self.grouping, odds_of, speakers))
        found = found if after_pause is None else found.joined(BRIDGED_S)
        return found if overlapped is None else with_second_voices(found, overlapped)
