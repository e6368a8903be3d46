import http.server
import importlib
import os
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

import washa as api
from washa import cli
from washa.data import manifest
from washa.experiments.examples import write_examples

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


def pytest_configure():
    """Let librosa compile before the workers start: two that compile at once spoil its numba cache."""
    for module in ("librosa.core.pitch", "librosa.effects", "librosa.feature.utils"):
        importlib.import_module(module)


@contextmanager
def serving(handler):
    """Run a web server on loopback, and yield its address."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test sees the user's cache, and one process is enough for each."""
    os.environ.update(WASHA_CACHE=str(tmp_path_factory.mktemp("cache")), WASHA_JOBS="1", OPENBLAS_NUM_THREADS="1")
    if data := os.environ.get("WASHA_DATA"):
        os.environ["WASHA_DATA"] = os.pathsep.join(str(Path(part).resolve()) for part in data.split(os.pathsep))


@pytest.fixture(scope="session")
def real_speech():
    """Return a corpus's folder. With WASHA_DATA set, a missing one fails the test instead of skipping it."""
    if not os.environ.get("WASHA_DATA"):
        pytest.skip("set WASHA_DATA to run the checks on real speech")

    def folder(name):
        found = manifest.find(name)
        assert found, f"{name} is not on WASHA_DATA"
        return found

    return folder


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    return write_examples(tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="session")
def voices_files(examples):
    paths = {method: examples.enrolment.with_name(f"{method}.npz") for method in ("robust", "paper")}
    for method, path in paths.items():
        api.save(api.enroll(examples.enrolment, background=examples.background, method=method), path)
    return paths


@pytest.fixture
def washa(capsys, monkeypatch):
    """Run a command in this process; return its exit status, its output and its messages."""

    def run(*arguments):
        monkeypatch.setenv("WASHA_JOBS", "1")  # so that what the command exports is undone
        capsys.readouterr()
        try:
            cli.main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def refused(washa):
    """Run a command that must refuse its input in one line, and return that line."""

    def run(*arguments):
        status, _, message = washa(*arguments)
        assert (status, message.count("\n")) == (2, 1), message
        return message

    return run
