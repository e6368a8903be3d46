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
