"""The only cache and the only parallel map."""

import contextlib
import contextvars
import functools
import hashlib
import inspect
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from multiprocessing.pool import ThreadPool
from typing import Any, ParamSpec, TypeVar
from unittest import mock

import joblib
from filelock import FileLock
from threadpoolctl import threadpool_limits

from washa.core import InputError
from washa.data.files import BUNDLE, PACKAGE, cache_folder, make_folder, write_bytes
from washa.progress import progress

P = ParamSpec("P")
T = TypeVar("T")

_inside_task = contextvars.ContextVar("inside_task", default=False)
_LIBRARIES = ("av", "hmmlearn", "librosa", "numba", "numpy", "scikit-learn", "scipy", "soxr")


def library_versions() -> dict[str, str]:
    """Return the versions of the libraries that results depend on."""
    return {name: version(name) for name in _LIBRARIES}


@functools.cache
def package_digest() -> str:
    """Return a digest of washa's code, models and manifest, and of the versions of its libraries."""
    files = [*sorted([*PACKAGE.rglob("*.py"), *PACKAGE.glob("models/*.npz")]), BUNDLE / "data_manifest.yaml"]
    digest = hashlib.sha256(str(library_versions()).encode())
    for file in files:
        digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()[:16]


def one_process(name: str) -> FileLock:
    """Return a lock that lets one of the user's processes at a time do the work of this name."""
    make_folder(cache_folder() / "locks")
    return FileLock(cache_folder() / "locks" / name)


def cached(step: Callable[P, T]) -> Callable[P, T]:
    """Keep a step's results on disk, keyed by the step, its arguments and the package.

    Arguments are frozen dataclasses and plain values, known by their ``repr``. One that stands for files, such as a
    corpus, shows a digest of their contents there.
    """
    signature = inspect.signature(step)

    @functools.wraps(step)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> T:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        key = hashlib.sha256(f"{step.__module__} {call.arguments!r}".encode()).hexdigest()[:32]
        path = cache_folder() / "results" / package_digest() / f"{step.__name__}-{key}.pickle"
        with one_process(key):  # wait for another process that is making the same result
            with contextlib.suppress(FileNotFoundError, EOFError, pickle.UnpicklingError):
                return pickle.loads(path.read_bytes())
            result = _task(functools.partial(step, *args, **kwargs), ())
            write_bytes(path, pickle.dumps(result))
            return result

    return lookup


def default_jobs() -> int:
    """Return the number of worker processes: ``WASHA_JOBS``, or one a core up to 8."""
    jobs = os.environ.get("WASHA_JOBS") or str(min(joblib.cpu_count(), 8))
    if not jobs.isdecimal() or int(jobs) < 1:
        raise InputError(f"WASHA_JOBS must be a positive whole number, not {jobs!r}")
    return int(jobs)


def parallel_map(
    function: Callable[..., T], tasks: Iterable[tuple[Any, ...]], *, what: str, jobs: int | None = None
) -> list[T]:
    """Return ``[function(*task) for task in tasks]``, from worker processes unless this is itself inside a task."""
    tasks = list(tasks)
    jobs = jobs or default_jobs()
    if _inside_task.get():
        return [function(*task) for task in tasks]
    if address := os.environ.get("WASHA_SCHEDULER"):
        results = _on_cluster(address, function, tasks)
    elif jobs == 1 or len(tasks) < 2:
        results = (_task(function, task) for task in tasks)
    else:
        pool = joblib.Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
        results = pool(joblib.delayed(_task)(function, task) for task in tasks)
    return list(progress(results, what=what, total=len(tasks)))


def two_at_a_time(function: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
    """Yield results as they come, for calls that each wait on a process which has workers of its own.

    Such a process leaves its workers idle for much of the time, and then the other one has the cores.
    """
    if (jobs := default_jobs()) == 1 or len(items) < 2:
        yield from map(function, items)
    else:
        with mock.patch.dict(os.environ, WASHA_JOBS=str(max(2, jobs // 2))), ThreadPool(2) as pool:
            yield from pool.imap_unordered(function, items)


def _on_cluster(address: str, function: Callable[..., T], tasks: list[tuple[Any, ...]]) -> Iterator[T]:
    """Run tasks on a Dask cluster. Each carries its own arguments, so one that dies with its worker is simply rerun."""
    try:
        from distributed import Client

        client = Client(address, timeout=10, set_as_default=False)
    except ImportError as error:
        raise InputError("a scheduler needs Dask: install washa with its `dask` extra") from error
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}") from error
    with client:
        calls = [functools.partial(_remote_task, package_digest(), function, task) for task in tasks]
        yield from (future.result() for future in [client.submit(call, pure=False) for call in calls])


def _remote_task(digest: str, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    if digest != package_digest():
        raise InputError("a worker has another version of washa or of its libraries")
    return _task(function, arguments)


def _task(function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    """Run on one BLAS thread, because matrix products differ in their last bits with the number of threads."""
    if _inside_task.get():
        return function(*arguments)
    token = _inside_task.set(True)
    try:
        with threadpool_limits(1):
            return function(*arguments)
    finally:
        _inside_task.reset(token)


def stop_workers() -> None:
    """End the worker processes. A kernel that exits before they do prints a traceback."""
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown(wait=True)
