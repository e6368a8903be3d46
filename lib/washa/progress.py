"""Progress bars: shown on a terminal once work has taken a second, and silent anywhere else."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None = None, *, what: str, total: int | None = None, unit: str = "it") -> Any:
    """Return a bar to iterate over, or to update by hand."""
    return tqdm(items, desc=what, total=total, unit=unit, delay=1, leave=False, disable=not sys.stderr.isatty())
