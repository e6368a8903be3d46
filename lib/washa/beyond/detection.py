"""Speech detection that holds in noise and music (notebook 07)."""

import numpy as np

from washa.beyond import hearing
from washa.beyond.layers import Network, sigmoid
from washa.core import Bools, Floats
from washa.signal.frames import HOP, frame_power, runs, widen
from washa.signal.speech import is_loud

SURE, LIKELY = 0.9, 0.4  # a stretch is speech if it is likely throughout and sure for a while
SURE_STEPS = 3


def speech_chance(detector: Network, bands: Floats) -> Floats:
    """Return the chance of speech in each 40 ms step, from `hearing.log_bands`."""
    return sigmoid(np.hstack(list(hearing.listen(detector, bands)))[0])


def speech_steps(detector: Network, bands: Floats) -> Bools:
    """Mark the steps that hold speech."""
    chance = speech_chance(detector, bands)
    is_speech = np.zeros(len(chance), bool)
    for first, last in runs(chance > LIKELY):
        is_speech[first:last] = (chance[first:last] > SURE).sum() >= SURE_STEPS
    return is_speech


def speech_frames(detector: Network, bands: Floats) -> Bools:
    """Mark the frames that hold speech."""
    return np.repeat(speech_steps(detector, bands), hearing.STRIDE)[: len(bands)]


def speech_only(detector: Network, samples: Floats) -> Floats | None:
    """Return a phrase at a standard level with its long pauses cut short, or None if it holds no speech."""
    samples = samples - samples.mean()
    samples = samples / np.float32(np.abs(samples).max() + 1e-20)
    speech = speech_frames(detector, hearing.log_bands(samples))
    if not speech.any():
        return None
    # In noise the detector may miss a word, so loud sounds near speech stay too.
    kept = widen(speech | widen(speech, 100) & is_loud(frame_power(samples)), 20)
    return samples[np.repeat(kept, HOP)[: len(samples)]]
