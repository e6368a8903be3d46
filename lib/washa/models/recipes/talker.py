"""The speaker network for indexing: among many short crops, it learns to find the other one of the same voice."""

import numpy as np
import torch
from numpy.random import Generator

from washa.beyond import hearing
from washa.beyond.talker import PLACES, Talker
from washa.core import Floats, rng_for
from washa.models.recipes import material
from washa.models.recipes.fitting import fit_stack, new_network
from washa.models.recipes.material import Noises, Take
from washa.models.recipes.speaker import TAPS, WIDTHS, centred, pair_loss, pooled

STEPS, VOICES, CROP = 4000, 96, 32
_TOGETHER = 8  # crops whose grids fit into the processor's cache


def _example(take: Take, takes: list[Take], noises: Noises, rng: Generator) -> Floats:
    """Return a crop in conditions that are milder than the verifier's, as recordings of talk are."""
    length, room = CROP * hearing.STRIDE, rng.integers(len(take.bands)) * (rng.random() < 0.6)
    speech = material.crop(take.bands[room], length, rng)
    mix = speech * material.random_channel(rng, 8) + noises.draw(length, rng, 0) * material.below(rng, 5, 45)
    if rng.random() < 0.15:
        mix += noises.draw(length, rng, 1) * material.below(rng, 5, 20)
    if rng.random() < 0.1:
        mix += material.crop(takes[rng.integers(len(takes))].bands[0], length, rng) * material.below(rng, 8, 20)
    return material.as_input(mix * material.random_band_limit(rng), rng, 4)


def pair_vectors(talker: Talker, drawn: list[Take], takes: list[Take], noises: Noises, rng: Generator) -> torch.Tensor:
    """Return the vectors of two crops of each voice, shape (2, voices, 128)."""
    # A crop hears the edges of its neighbours, as a piece does, so the two of a voice must get different ones.
    order = rng.permutation(2 * len(drawn))
    crops = [_example(drawn[n], takes, noises, rng) for n in order % len(drawn)]
    parts = [pooled(talker, crops[first : first + _TOGETHER], margin=2) for first in range(0, len(crops), _TOGETHER)]
    return torch.cat(parts)[np.argsort(order)].reshape(2, len(drawn), -1)


def new_talker() -> Talker:
    """Return random layers. The coarse grid reads two columns in each of three steps."""
    taps = tuple(step * PLACES + place for step in (-1, 0, 1) for place in (0, 1))
    fine, coarse = new_network((2 * hearing.STRIDE, 24), ((-1, 0, 1),)), new_network((48, 32), (taps,), 1)
    return Talker(fine, coarse, new_network((32 * PLACES, *WIDTHS[1:]), TAPS, 2))


def train_talker(talkers: list[Take], word_sayers: list[Take]) -> Talker:
    """Train mostly on the talkers: those who say single words differ most by their microphones."""
    rng, noises = rng_for("talker"), Noises.of(material.steady_noises(), material.odd_sounds(200))
    takes, talker = talkers + word_sayers, new_talker()
    odds = np.minimum([len(take.is_speech) for take in takes], 12_000) ** 0.8
    odds[len(talkers) :] *= 0.3

    def loss() -> torch.Tensor:
        drawn = [takes[n] for n in rng.choice(len(takes), VOICES, replace=False, p=odds / odds.sum())]
        return pair_loss(centred(talker.body, pair_vectors(talker, drawn, takes, noises, rng).flatten(0, 1)))

    return Talker(*fit_stack([talker.fine, talker.coarse, talker.body], loss, steps=STEPS, rate=0.02, decay=0.05))
