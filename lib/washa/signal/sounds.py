"""Synthesized sounds that are not speech: tones, alarms, engines and tunes. A verifier must accept none of them."""

import numpy as np
from numpy.random import Generator

from washa.core import Floats
from washa.signal.frames import RATE
from washa.signal.noise import coloured_noise


def tone(f0_hz: Floats, strengths: Floats | tuple[float, ...] = (1.0,)) -> Floats:
    """Return harmonics of ``f0_hz``, which is given for every sample, at the given strengths."""
    phase = (2 * np.pi * (np.cumsum(f0_hz, dtype=float) / RATE % 1)).astype(np.float32)
    below = f0_hz.astype(np.float32) / (0.48 * RATE)
    waves = (np.float32(gain) * np.sin(k * phase) * (k * below < 1) for k, gain in enumerate(strengths, start=1))
    return sum(waves, np.zeros(len(phase), np.float32))


def timbre(rng: Generator) -> Floats:
    """Draw the strengths of some harmonics: from a sine to a buzz."""
    numbers = np.arange(1, rng.choice([1, 3, 8, 20, 40]) + 1)
    odd_only = np.where(numbers % 2, 1, rng.choice([0, 1, 1]))
    return odd_only * numbers ** -rng.uniform(0, 2) * rng.lognormal(0, rng.choice([0, 0.7]), len(numbers))


def wander(length: int, per_s: float, rng: Generator) -> Floats:
    """Return a random curve of unit spread that turns about ``per_s`` times a second."""
    knots = rng.standard_normal(int(length / RATE * per_s) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def _alarm(length: int, rng: Generator) -> Floats:
    """A steady, wobbling or sweeping tone or pair of tones, perhaps switched on and off."""
    time_s, rate = np.arange(length) / RATE, np.exp(rng.uniform(-1.5, 2))
    shapes = [0 * time_s, np.sin(2 * np.pi * rate * time_s), time_s * rate % 1, wander(length, 2 * rate, rng)]
    f0_hz = np.exp(rng.uniform(4, rng.choice([6, 8])) + rng.choice([0.02, 0.1, 0.5, 1]) * shapes[rng.integers(4)])
    sound = tone(f0_hz, timbre(rng)) + (rng.random() < 0.2) * tone(f0_hz * rng.uniform(1.2, 2))
    return sound * _gate(length, rng)


def _gate(length: int, rng: Generator) -> Floats:
    """A level that is steady, pulsed, swelling or in irregular bursts."""
    cycles, curve = np.arange(length) / RATE * np.exp(rng.uniform(-1, 2)), wander(length, rng.uniform(2, 10), rng)
    shapes = [np.ones(length), cycles % 1 < rng.uniform(0.2, 0.8), 1 + np.sin(2 * np.pi * cycles), curve > 0, 3**curve]
    return np.asarray(shapes[rng.integers(len(shapes))], float)


def _engine(length: int, rng: Generator) -> Floats:
    """A rough buzz whose speed drifts."""
    drift = rng.uniform(0, 0.3) * wander(length, rng.uniform(0.3, 2), rng) + 0.01 * wander(length, 200, rng)
    buzz = tone(np.exp(rng.uniform(3, 5.5) + drift), rng.lognormal(0, 0.7, 40) * np.arange(1, 41) ** -rng.random())
    return buzz / buzz.std() + rng.random() * coloured_noise(length, tilt=rng.uniform(0, 2), rng=rng)


def _bursts(length: int, rng: Generator) -> Floats:
    return coloured_noise(length, tilt=rng.uniform(-1, 3), rng=rng) * _gate(length, rng)


def tune(length: int, rng: Generator) -> Floats:
    """Return one to four instruments playing random notes."""
    mix, beat = np.zeros(length), int(rng.uniform(0.1, 0.4) * RATE)
    for _ in range(rng.integers(1, 5)):
        strengths, low = timbre(rng), rng.uniform(50, 400)
        decay, vibrato, attack_s = rng.choice([0, 2, 6, 15]), rng.choice([0, 0, 0.01, 0.025]), rng.choice([0.003, 0.05])
        start = 0
        while start < length:
            time_s = np.arange(min(beat * rng.choice([1, 1, 2, 4]), length - start)) / RATE
            f0_hz = low * 2 ** (rng.integers(13) / 12) * (1 + vibrato * np.sin(2 * np.pi * 5.5 * time_s))
            level = np.minimum(1, np.minimum(time_s, time_s[::-1]) / attack_s) * np.exp(-decay * time_s)
            mix[start : start + len(time_s)] += (rng.random() < 0.85) * level * tone(f0_hz, strengths)
            start += len(time_s)
    return mix


def random_sound(length: int, rng: Generator) -> Floats:
    """Return one of the sounds above, with its peak at 0.5."""
    sound = [_alarm, _alarm, _engine, _bursts, tune, tune][rng.integers(6)](length, rng)
    return (0.5 * sound / (np.abs(sound).max() + 1e-9)).astype(np.float32)
