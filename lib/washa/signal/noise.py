"""Added noise, rooms and microphones."""

from collections.abc import Sequence

import numpy as np
import scipy.fft
import soxr
from numpy.random import Generator

from washa.core import Floats
from washa.signal.frames import POWER_FLOOR, RATE, power_spectrum
from washa.signal.speech import speech_power


def add_noise(samples: Floats, snr_db: float, *, rng: Generator, noise: Floats | None = None) -> Floats:
    """Add white noise, or a random stretch of ``noise`` (looped), ``snr_db`` below the power of the speech."""
    stretch = rng.standard_normal(len(samples), np.float32) if noise is None else _stretch(noise, len(samples), rng)
    gain = (speech_power(samples) / (float(stretch.var()) + POWER_FLOOR)) ** 0.5 * 10 ** (-snr_db / 20)
    return (samples + gain * stretch).astype(np.float32)


def coloured_noise(length: int, *, tilt: float, rng: Generator) -> Floats:
    """Return noise whose power falls as frequency to the ``tilt`` above 50 Hz: 0 is white, 1 pink, 2 brown."""
    shape = np.exp(np.log(np.fft.rfftfreq(length, 1 / RATE).clip(50), dtype=np.float32) * np.float32(-tilt / 2))
    noise = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(length).astype(np.float32)) * shape, length)
    return noise / noise.std()


def room_response(rt60_s: float, *, rng: Generator, direct_db: float = 0.0) -> Floats:
    """Return a synthetic room: the direct sound, then a tail ``direct_db`` weaker that falls 60 dB in ``rt60_s``."""
    time_s = np.arange(round(rt60_s * RATE)) / RATE
    response = rng.standard_normal(len(time_s)) * 10 ** (-3 * time_s / rt60_s) * (time_s > 0.003)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def convolve(samples: Floats, response: Floats) -> Floats:
    """Play ``samples`` through a room or a channel, keeping their length."""
    from scipy.signal import oaconvolve  # slow to import, and `washa verify` never needs it

    return oaconvolve(samples, response)[: len(samples)].astype(np.float32)


def change_speed(samples: Floats, speed: float) -> Floats:
    """Play ``samples`` faster or slower, which moves pitch and formants alike."""
    return soxr.resample(samples, RATE * speed, RATE)


def babble(voices: Sequence[Floats], length: int, *, rng: Generator, talkers: int = 6) -> Floats:
    """Return several of ``voices`` talking at once, equally loud."""
    chosen = [voices[i] for i in rng.choice(len(voices), talkers, replace=len(voices) < talkers)]
    return np.sum([_stretch(voice, length, rng) / (voice.std() + 1e-9) for voice in chosen], axis=0)


def microphone_response(*, rng: Generator) -> Floats:
    """Return a random microphone: a smooth curve through gains that differ by about 5 dB."""
    octaves = np.log2(np.maximum(np.fft.rfftfreq(256, 1 / RATE), 62.5) / 62.5)
    gain_db = np.interp(octaves, np.arange(8), rng.normal(0, 5, 8))
    return _response(10 ** (gain_db / 20))


def somewhere_else(samples: Floats, rng: Generator) -> Floats:
    """Play ``samples`` in a random room, into a random microphone."""
    room = room_response(rng.uniform(0.2, 0.7), rng=rng, direct_db=rng.uniform(-2, 8))
    return convolve(convolve(samples, room), microphone_response(rng=rng))


def equaliser_response(samples: Floats) -> Floats:
    """Return the filter that gives ``samples`` a standard long-term spectrum: flat to 500 Hz, then falling."""
    power = power_spectrum(samples, width=256, n_fft=256).mean(axis=0)
    standard = 1 / (1 + (np.fft.rfftfreq(256, 1 / RATE) / 500) ** 2)
    return _response(np.sqrt(standard / (power / (power.max() + 1e-30) + 1e-5)))


def _response(gains: Floats) -> Floats:
    """Return a short filter with the given gains at 129 evenly spaced frequencies."""
    return (np.roll(scipy.fft.irfft(gains), 64)[:129] * np.hanning(129)).astype(np.float32)


def telephone_response() -> Floats:
    """Return a band-pass from 300 to 3400 Hz."""
    taps = np.arange(-64, 65)
    band = sum(sign * 2 * hz / RATE * np.sinc(2 * hz / RATE * taps) for sign, hz in ((1, 3400), (-1, 300)))
    return (band * np.blackman(129)).astype(np.float32)


def _stretch(samples: Floats, length: int, rng: Generator) -> Floats:
    """Return ``length`` samples from a random start, going round to the beginning as often as needed."""
    start = rng.integers(len(samples))
    if start + length <= len(samples):
        return samples[start : start + length]
    return np.resize(np.roll(samples, -start), length)
