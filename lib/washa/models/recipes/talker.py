"""The speaker network for indexing: among many short crops, it learns to find the other one of the same voice."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator

from washa.beyond import hearing
from washa.beyond.layers import Network
from washa.beyond.talker import PLACES, Talker
from washa.beyond.voiceprints import unit
from washa.core import Floats, Ints, rng_for
from washa.models.recipes import material
from washa.models.recipes.crops import Conditions, Crops, Intruder, centred, pair_loss, pooled
from washa.models.recipes.fitting import fit_stack, new_network
from washa.models.recipes.material import Noises, Take
from washa.models.recipes.speaker import TAPS, WIDTHS

VOICES, CROP = 96, 32
FAMILY = 24  # like voices that are drawn together
MILD = Conditions(0.6, 8, 5, sound=Intruder(0.15, 5), talkers=Intruder(0.1, 8), crowds=(1,))  # as recorded talk is
LIVELY = MILD._replace(channel_db=12, lively=True)
_TOGETHER = 24  # crops whose grids fit into the processor's cache


def pair_vectors(talker: Talker, crops: Crops, voices: Ints, rng: Generator) -> torch.Tensor:
    """Return the vectors of two crops of each voice, shape (2, voices, 128)."""
    # A crop hears the edges of its neighbours, as a piece does, so the two of a voice must get different ones.
    order = rng.permutation(2 * len(voices))
    drawn = [crops.draw(voice, rng) for voice in voices[order % len(voices)]]
    parts = [pooled(talker, drawn[first : first + _TOGETHER], margin=2) for first in range(0, len(drawn), _TOGETHER)]
    return torch.cat(parts)[np.argsort(order)].reshape(2, len(voices), -1)


def families(centres: Floats, odds: Floats, rng: Generator) -> Ints:
    """Draw voices in families that sound alike: most voices drawn at random are too easy to tell apart."""
    voices: list[int] = []
    for head in rng.choice(len(odds), VOICES // FAMILY, p=odds / odds.sum()):
        ranks = 10 * centres @ centres[head] + np.log(odds) + rng.gumbel(size=len(odds))
        ranks[voices] = -np.inf
        voices += np.argpartition(-ranks, FAMILY)[:FAMILY].tolist()
    return np.array(voices)


def new_talker() -> Talker:
    """Return random layers. The coarse grid reads two columns in each of three steps."""
    taps = tuple(step * PLACES + place for step in (-1, 0, 1) for place in (0, 1))
    fine, coarse = new_network((2 * hearing.STRIDE, 24), ((-1, 0, 1),)), new_network((48, 32), (taps,), 1)
    return Talker(fine, coarse, new_network((32 * PLACES, *WIDTHS[1:]), TAPS, 2))


def deepened(talker: Talker) -> Talker:
    """Add two layers to the coarse grid, which change little at first."""
    old, new = talker.coarse, new_network((32, 32, 32), ((-PLACES, -1, 0, 1, PLACES), (-PLACES, -2, 0, 2, PLACES)), 3)
    for weight in new.weights:
        weight.data *= 0.1
    return replace(talker, coarse=Network(old.taps + new.taps, old.weights + new.weights, old.biases + new.biases))


def train_talker(talkers: list[Take], word_sayers: list[Take]) -> Talker:
    """Train on voices drawn at random, and then on families of like ones."""
    rng, noises = rng_for("talker"), Noises.of(material.steady_noises(), material.odd_sounds(200))
    crops, talker = Crops(talkers + word_sayers, noises, MILD, CROP), new_talker()
    odds = crops.odds(0.8)
    odds[len(talkers) :] *= 0.3  # those who say single words differ most by their microphones
    centres = np.zeros((len(odds), WIDTHS[-1] - 1), np.float32)  # where each voice has lately been heard

    def loss(source: Crops, voices: Ints) -> torch.Tensor:
        vectors = centred(talker.body, pair_vectors(talker, source, voices, rng).flatten(0, 1))
        centres[voices] = unit(centres[voices] + 0.15 * vectors.detach().reshape(2, len(voices), -1).sum(0).numpy())
        return pair_loss(vectors)

    def train(draw: Callable[[], torch.Tensor], steps: int, rate: float) -> Talker:
        return Talker(*fit_stack([talker.fine, talker.coarse, talker.body], draw, steps=steps, rate=rate, decay=0.05))

    train(lambda: loss(crops, rng.choice(len(odds), VOICES, replace=False, p=odds / odds.sum())), 4000, 0.02)
    talker, lively = deepened(talker), replace(crops, conditions=LIVELY)
    return train(lambda: loss(lively, families(centres, odds, rng)), 14_000, 0.01)
