"""Enrolled voices, and the decision on a claim: is there speech, is it this person, and are these the words?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from washa.beyond.detection import speech_only
from washa.beyond.layers import Network
from washa.beyond.paper_voices import PaperMatcher
from washa.beyond.prompts import says
from washa.beyond.robust_voices import RobustMatcher
from washa.core import Floats, unknown


class Verdict(NamedTuple):
    """The answer to one claim."""

    decision: str  #: "accept", "reject" or "no speech"
    score: float | None  #: higher is more alike; None without speech


NO_SPEECH = Verdict("no speech", None)


class Request(NamedTuple):
    """A claimed speaker's number, and the words that they were asked to say, if any."""

    claim: int
    prompt: tuple[str, ...]


@dataclass(frozen=True)
class Voices:
    """All that scoring needs, so that a change to washa's packaged models never changes a stored voice's scores."""

    names: tuple[str, ...]
    detector: Network
    matcher: PaperMatcher | RobustMatcher

    def request(self, claim: str, prompt: Sequence[str] = ()) -> Request:
        """Check a claim and a prompt against who and what was enrolled."""
        if claim not in self.names:
            raise unknown("enrolled speaker", claim, self.names)
        for word in prompt:
            self.matcher.topology.lexicon.number(word)
        return Request(self.names.index(claim), tuple(prompt))

    def judge(self, samples: Floats, requests: Sequence[Request]) -> list[Verdict]:
        """Answer several requests about one recording."""
        if (speech := speech_only(self.detector, samples)) is None:
            return [NO_SPEECH] * len(requests)
        claims = sorted({request.claim for request in requests})
        scores, features = self.matcher.match(speech, claims)
        verdicts = []
        for claim, prompt in requests:
            score = float(scores[claims.index(claim)])
            accepted = score > self.matcher.threshold
            if accepted and prompt:
                accepted = says(self.matcher.topology, self.matcher.word_models(claim).score(features), prompt)
            verdicts.append(Verdict("accept" if accepted else "reject", score) if np.isfinite(score) else NO_SPEECH)
        return verdicts
