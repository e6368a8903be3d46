"""Noisy copies of a phrase: the conditions that enrolment trains for, and sets its threshold against."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from washa.core import Floats
from washa.signal.noise import add_noise, coloured_noise, convolve, microphone_response, room_response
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
    noise: str | Floats = "white"  #: "white", "coloured" (a random colour), "sounds" (synthesized), or samples
    room: bool = False

    def apply(self, samples: Floats, rng: Generator) -> Floats:
        """Return a copy of ``samples`` in this condition, frame for frame."""
        if self.room:
            room = room_response(rng.uniform(0.2, 0.7), rng=rng, direct_db=rng.uniform(-2, 8))
            samples = convolve(convolve(samples, room), microphone_response(rng=rng))
        if not isinstance(self.noise, str):
            noise = self.noise
        elif self.noise == "coloured":
            noise = coloured_noise(1 << 15, tilt=rng.uniform(0.3, 2), rng=rng)
        elif self.noise == "sounds":
            noise = random_sound(1 << 14, rng) + 0.02 * coloured_noise(1 << 14, tilt=1, rng=rng)
        else:
            noise = None
        return add_noise(samples, self.snr_db, rng=rng, noise=noise)


def by_speaker(phrases: Iterable[Phrase]) -> dict[str, list[Phrase]]:
    """Group phrases by speaker, in order of first appearance."""
    grouped: dict[str, list[Phrase]] = {}
    for phrase in phrases:
        grouped.setdefault(phrase.speaker, []).append(phrase)
    return grouped
