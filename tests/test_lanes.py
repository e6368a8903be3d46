import os
import subprocess
import sys

import numpy as np
from numba import njit

from washa import lanes
from washa.lanes import LANES


@njit
def exp_and_log(x):
    powers, logs = np.empty_like(x), np.empty_like(x)
    for at in range(0, len(x), LANES):
        lanes.store(powers, at, lanes.exp(lanes.load(x, at)))
        lanes.store(logs, at, lanes.log(lanes.load(powers, at)))
    return powers, logs


def test_exp_and_log_are_as_exact_as_they_say():
    x = np.linspace(-80, 80, 1000 * LANES, dtype=np.float32)
    powers, logs = exp_and_log(x)
    np.testing.assert_allclose(powers, np.exp(x.astype(float)), rtol=1.1e-4)
    np.testing.assert_allclose(logs, np.log(powers.astype(float)), atol=1e-5)


def test_a_processor_with_narrow_registers_gives_the_same_scores(tmp_path):
    program = """
import sys, numpy as np
from washa import lanes, mixtures
frames = np.random.default_rng(0).normal(size=(101, 5))
bank = mixtures.GMM(np.full((5, 3), 1 / 3), frames[:15].reshape(5, 3, 5), np.ones((5, 3, 5)))
np.savez(sys.argv[1], lanes=lanes.LANES, scores=bank.score(frames))
"""
    for name, setting in {"own": {}, "narrow": {"NUMBA_CPU_NAME": "generic"}}.items():
        subprocess.run([sys.executable, "-c", program, tmp_path / name], env=os.environ | setting, check=True)
    own, narrow = np.load(tmp_path / "own.npz"), np.load(tmp_path / "narrow.npz")
    assert narrow["lanes"] == 24
    np.testing.assert_allclose(narrow["scores"], own["scores"], atol=1e-4)
