import functools

import numpy as np
import pytest

from washa.beyond import hearing
from washa.beyond.talker import Talker
from washa.models import packaged


@pytest.fixture
def bands():
    return np.random.default_rng(0).normal(0, 2, (203, hearing.BANDS)).astype(np.float16)


def test_the_grids_are_plain_filters(bands):
    talker, frames = packaged(Talker, "talker"), bands[: 15 * hearing.STRIDE].astype(np.float32)
    steps = frames.reshape(15, hearing.STRIDE, hearing.BANDS)

    def filtered(network, inputs, layer=0):
        return network.weights[layer] @ np.concatenate(inputs) + network.biases[layer][:, 0]

    def fine(column):
        places = (divmod(column + tap, 32) for tap in (-1, 0, 1))
        return filtered(talker.fine, [steps[step, :, 2 * at : 2 * at + 2].ravel() for step, at in places]).clip(0)

    @functools.cache
    def coarse(column, layer=2):
        columns = [column + tap for tap in talker.coarse.taps[layer]]
        if layer == 0:
            pairs = [np.column_stack([fine(2 * at), fine(2 * at + 1)]).ravel() for at in columns]
            return filtered(talker.coarse, pairs).clip(0)
        before = coarse(column, layer - 1)
        change = filtered(talker.coarse, [coarse(at, layer - 1) for at in columns], layer)
        return before + change.clip(0) if layer == 1 else (before + change).clip(0)

    grid = [np.column_stack([coarse(16 * step + place) for place in range(16)]).ravel() for step in range(4, 11)]
    assert talker.forward(hearing.stack(frames)) == pytest.approx(talker.body.forward(np.transpose(grid)), abs=1e-2)


@pytest.mark.parametrize("block", [1, 7])
def test_blocks_do_not_show(bands, block):
    whole, parts = (np.hstack(list(hearing.listen(packaged(Talker, "talker"), bands, size))) for size in (1024, block))
    assert whole.shape == (129, 51)
    assert parts == pytest.approx(whole, abs=1e-2)
