"""Speech and silence by energy alone: the labels that better detectors start from."""

import numpy as np

from washa.core import Bools, Floats
from washa.signal.frames import POWER_FLOOR, frame_power, percentiles

RANGE_DB = 30  # weak consonants lie about this far below the vowels


def is_loud(power: Floats) -> Bools:
    """Mark the frames that stand out: within 30 dB of the loud ones, and a third of the way up from the floor."""
    level = 10 * np.log10(power + POWER_FLOOR)
    audible = power > POWER_FLOOR
    if not audible.any():
        return audible
    floor, top = percentiles(level[audible], [5, 98])
    return audible & (level >= max(top - RANGE_DB, floor + (top - floor) / 3))


def speech_power(samples: Floats) -> float:
    """Return the mean power of the loud frames, so that an SNR does not depend on the length of the pauses."""
    power = frame_power(samples)
    loud = is_loud(power)
    return float(power[loud].mean()) if loud.any() else 0.0
