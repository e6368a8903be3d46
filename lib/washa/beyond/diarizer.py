"""Who spoke when, from raw audio: detect, cut, describe, group (notebook 07)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from washa.beyond import hearing
from washa.beyond.detection import speech_steps
from washa.beyond.expert import Expert, consult
from washa.beyond.given import Given
from washa.beyond.grouping import Grouping, many_groups, reassign
from washa.beyond.layers import Network
from washa.beyond.merging import judge, lenient, merged, pair_features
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


@dataclass(frozen=True)
class Diarizer:
    """The robust method's stages."""

    detector: Network
    network: Network
    rule: Network  #: judges which groups are one person
    grouping: Grouping = field(default_factory=Grouping)
    expert: Expert | None = None

    def index(self, audio: Callable[[], Iterable[Floats]], given: Given) -> tuple[Turns, float]:
        """Return who spoke when, and the recording's length in seconds. ``audio`` starts a stream of samples."""
        analysis, duration_s = self.analyse(audio(), given)
        return self.label(analysis, given.speakers, audio) if analysis else Turns.of([]), duration_s

    def analyse(self, blocks: Iterable[Floats], given: Given) -> tuple[Analysis | None, float]:
        """Cut a recording into pieces and describe them. Without speech there is no analysis."""
        bands = blockwise(hearing.log_bands, blocks, context=2)
        duration_s, is_speech, cepstra = (
            len(bands) / FRAMES_PER_S,
            speech_steps(self.detector, bands),
            step_cepstra(bands),
        )
        if given.turns:
            turns, after_pause = given.turns(duration_s), None
            spans = (turns.spans(len(bands)) + np.array([0, hearing.STRIDE - 1])) // hearing.STRIDE
        else:
            spans = cut_pieces(is_speech, cepstra[:, :, 0].sum(axis=1))
            turns = Turns.of((a, min(b, duration_s), "") for a, b in spans / hearing.STEPS_PER_S)
            after_pause = spans[:, 0] > np.append(-1, spans[:-1, 1])
        if not len(spans):
            return None, duration_s
        given.check(len(spans), duration_s)
        steps = [first + np.flatnonzero(is_speech[first:last] | ~is_speech[first:last].any()) for first, last in spans]
        return Analysis(turns, describe_pieces(steps, cepstra, bands, self.network), after_pause), duration_s

    def label(self, analysis: Analysis, speakers: int | None, audio: Callable[[], Iterable[Floats]]) -> Turns:
        """Group the pieces into speakers: as many as are given, or as many as seem to be there."""
        turns, pieces, after_pause = analysis
        labels, costs = many_groups(pieces, after_pause, self.grouping, speakers)
        opinion = None
        if self.expert:
            spans_s = np.column_stack([turns.start_s, turns.end_s])
            opinion = consult(self.expert, audio(), spans_s, pieces.seconds, labels)
            pieces = replace(pieces, heard=opinion.heard)
            labels = reassign(pieces, labels, costs, self.grouping, at_least=speakers or 1)

        def odds_of(labels: Ints) -> Floats:
            odds = judge(self.rule, pair_features(pieces, labels, costs))
            if opinion:
                return opinion.revise(odds, labels)
            return lenient(odds, np.bincount(labels, pieces.seconds).astype(float))

        found = turns.labelled(merged(pieces, labels, costs, self.grouping, odds_of, speakers))
        return found if after_pause is None else found.joined(BRIDGED_S)
