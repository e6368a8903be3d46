"""What the public functions share: taking audio as a file or as samples, working through many files, and saving."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from washa.core import Floats, InputError
from washa.data import stored
from washa.data.audio import LIMIT_S, read_blocks
from washa.progress import progress
from washa.signal.frames import RATE

T = TypeVar("T")
File = str | os.PathLike[str]
Audio = File | Floats  #: a file of any common format, or 16 kHz mono samples

METHODS = ("robust", "paper")
_WORTH_WORKERS = 30_000_000  # bytes of input; below this, starting worker processes costs more than they save


def blocks_of(audio: Audio, *, limit_s: float = LIMIT_S) -> Iterable[Floats]:
    """Return 16 kHz mono samples, in blocks."""
    if not isinstance(audio, np.ndarray):
        return read_blocks(Path(audio), limit_s=limit_s)
    if audio.ndim != 1 or not 0 < len(audio) <= limit_s * RATE or not np.isfinite(audio).all():
        raise InputError(f"samples must be one channel of finite numbers at 16 kHz, lasting up to {limit_s:g} s")
    return [audio.astype(np.float32, copy=False)]


def check_stems(files: Sequence[Path], key: Callable[[Path], str] = lambda file: file.stem) -> None:
    """Refuse inputs whose outputs would have one name, also on a disk that ignores case."""
    seen: dict[str, Path] = {}
    for file in files:
        if (name := key(file).casefold()) in seen:
            raise InputError(f"{file} and {seen[name]} would write to the same output; rename one")
        seen[name] = file


def each(function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], files: Iterable[Path]) -> list[T | InputError]:
    """Run a function on every task. A task with bad input gives its error, and the others are still done."""
    size = sum(file.stat().st_size for file in files if file.is_file())
    calls = [(Path.cwd(), function, task) for task in tasks]
    if os.environ.get("WASHA_SCHEDULER") or (len(tasks) > 1 and size > _WORTH_WORKERS):
        from washa.compute import parallel_map

        return parallel_map(_attempt, calls, what="files")
    return [_attempt(*call) for call in progress(calls, what="files")]


def _attempt(start: Path, function: Callable[..., T], task: tuple[Any, ...]) -> T | InputError:
    os.chdir(start)  # a cluster's worker starts elsewhere, and paths may be relative
    try:
        return function(*task)
    except InputError as error:
        return error


def save(model: object, path: File, *, force: bool = False) -> None:
    """Store voices or an anchor bank as ``.npz``. An existing file is replaced only with ``force``."""
    check_new(Path(path), force=force)
    stored.save(model, Path(path))


def check_new(path: Path, *, force: bool) -> None:
    """Refuse to replace a model that a user has stored."""
    if path.exists() and not force:
        raise InputError(f"{path}: exists already; give --force (in Python, force=True) to replace it")
