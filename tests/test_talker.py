import numpy as np
import pytest

from washa.beyond import hearing
from washa.beyond.talker import Talker
from washa.models import packaged


@pytest.fixture
def bands():
    return np.random.default_rng(0).normal(0, 2, (203, hearing.BANDS)).astype(np.float16)


def test_the_grids_are_plain_filters(bands):
    talker, frames = packaged(Talker, "talker"), bands[: 11 * hearing.STRIDE].astype(np.float32)
    steps = frames.reshape(11, hearing.STRIDE, hearing.BANDS)

    def filtered(network, inputs):
        return np.maximum(0, network.weights[0] @ np.concatenate(inputs) + network.biases[0][:, 0])

    def fine(column):
        places = (divmod(column + tap, 32) for tap in (-1, 0, 1))
        return filtered(talker.fine, [steps[step, :, 2 * place : 2 * place + 2].ravel() for step, place in places])

    def coarse(column):
        pairs = ([fine(2 * (column + tap) + half) for half in (0, 1)] for tap in talker.coarse.taps[0])
        return filtered(talker.coarse, [np.column_stack(pair).ravel() for pair in pairs])

    grid = [np.column_stack([coarse(16 * step + place) for place in range(16)]).ravel() for step in range(2, 9)]
    assert talker.forward(hearing.stack(frames)) == pytest.approx(talker.body.forward(np.transpose(grid)), abs=1e-2)


@pytest.mark.parametrize("block", [1, 7])
def test_blocks_do_not_show(bands, block):
    whole, parts = (np.hstack(list(hearing.listen(packaged(Talker, "talker"), bands, size))) for size in (1024, block))
    assert whole.shape == (129, 51)
    assert parts == pytest.approx(whole, abs=1e-2)
