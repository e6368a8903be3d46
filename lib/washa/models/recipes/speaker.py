"""The verifier's speaker network: it learns to tell some 7,000 voices apart through rooms, microphones and noise."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import cross_entropy, normalize, one_hot, pad

from washa.beyond import hearing
from washa.beyond.layers import Network, sigmoid
from washa.core import Floats, rng_for
from washa.models.recipes import material
from washa.models.recipes.fitting import fit, new_network
from washa.models.recipes.material import Noises, Take

WIDTHS = (hearing.STRIDE * hearing.BANDS, 192, 192, 192, 192, 384, 129)
TAPS = ((0,), (-1, 0, 1), (-2, 0, 2), (0,), (0,), (0,))
SCALE, PAIR_SCALE, MARGIN = 24, 14, 0.2


class Stage(NamedTuple):
    """One run of training."""

    steps: int
    rate: float
    batch: int
    crop: int  #: steps of 40 ms
    pairs: float  #: the weight of finding the other crop of the same voice; without it, voices are not drawn in pairs
    centre_step: float
    warming: float  #: the share of the run over which the margin grows
    favour: float  #: a voice is drawn by this power of its length, since a few seconds are soon known by heart


BROAD = Stage(steps=8000, rate=0.02, batch=136, crop=30, pairs=0.5, centre_step=0.7, warming=1 / 2, favour=0.8)
FINE = Stage(steps=1800, rate=0.01, batch=96, crop=44, pairs=0.0, centre_step=0.4, warming=1 / 8, favour=0.6)


def _example(take: Take, length: int, takes: list[Take], noises: Noises, rng: Generator) -> Floats:
    speech = material.crop(take.bands[rng.integers(len(take.bands)) * (rng.random() < 0.8)], length, rng)
    mix = speech * material.random_channel(rng, 8) + noises.draw(length, rng, 0) * material.below(rng, 0, 45)
    if rng.random() < 0.3:
        mix += noises.draw(length, rng, 1) * material.below(rng, 3, 20)
    if rng.random() < 0.25:  # a second talker, or babble
        others = [material.crop(takes[n].bands[0], length, rng) for n in rng.choice(len(takes), rng.choice([1, 5]))]
        mix += np.mean(others, axis=0) * material.below(rng, 7, 20)
    return material.as_input(mix * material.random_band_limit(rng), rng, 4)


def pooled(network: hearing.Listener, crops: list[Floats], *, margin: int) -> torch.Tensor:
    """Return each crop's vector, from all but ``margin`` steps at its ends; shape (crops, 128)."""
    outputs = network.forward(pad(torch.from_numpy(np.hstack(crops)), (network.reach, network.reach)), torch)
    outputs = outputs.reshape(len(outputs), len(crops), -1)[:, :, margin:-margin]
    weights = sigmoid(outputs[0], torch)
    return ((outputs[1:] * weights).sum(dim=2) / (weights.sum(dim=1) + 0.1)).T


def centred(network: Network, vectors: torch.Tensor) -> torch.Tensor:
    """Centre a batch, or all its vectors drift to one point. The last bias follows, so that use needs no batch."""
    mean = vectors.mean(dim=0)
    network.biases[-1].data[1:, 0] -= 0.2 * mean.detach()
    return normalize(vectors - mean)


def pair_loss(vectors: torch.Tensor) -> torch.Tensor:
    """Return the cost of finding each vector's partner, which lies half a batch on."""
    cosines = vectors @ vectors.T - 9 * torch.eye(len(vectors))
    return cross_entropy(PAIR_SCALE * cosines, torch.arange(len(vectors)).roll(len(vectors) // 2))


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
    odds = np.minimum([len(take.is_speech) for take in takes], 12_000) ** stage.favour
    progress, crops_each = iter(np.linspace(0, 1, stage.steps)), 2 if stage.pairs else 1

    def loss() -> torch.Tensor:
        done = next(progress)
        if centres.grad is not None:  # a voice is drawn too seldom for Adam, so its centre takes plain, long steps
            step = stage.centre_step * (1.1 - done) * stage.batch / SCALE
            centres.data, centres.grad = normalize(centres.data - step * centres.grad), None
        drawn = rng.choice(len(takes), stage.batch // crops_each, replace=False, p=odds / odds.sum())
        who, length = np.tile(drawn, crops_each), stage.crop * hearing.STRIDE
        crops, labels = [_example(takes[n], length, takes, noises, rng) for n in who], torch.from_numpy(who)
        vectors = centred(network, pooled(network, crops, margin=network.reach))
        named = vectors @ centres.T - MARGIN * min(1, done / stage.warming) * one_hot(labels, len(takes))
        return cross_entropy(SCALE * named, labels) + stage.pairs * pair_loss(vectors)

    return fit(network, loss, steps=stage.steps, rate=stage.rate, decay=0.05)
