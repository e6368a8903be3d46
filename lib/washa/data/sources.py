"""Recipes for audio. They hold no samples, so they are cheap to send to a worker."""

import copy
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from washa.core import Floats, rng_for
from washa.data.audio import LIMIT_S, read_audio
from washa.data.synthesizer import Speech, Voice, speak
from washa.signal.frames import HOP, frame_power
from washa.signal.speech import is_loud


class Source(Protocol):
    """Where an utterance's samples come from."""

    def render(self) -> Speech: ...


@dataclass(frozen=True)
class Spliced:
    """Isolated words, trimmed and joined."""

    tokens: tuple[Path, ...]
    gaps: tuple[int, ...]  #: frames of silence before each token, and after the last

    def render(self) -> Speech:
        pieces = [np.zeros(self.gaps[0] * HOP, np.float32)]
        for token, gap in zip(self.tokens, self.gaps[1:], strict=True):
            pieces += [_trimmed(token), np.zeros(gap * HOP, np.float32)]
        edges = np.cumsum([len(piece) // HOP for piece in pieces])
        return Speech(np.concatenate(pieces), edges[:-1].reshape(-1, 2))


@functools.lru_cache(maxsize=3000)
def _trimmed(token: Path) -> Floats:
    """Return a word from its first loud frame to its last, faded over 5 ms so that a splice does not click."""
    samples = read_audio(token)
    loud = np.flatnonzero(is_loud(frame_power(samples)))
    word = samples[loud[0] * HOP : min(loud[-1] + 1, len(samples) // HOP) * HOP]
    distance = np.minimum(np.arange(len(word)), np.arange(len(word))[::-1])
    return word * np.minimum(distance / 80, 1).astype(np.float32)


@dataclass(frozen=True)
class Recorded:
    """A file as it is."""

    path: Path
    limit_s: float = LIMIT_S

    def render(self) -> Speech:
        return Speech(read_audio(self.path, limit_s=self.limit_s))


@dataclass(frozen=True)
class Synthesized:
    """A demo voice."""

    voice: Voice
    digits: str
    identity: str
    accents: str | None = None

    def render(self) -> Speech:
        return copy.deepcopy(_spoken(self))


@functools.lru_cache(maxsize=500)  # the whole demo corpus, which an experiment hears again at each SNR
def _spoken(source: Synthesized) -> Speech:
    return speak(source.voice, source.digits, accents=source.accents, rng=rng_for(source.identity))
