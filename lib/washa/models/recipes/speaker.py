"""The verifier's speaker network: it learns to tell some 7,000 voices apart through rooms, microphones and noise."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import cross_entropy, normalize, one_hot

from washa.beyond import hearing
from washa.beyond.layers import Network
from washa.core import rng_for
from washa.models.recipes import material
from washa.models.recipes.crops import Conditions, Crops, Intruder, centred, pair_loss, pooled
from washa.models.recipes.fitting import fit, new_network
from washa.models.recipes.material import Noises, Take

WIDTHS = (hearing.STRIDE * hearing.BANDS, 192, 192, 192, 192, 384, 129)
TAPS = ((0,), (-1, 0, 1), (-2, 0, 2), (0,), (0,), (0,))
SCALE, MARGIN = 24, 0.2
NOISY = Conditions(0.8, 8, 0, sound=Intruder(0.3, 3), talkers=Intruder(0.25, 7), crowds=(1, 5))


class Stage(NamedTuple):
    """One run of training."""

    steps: int
    rate: float
    batch: int
    crop: int  #: steps of 40 ms
    pairs: float  #: the weight of finding the other crop of the same voice; without it, voices are not drawn in pairs
    centre_step: float
    warming: float  #: the share of the run over which the margin grows
    favour: float  #: for `Crops.odds`


BROAD = Stage(steps=8000, rate=0.02, batch=136, crop=30, pairs=0.5, centre_step=0.7, warming=1 / 2, favour=0.8)
FINE = Stage(steps=1800, rate=0.01, batch=96, crop=44, pairs=0.0, centre_step=0.4, warming=1 / 8, favour=0.6)


def train_speaker_network(talkers: list[Take], word_sayers: list[Take]) -> Network:
    """Train on everyone, and then on the talkers alone: those who say single words differ most by their microphones.

    The kinds of noise that notebook 06 tests are left out, but for white noise and babble.
    """
    rng, noises = rng_for("speaker network"), Noises.of(material.steady_noises(), material.odd_sounds(200))
    network = new_network(WIDTHS, TAPS)
    _train(network, talkers + word_sayers, noises, BROAD, rng)
    return _train(network, talkers, noises, FINE, rng)


def _train(network: Network, takes: list[Take], noises: Noises, stage: Stage, rng: Generator) -> Network:
    """Learn, in place, to name each crop's voice by an additive-margin softmax."""
    centres = normalize(torch.randn(len(takes), WIDTHS[-1] - 1)).requires_grad_()
    crops = Crops(takes, noises, NOISY, stage.crop)
    odds = crops.odds(stage.favour)
    progress, crops_each = iter(np.linspace(0, 1, stage.steps)), 2 if stage.pairs else 1

    def loss() -> torch.Tensor:
        done = next(progress)
        if centres.grad is not None:  # a voice is drawn too seldom for Adam, so its centre takes plain, long steps
            step = stage.centre_step * (1.1 - done) * stage.batch / SCALE
            centres.data, centres.grad = normalize(centres.data - step * centres.grad), None
        drawn = rng.choice(len(takes), stage.batch // crops_each, replace=False, p=odds / odds.sum())
        labels = torch.from_numpy(who := np.tile(drawn, crops_each))
        vectors = centred(network, pooled(network, [crops.draw(n, rng) for n in who], margin=network.reach))
        named = vectors @ centres.T - MARGIN * min(1, done / stage.warming) * one_hot(labels, len(takes))
        return cross_entropy(SCALE * named, labels) + stage.pairs * pair_loss(vectors)

    return fit(network, loss, steps=stage.steps, rate=stage.rate, decay=0.05)
