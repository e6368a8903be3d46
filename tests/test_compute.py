import builtins
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster

from washa import compute
from washa.core import InputError, rng_for
from washa.data.digits import demo_corpus
from washa.data.files import cache_folder, replacing
from washa.data.manifest import file_digest
from washa.experiments.pitch import Pyin
from washa.experiments.rotations import ROTATIONS, Experiment
from washa.verification.settings import Training, Verifier

calls = []


@compute.cached
def step(value, scale=1):
    calls.append(value)
    return value * scale


def test_a_result_is_reused_until_its_arguments_or_the_code_change(monkeypatch):
    calls.clear()
    assert [step(2), step(2, scale=1), step(2, 3)] == [2, 2, 6]
    assert len(calls) == 2
    monkeypatch.setattr(compute, "package_digest", lambda: "other code")
    step(2)
    assert len(calls) == 3


def test_a_damaged_result_is_computed_again():
    step(5)
    for path in cache_folder().rglob("step-*"):
        path.write_bytes(path.read_bytes()[:3])
    assert step(5) == 5


def test_a_result_that_is_being_made_is_awaited():
    begun, made = threading.Event(), []

    @compute.cached
    def slow():
        made.append(begun.set())
        time.sleep(0.3)
        return len(made)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(slow)
        begun.wait()
        assert (slow(), first.result(), len(made)) == (1, 1, 1)


def test_a_digest_follows_a_files_contents(tmp_path):
    (path := tmp_path / "a").write_text("one")
    before = file_digest([path])
    path.write_text("two")
    assert file_digest([path]) != before


def test_a_write_that_fails_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "a").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_only_the_outermost_map_is_parallel():
    def inner():
        return {os.getpid(), *compute.parallel_map(os.getpid, [(), ()], what="", jobs=2)}

    found = compute.parallel_map(inner, [(), ()], what="", jobs=2)
    compute.stop_workers()
    assert [len(processes) for processes in found] == [1, 1]
    assert os.getpid() not in found[0]


def test_randomness_depends_on_identity_alone():
    assert rng_for("a", 10).random() == rng_for("a", 10.0).random() != rng_for("a", 11).random()


@pytest.fixture
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False},
        silence_logs=50,
    ) as made:
        yield made


def test_serial_parallel_and_cluster_runs_agree(monkeypatch, tmp_path, request):
    experiment = Experiment(
        demo_corpus(0, per_group=2, per_date=2), Verifier(training=Training(components=1, flat_passes=2))
    )
    found = []
    for number in range(3):
        monkeypatch.setenv("WASHA_CACHE", str(tmp_path / str(number)))
        monkeypatch.setenv("WASHA_JOBS", str(1 + number))
        if number == 2:
            monkeypatch.setenv("WASHA_SCHEDULER", request.getfixturevalue("cluster").scheduler_address)
        found.append(np.array(list(experiment.decode([30, 10], ROTATIONS[:2]).together.values())))
        compute.stop_workers()
    np.testing.assert_allclose(found[1:], [found[0]] * 2, atol=1e-4)


def test_a_cluster_survives_a_killed_worker(cluster, monkeypatch, tmp_path):
    def work(values, mark):
        if values[0] == 3 and not Path(mark).exists():
            Path(mark).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return values.sum()

    monkeypatch.setenv("WASHA_SCHEDULER", cluster.scheduler_address)
    tasks = [(np.full(50_000, n), str(tmp_path / "killed")) for n in range(6)]
    assert compute.parallel_map(work, tasks, what="") == [50_000 * n for n in range(6)]
    assert (tmp_path / "killed").exists()


def test_a_wrong_number_of_jobs_is_refused(monkeypatch):
    monkeypatch.setenv("WASHA_JOBS", "many")
    with pytest.raises(InputError):
        compute.default_jobs()


def test_librosa_is_imported_under_a_lock(monkeypatch):
    held, real_import = [], builtins.__import__

    def watched(name, *args, **kwargs):
        if name == "librosa" and not held:
            with pytest.raises(TimeoutError):
                compute.one_process("librosa").acquire(timeout=0)
            held.append(name)
        return real_import(name, *args, **kwargs)

    monkeypatch.setattr(builtins, "__import__", watched)
    Pyin().track(np.zeros(1600, np.float32))
    assert held
