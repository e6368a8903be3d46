"""The packaged models. ``CREDITS.md`` names the data that each was trained on."""

import functools
from pathlib import Path
from typing import TypeVar

from washa.data import stored

FOLDER = Path(__file__).parent
T = TypeVar("T")

_load = functools.cache(stored.load)


def packaged(kind: type[T], name: str) -> T:
    """Return a packaged model."""
    return _load(kind, FOLDER / f"{name}.npz")  # type: ignore[arg-type]
