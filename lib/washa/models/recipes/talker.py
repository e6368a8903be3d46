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
from washa.models.recipes.fitting import fit_stack, new_network, trainable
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
    for head in rng.choice(len(odds), VOICES // FAMILY, p=odds):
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


def _trained(talker: Talker, loss: Callable[[Talker], torch.Tensor], steps: int, rate: float) -> Talker:
    """Return a trained copy."""
    talker = Talker(*map(trainable, (talker.fine, talker.coarse, talker.body)))
    networks = [talker.fine, talker.coarse, talker.body]
    return Talker(*fit_stack(networks, lambda: loss(talker), steps=steps, rate=rate, decay=0.05))


def _crops(talkers: list[Take], word_sayers: list[Take], conditions: Conditions) -> tuple[Crops, Floats]:
    """Return a source of crops, and the chance of drawing each of its voices."""
    noises = Noises.of(material.steady_noises(), material.odd_sounds(200))
    crops = Crops(talkers + word_sayers, noises, conditions, CROP)
    odds = crops.odds(0.8)
    odds[len(talkers) :] *= 0.3  # those who say single words differ most by their microphones
    return crops, odds / odds.sum()


def practised(talker: Talker, talkers: list[Take], word_sayers: list[Take], *, steps: int) -> Talker:
    """Train on families of like voices. The weights decay, so voices that are left out are gradually forgotten."""
    rng, (crops, odds) = rng_for("talker", steps), _crops(talkers, word_sayers, LIVELY)
    centres = np.zeros((len(odds), WIDTHS[-1] - 1), np.float32)  # where each voice has lately been heard
    unheard = np.array_split(rng.permutation(len(odds)), 1 + len(odds) // VOICES)

    def loss(talker: Talker) -> torch.Tensor:
        voices = unheard.pop() if unheard else families(centres, odds, rng)
        vectors = centred(talker.body, pair_vectors(talker, crops, voices, rng).flatten(0, 1))
        centres[voices] = unit(centres[voices] + 0.15 * vectors.detach().reshape(2, len(voices), -1).sum(0).numpy())
        return pair_loss(vectors)

    return _trained(talker, loss, steps, 0.01)


def train_talker(talkers: list[Take], volunteers: list[Take], word_sayers: list[Take]) -> Talker:
    """Train on voices drawn at random, then on families of like ones, and last with the volunteers among them."""
    rng, (crops, odds) = rng_for("talker"), _crops(talkers, word_sayers, MILD)

    def loss(talker: Talker) -> torch.Tensor:
        voices = rng.choice(len(odds), VOICES, replace=False, p=odds)
        return pair_loss(centred(talker.body, pair_vectors(talker, crops, voices, rng).flatten(0, 1)))

    talker = practised(deepened(_trained(new_talker(), loss, 4000, 0.02)), talkers, word_sayers, steps=14_000)
    return practised(talker, talkers + volunteers, word_sayers, steps=8000)
