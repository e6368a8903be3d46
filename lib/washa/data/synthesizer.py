"""A small source-filter synthesizer of Japanese digits, for the demo. Its F0 and word boundaries are known exactly.

Its speech shows how the methods work and supports no claim about them.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

from washa.core import Floats, Ints, rng_for
from washa.signal.frames import HOP, RATE
from washa.verification.lexicon import JAPANESE


class Phone(NamedTuple):
    frames: int
    formants: tuple[int, int, int] | None  #: None takes those of the vowel that follows
    voice: float
    breath: float = 0.0  #: noise through the vocal tract
    hiss: float = 0.0  #: noise from a constriction
    hiss_hz: int = 4000


_CLOSURE = Phone(4, None, 0.0)
_PHONES = {
    "a": [Phone(11, (750, 1200, 2600), 1.0)],
    "i": [Phone(10, (290, 2200, 3000), 0.7)],
    "u": [Phone(10, (330, 1250, 2300), 0.7)],
    "e": [Phone(11, (480, 1900, 2550), 0.9)],
    "o": [Phone(11, (480, 820, 2550), 0.9)],
    "N": [Phone(13, (260, 1100, 2400), 0.35)],
    "n": [Phone(7, (250, 1550, 2600), 0.35)],
    "r": [Phone(3, (320, 1500, 2400), 0.15)],
    "y": [Phone(7, (270, 2150, 2950), 0.55)],
    "h": [Phone(7, None, 0.0, breath=0.25)],
    "s": [Phone(10, (350, 1500, 2600), 0.0, hiss=0.15, hiss_hz=5800)],
    "z": [Phone(7, (280, 1600, 2600), 0.2, hiss=0.08, hiss_hz=5500)],
    "ch": [_CLOSURE, Phone(7, None, 0.0, hiss=0.18, hiss_hz=3700)],
    "g": [Phone(5, (220, 1100, 2200), 0.12), Phone(2, (300, 1100, 2200), 0.4, hiss=0.15, hiss_hz=1200)],
    "k": [_CLOSURE, Phone(4, None, 0.0, breath=0.15, hiss=0.15, hiss_hz=1700)],
    "ky": [_CLOSURE, Phone(6, (280, 2200, 2900), 0.0, 0.1, 0.15, 3000), Phone(5, (270, 2150, 2950), 0.55)],
}


@dataclass(frozen=True)
class Voice:
    """A synthetic speaker."""

    f0_hz: float = 120.0
    formants: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0, 1.0)  #: each formant's scale: the shape of the vocal tract
    tilt: float = 0.93  #: the glottal low-pass; nearer 1 is duller
    accent: float = 0.12  #: the rise or fall over a syllable, in log F0
    tempo: float = 1.0
    habit: int = 0  #: picks this speaker's own way of making each sound

    @staticmethod
    def draw(rng: Generator, *, high: bool = False) -> "Voice":
        """Draw a low or a high voice."""
        tract = rng.normal(1.13 if high else 1.0, 0.02)
        return Voice(
            (210 if high else 118) * rng.lognormal(0, 0.12),
            tuple(tract * rng.lognormal(0, 0.03, 5)),
            rng.uniform(0.9, 0.96),
            rng.uniform(0.08, 0.16),
            rng.lognormal(0, 0.08),
            int(rng.integers(1 << 30)),
        )

    def varied(self, rng: Generator) -> "Voice":
        """Return the same speaker on another day."""
        formants = tuple(np.array(self.formants) * rng.lognormal(0, 0.01, 5))
        tilt, tempo = self.tilt + rng.normal(0, 0.008), self.tempo * rng.lognormal(0, 0.04)
        return Voice(self.f0_hz * rng.lognormal(0, 0.04), formants, tilt, self.accent, tempo, self.habit)


class Speech(NamedTuple):
    """Samples, and what is known about them."""

    samples: Floats
    word_spans: Ints | None = None  #: each word's first and one-past-last frame
    f0_hz: Floats | None = None  #: 0 where unvoiced


def speak(voice: Voice, digits: str, *, rng: Generator, accents: str | None = None) -> Speech:
    """Say ``digits``. ``accents`` has U or D for each syllable; by default the digits rise and fall in turn."""
    accents = accents or ("UUDD" * len(digits))[: 2 * len(digits)]
    usual = float(np.log(voice.f0_hz))
    pitch = usual + rng.normal(0, 0.03) - voice.accent
    # One row a frame: three formants, voice, breath, hiss, its frequency, and log F0.
    rows: list[list[float]] = []

    def pause(frames: int) -> None:
        rows.extend([[500, 1500, 2500, 0, 0, 0, 4000, pitch]] * frames)

    spans = []
    for place, digit in enumerate(digits):
        pause(20 if place == 0 else int(rng.choice([0, 0, 3, 8])))
        start = len(rows)
        for syllable, accent in zip(JAPANESE[digit], accents[2 * place : 2 * place + 2], strict=True):
            phones = [phone for name in syllable.split() for phone in _PHONES[name]]
            lengths = [max(2, round(phone.frames * voice.tempo * rng.lognormal(0.15, 0.1))) for phone in phones]
            step = voice.accent * rng.lognormal(0, 0.2) / sum(lengths) * (1 if accent == "U" else -1)
            for phone, length in zip(phones, lengths, strict=True):
                target = phone.formants or phones[-1].formants or ()
                formants = _habit(voice.habit, target) * rng.lognormal(0, 0.02, 3) * target
                steady = [*formants.tolist(), *phone[2:]]
                for jitter in rng.normal(0, 0.003, length).tolist():
                    pitch += step + 0.01 * (usual - pitch) + jitter
                    rows.append([*steady, pitch])
        spans.append((start, len(rows)))
    pause(20)

    tracks = np.array(rows)
    formants = np.column_stack([_glide(tracks[:, :3], 7), np.tile([3500, 4500], (len(rows), 1))]) * voice.formants
    formants *= np.exp(_glide(rng.normal(0, 0.05, formants.shape), 7))  # no tongue holds still
    levels, f0_hz = _glide(tracks[:, 3:6], 3), np.exp(_glide(tracks[:, 7:], 5)[:, 0])
    noise = rng.standard_normal((2, len(rows) * HOP))
    samples = _render(_pulses(f0_hz), formants, levels, tracks[:, 6], voice.tilt, noise)
    samples *= 0.5 / np.abs(samples).max()
    return Speech(samples.astype(np.float32), np.array(spans), np.where(tracks[:, 3] > 0, f0_hz, 0))


@functools.lru_cache(maxsize=10_000)
def _habit(habit: int, formants: tuple[float, ...]) -> Floats:
    """Return the factors by which one speaker always misses a sound's formants."""
    return rng_for(habit, formants).lognormal(0, 0.1, 3)


def _glide(tracks: Floats, frames: int) -> Floats:
    """Smooth each column, as articulators cannot jump."""
    window = np.hanning(frames + 2)[1:-1]
    padded = np.pad(tracks, ((frames // 2, frames // 2), (0, 0)), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, frames, axis=0) @ (window / window.sum())


def _pulses(f0_hz: Floats) -> Floats:
    """Return all harmonics below 7.5 kHz at equal strength, in closed form: a pulse train without aliasing."""
    f0_hz = np.linspace(f0_hz, np.append(f0_hz[1:], f0_hz[-1]), HOP, endpoint=False, axis=1).ravel()
    periods, harmonics = np.cumsum(f0_hz) / RATE, np.floor(7500 / f0_hz, dtype=np.float32)
    angle = (np.pi * (periods - np.rint(periods)) + 1e-12).astype(np.float32)  # small, so that float32 will do
    return (np.sin((2 * harmonics + 1) * angle) / np.sin(angle) - 1) / (2 * harmonics)


@njit(cache=True, fastmath=True)
def _render(pulses: Floats, formants: Floats, levels: Floats, hiss_hz: Floats, tilt: float, noise: Floats) -> Floats:
    """Send glottal pulses through five resonators in cascade, and add hiss from a sixth."""
    samples, memory = np.zeros(noise.shape[1]), np.zeros((6, 2))
    radius = np.exp(-np.pi * np.array([80.0, 100.0, 150.0, 250.0, 300.0, 1200.0]) / RATE)
    feedback, glottis = np.zeros(6), 0.0
    for n in range(len(samples)):
        t, part = min(n // HOP, len(levels) - 2), n % HOP / HOP
        if n % 16 == 0:
            for k in range(6):
                hz = formants[t, k] + part * (formants[t + 1, k] - formants[t, k]) if k < 5 else hiss_hz[t]
                feedback[k] = 2 * radius[k] * np.cos(2 * np.pi * hz / RATE)
        glottis = tilt * glottis + pulses[n]
        voice = levels[t, 0] + part * (levels[t + 1, 0] - levels[t, 0])
        value = voice * glottis + (0.15 * levels[t, 1] + 0.004 * voice) * noise[0, n]
        for k in range(6):
            given = value * (1 - feedback[k] + radius[k] ** 2) if k < 5 else levels[t, 2] * noise[1, n] * 0.3
            out = given + feedback[k] * memory[k, 0] - radius[k] ** 2 * memory[k, 1]
            memory[k, 1], memory[k, 0] = memory[k, 0], out
            value = out if k < 5 else value + out
        samples[n] = value
    return samples
