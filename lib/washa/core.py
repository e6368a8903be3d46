"""What every layer shares: names for arrays, the error for bad input, and seeded randomness."""

import difflib
import hashlib
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message is one line: the file, the place, the cause."""


def unknown(what: str, name: str, known: Collection[str]) -> InputError:
    """Return the error for a name that is not among the ``known`` ones, with the likeliest of those."""
    close = difflib.get_close_matches(name, list(known), n=1)
    listed = ", ".join(list(known)[:20]) + ", ..." * (len(known) > 20)
    return InputError(
        f"there is no {what} {name!r}; " + (f"did you mean {close[0]!r}?" if close else f"choose from {listed}")
    )


def choose(what: str, name: str, options: Mapping[str, T]) -> T:
    """Return the option that a user named."""
    if name not in options:
        raise unknown(what, name, options)
    return options[name]


def rng_for(*identity: object) -> np.random.Generator:
    """Return a generator that depends on a task's identity alone, not on which worker runs it or when."""
    text = "/".join(str(float(part) if isinstance(part, int) else part) for part in identity)  # 10 dB is 10.0 dB
    return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()[:16]))
