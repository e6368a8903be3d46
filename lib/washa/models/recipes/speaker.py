"""The speaker network: it learns to name 1,443 voices through rooms, microphones and noise."""

import numpy as np
import torch

from washa.beyond import hearing
from washa.beyond.layers import Network, sigmoid
from washa.core import Floats, rng_for
from washa.models.recipes import material
from washa.models.recipes.fitting import fit, new_network
from washa.models.recipes.material import Noises, Take

WIDTHS = (hearing.STRIDE * hearing.BANDS, 192, 192, 192, 192, 384, 129)
TAPS = ((0,), (-1, 0, 1), (-2, 0, 2), (0,), (0,), (0,))
BATCH, STEPS_IN_CROP = 96, 44
SCALE, MARGIN = 24, 0.2


def train_speaker_network(takes: list[Take], *, steps: int = 6000) -> Network:
    """Train with an additive-margin softmax. The kinds of noise that notebook 06 tests, white apart, are left out."""
    rng, noises = rng_for("speaker network"), Noises.of(material.steady_noises(), material.odd_sounds(200))
    network = new_network(WIDTHS, TAPS)
    centres = (0.1 * torch.randn(len(takes), WIDTHS[-1] - 1)).requires_grad_()
    length = STEPS_IN_CROP * hearing.STRIDE

    def example(take: Take) -> Floats:
        speech = material.crop(take.bands[rng.integers(len(take.bands)) * (rng.random() < 0.7)], length, rng)
        mix = speech * material.random_channel(rng, 8)
        mix += noises.draw(length, rng, 0) * np.float32(10 ** (-rng.uniform(0, 45) / 10))
        if rng.random() < 0.3:
            mix += noises.draw(length, rng, 1) * np.float32(10 ** (-rng.uniform(3, 20) / 10))
        if rng.random() < 0.15:
            other = takes[rng.integers(len(takes))].bands[0]
            mix += material.crop(other, length, rng) * np.float32(10 ** (-rng.uniform(8, 20) / 10))
        return material.as_input(mix * material.random_band_limit(rng), rng, 4)

    def loss() -> torch.Tensor:
        who = rng.integers(len(takes), size=BATCH)
        inputs = torch.from_numpy(np.hstack([example(takes[i]) for i in who]))
        outputs = network.forward(torch.nn.functional.pad(inputs, (network.reach, network.reach)), torch)
        outputs = outputs.reshape(-1, BATCH, STEPS_IN_CROP)[:, :, network.reach : -network.reach]
        vectors = torch.nn.functional.normalize((outputs[1:] * sigmoid(outputs[0], torch)).sum(dim=2).T)
        cosines = vectors @ torch.nn.functional.normalize(centres).T
        labels = torch.from_numpy(who)
        margins = MARGIN * torch.nn.functional.one_hot(labels, len(takes))
        return torch.nn.functional.cross_entropy(SCALE * (cosines - margins), labels)

    return fit(network, loss, steps=steps, rate=0.02, decay=0.05, extra=[centres])
