"""What every layer shares: names for arrays, the error for bad input, and seeded randomness."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message is one line: the file, the place, the cause."""


def rng_for(*identity: object) -> np.random.Generator:
    """Return a generator that depends on a task's identity alone, not on which worker runs it or when."""
    text = "/".join(str(float(part) if isinstance(part, int) else part) for part in identity)  # 10 dB is 10.0 dB
    return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()[:16]))
