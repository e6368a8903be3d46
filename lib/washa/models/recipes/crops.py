"""What both speaker networks learn from: short crops of a voice in random conditions, and their vectors."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.fft
import torch
from numpy.random import Generator
from torch.nn.functional import cross_entropy, normalize, pad

from washa.beyond import hearing
from washa.beyond.layers import Network, sigmoid
from washa.core import Floats
from washa.models.recipes import material
from washa.models.recipes.material import Noises, Take

PAIR_SCALE = 14
_HALF_IS_FAST = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # then training takes under half the time


class Intruder(NamedTuple):
    """Something that is heard beside the voice."""

    chance: float
    least_db: float  #: below the voice


class Conditions(NamedTuple):
    """How crops are corrupted."""

    room: float  #: the chance that a room is drawn
    channel_db: float
    least_snr_db: float
    sound: Intruder
    talkers: Intruder
    crowds: tuple[int, ...]  #: how many the talkers may be
    lively: bool = False  #: vary tempo and pitch, as people who talk freely do and readers do not


@functools.cache
def _repitched(percent: int) -> Floats:
    """Return a matrix for log bands that moves the harmonics, and leaves the formants where they are."""
    axis, smooth = np.arange(hearing.BANDS), scipy.fft.dct(np.eye(hearing.BANDS), norm="ortho")[:, :14]
    envelope, apart = smooth @ smooth.T, np.interp(hearing.BAND_HZ / np.exp(percent / 100), hearing.BAND_HZ, axis)
    apart = apart - axis[:, None]
    # Above 1.5 kHz the bands are too wide to show harmonics.
    moved = np.where(hearing.BAND_HZ < 1500, np.sinc(apart) * np.exp(-((apart / 3) ** 2)), np.eye(hearing.BANDS))
    return (envelope + (np.eye(hearing.BANDS) - envelope) @ moved).astype(np.float32)


def _lively(frames: Floats, length: int, rng: Generator) -> Floats:
    kept = (np.arange(length) * np.exp(rng.uniform(-0.15, 0.35))).astype(int)
    speech = material.crop(frames, kept[-1] + 1, rng)[kept]
    return np.exp(np.log(speech) @ _repitched(int(rng.integers(-12, 13)))) if rng.random() < 0.4 else speech


@dataclass(frozen=True)
class Crops:
    """A source of crops."""

    takes: list[Take]
    noises: Noises  #: steady ones, and odd sounds
    conditions: Conditions
    steps: int  #: of 40 ms in a crop

    def odds(self, favour: float) -> Floats:
        """Return how often to draw each voice: by a power of its length, as a few seconds are soon known by heart."""
        return np.minimum([len(take.is_speech) for take in self.takes], 12_000) ** favour

    def draw(self, voice: int, rng: Generator) -> Floats:
        """Return a crop of one of the takes, as the networks' input."""
        (takes, noises, how), length = (self.takes, self.noises, self.conditions), self.steps * hearing.STRIDE
        frames = takes[voice].bands[rng.integers(len(takes[voice].bands)) * (rng.random() < how.room)]
        mix = (_lively if how.lively else material.crop)(frames, length, rng)
        mix *= material.random_channel(rng, how.channel_db)
        mix += noises.draw(length, rng, 0) * material.below(rng, how.least_snr_db, 45)
        if rng.random() < how.sound.chance:
            mix += noises.draw(length, rng, 1) * material.below(rng, how.sound.least_db, 20)
        if rng.random() < how.talkers.chance:
            crowd = [
                material.crop(takes[n].bands[0], length, rng) for n in rng.choice(len(takes), rng.choice(how.crowds))
            ]
            mix += np.mean(crowd, axis=0) * material.below(rng, how.talkers.least_db, 20)
        return material.as_input(mix * material.random_band_limit(rng), rng, 4)


def pooled(network: hearing.Listener, crops: list[Floats], *, margin: int) -> torch.Tensor:
    """Return each crop's vector, from all but ``margin`` steps at its ends; shape (crops, 128)."""
    with torch.autocast("cpu", enabled=_HALF_IS_FAST):
        outputs = network.forward(pad(torch.from_numpy(np.hstack(crops)), (network.reach, network.reach)), torch)
    outputs = outputs.float().reshape(len(outputs), len(crops), -1)[:, :, margin:-margin]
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
