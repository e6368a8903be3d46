"""Training speech and noise as mel energies, which can be mixed and filtered far faster than samples.

Nothing here comes from `arabic-digits`, `an4`, `ami-excerpts`, test-clean, or any evaluation part.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from washa.beyond import hearing
from washa.compute import parallel_map
from washa.core import Bools, Floats, rng_for
from washa.data import manifest
from washa.data.noises import recorded_clips
from washa.data.readers import Readers, open_anchors, open_readers
from washa.signal.frames import HOP, RATE, blockwise, frame_power, percentiles, widen
from washa.signal.noise import change_speed, coloured_noise, convolve, room_response
from washa.signal.sounds import random_sound
from washa.signal.speech import is_loud

SPEEDS = (0.88, 1.0, 1.13)  # a voice played slower or faster passes for another person's


class Take(NamedTuple):
    """One voice in a few rooms."""

    bands: Floats  #: log energies against the mean of the speech, shape (rooms, frames, bands)
    is_speech: Bools


def relative_bands(samples: Floats, over: Bools | slice = slice(None)) -> Floats:
    """Return log energies, scaled so that the samples' power ``over`` some frames is 1."""
    scaled = samples / np.float32(np.sqrt(frame_power(samples)[over].mean()) + 1e-9)
    return blockwise(hearing.log_bands, [scaled], context=2)


def _takes(readers: Readers, rooms: int) -> list[Take]:
    (speaker,) = readers.speakers
    rng, pieces = rng_for("takes", speaker), []
    for source in readers.sources[speaker]:  # long pauses are cut short, to spend the training on speech
        samples = source.render().samples
        pieces.append(samples[np.repeat(widen(is_loud(frame_power(samples)), 15), HOP)[: len(samples)]])
    takes = []
    for speed in SPEEDS:
        dry = change_speed(np.concatenate(pieces), speed)
        if not (loud := is_loud(frame_power(dry))).any():
            continue
        responses = [
            room_response(rng.uniform(0.15, 0.8), rng=rng, direct_db=rng.uniform(-4, 10)) for _ in range(rooms)
        ]
        versions = [dry, *(convolve(dry, response) for response in responses)]
        lasting = widen(~widen(~loud, 2), 2)  # a loud stretch under 50 ms is a click
        takes.append(Take(np.stack([relative_bands(v, loud) for v in versions]), ~widen(~widen(lasting, 12), 9)))
    return takes


def speech_takes(readers: Readers, *, rooms: int) -> list[Take]:
    """Return every speaker at every speed, dry and in random rooms."""
    tasks = [(readers.only([speaker]), rooms) for speaker in readers.speakers]
    return [take for takes in parallel_map(_takes, tasks, what=readers.name) for take in takes]


def strangers(name: str) -> Readers:
    """Return a fixed half of those speakers of a corpus who say enough for a panel. The merge rule learns from them."""
    readers = open_readers(name)
    return readers.only(s for s in readers.speakers if len(readers.sources[s]) >= 7 and zlib.crc32(s.encode()) % 2)


def all_but_strangers(name: str) -> Readers:
    readers, left_out = open_readers(name), strangers(name).speakers
    return readers.only(speaker for speaker in readers.speakers if speaker not in left_out)


def talkers(chosen: Callable[[str], Readers] = open_readers) -> list[Take]:
    """Return the training voices that speak in sentences."""
    others = [speech_takes(chosen(name), rooms=1) for name in ("speechocean762", "librispeech-more", "crema-d")]
    return speech_takes(open_anchors(), rooms=3) + [take for takes in others for take in takes]


def volunteers(chosen: Callable[[str], Readers] = open_readers) -> list[Take]:
    """Return the voices of many languages that say a sentence or a few, if that is two seconds or more."""
    return [take for take in speech_takes(chosen("common-voice"), rooms=1) if take.is_speech.sum() >= 200]


def word_sayers() -> list[Take]:
    """Return the many more training voices of which there are only some single words."""
    commands, held_out = open_readers("speech-commands"), manifest.split("speech-commands", "development")
    enough = [name for name, words in commands.sources.items() if len(words) >= 5 and name not in held_out]
    return speech_takes(commands.only(enough), rooms=1)


def steady_noises(count: int = 40) -> list[Floats]:
    """Return white noise, and noise of random colours."""
    rng = rng_for("steady")
    return [coloured_noise(8 * RATE, tilt=rng.uniform(-0.5, 2.5) * (n % 3 > 0), rng=rng) for n in range(count)]


def odd_sounds(count: int) -> list[Floats]:
    """Return synthesized sounds, and the training clips of ``esc10-events``."""
    synthesized = [random_sound(5 * RATE, rng_for("sound", number)) for number in range(count)]
    return [clip for clip in synthesized + [c for _, c in recorded_clips("esc10-events", "development")] if clip.any()]


def crop(frames: Floats, length: int, rng: Generator) -> Floats:
    """Return energies from a random stretch of log energies, looped if they are too short."""
    start = rng.integers(max(1, len(frames) - length))
    return np.exp(frames.take(np.arange(start, start + length), axis=0, mode="wrap"), dtype=np.float32)


def below(rng: Generator, low_db: float, high_db: float) -> np.float32:
    """Return a gain for energies that lowers them by a random number of decibels."""
    return np.float32(10 ** (-rng.uniform(low_db, high_db) / 10))


def random_channel(rng: Generator, spread_db: float) -> Floats:
    """Return a gain for each band: a smooth curve, and sometimes the edges of a telephone line."""
    spread_db, knots = spread_db * rng.random(), int(rng.integers(3, 12))
    gain = 10 ** (hearing.random_curve(knots, spread_db, rng) / 10)
    if rng.random() < 0.2:
        gain /= 1 + (rng.uniform(60, 350) / hearing.BAND_HZ) ** 8
    return gain.astype(np.float32)


def random_band_limit(rng: Generator) -> Floats:
    """Return a gain for each band that, one time in six, removes everything above 3.4 to 7 kHz."""
    edge = rng.choice([46, 48, 49, 56, 61]) if rng.random() < 1 / 6 else hearing.BANDS + 9
    return (10.0 ** -np.clip(1.5 * (np.arange(hearing.BANDS) - edge), 0, 9)).astype(np.float32)


@dataclass(frozen=True)
class Noises:
    """Families of noise; each family is drawn equally often."""

    families: list[list[Floats]]

    @staticmethod
    def of(*families: list[Floats]) -> "Noises":
        return Noises([[relative_bands(clip) for clip in family] for family in families])

    def draw(self, length: int, rng: Generator, family: int | None = None) -> Floats:
        clips = self.families[rng.integers(len(self.families)) if family is None else family]
        return crop(clips[rng.integers(len(clips))], length, rng) * random_channel(rng, 8)


def as_input(energies: Floats, rng: Generator, spread_db: float) -> Floats:
    """Return the networks' input, at a level that differs from the usual one as speakers in one recording do."""
    level = percentiles(energies[:: hearing.STRIDE].max(axis=1), [90])[0] * 10 ** (rng.normal(0, spread_db) / 10)
    return hearing.stack(hearing.compress(energies / np.float32(level + 1e-12)))
