"""Noisy copies of a phrase: the conditions that enrolment trains for, and sets its threshold against."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from washa.core import Floats, rng_for
from washa.signal.frames import RATE
from washa.signal.noise import add_noise, babble, coloured_noise, somewhere_else
from washa.signal.sounds import random_sound


class Phrase(NamedTuple):
    """Something that a known person said."""

    name: str  #: for messages
    speaker: str
    words: tuple[str, ...]
    samples: Floats


@dataclass(frozen=True)
class Condition:
    """A noise at an SNR, perhaps in a random room with a random microphone."""

    snr_db: float
    noise: str | Floats = "white"  #: "white", "coloured" (a random colour), "sounds", "babble", or samples
    room: bool = False

    def apply(self, samples: Floats, rng: Generator, crowd: Floats | None = None) -> Floats:
        """Return a copy of ``samples`` in this condition, frame for frame. Babble is drawn from ``crowd``."""
        if self.room:
            samples = somewhere_else(samples, rng)
        noise: Floats | None
        if not isinstance(self.noise, str):
            noise = self.noise
        elif self.noise == "coloured":
            noise = coloured_noise(1 << 15, tilt=rng.uniform(0.3, 2), rng=rng)
        elif self.noise == "sounds":
            noise = random_sound(1 << 14, rng) + 0.02 * coloured_noise(1 << 14, tilt=1, rng=rng)
        else:
            noise = crowd if self.noise == "babble" else None
        return add_noise(samples, self.snr_db, rng=rng, noise=noise)


def by_speaker(phrases: Iterable[Phrase]) -> dict[str, list[Phrase]]:
    """Group phrases by speaker, in order of first appearance."""
    grouped: dict[str, list[Phrase]] = {}
    for phrase in phrases:
        grouped.setdefault(phrase.speaker, []).append(phrase)
    return grouped


def crowd_of(phrases: Sequence[Phrase]) -> Floats:
    """Return a minute of babble, made of ``phrases`` played backwards so that no word in it is real."""
    rng = rng_for("crowd")
    return np.concatenate([babble([phrase.samples[::-1] for phrase in phrases], 2 * RATE, rng=rng) for _ in range(30)])
