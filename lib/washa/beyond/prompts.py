"""Did the speaker say the words that were asked for?"""

from collections.abc import Sequence

import numpy as np

from washa.core import Floats
from washa.verification.decoding import spectral_path
from washa.verification.hmms import Topology
from washa.verification.network import PAUSE, Grammar

# Chosen on the development speakers, where they refuse about 3% of right prompts and 97% of those with one wrong word.
SLACK = 0.1  # the lead a frame may give the other words for free
TOLERANCE = 5.0


def prompt_gap(topology: Topology, densities: Floats, words: Sequence[str]) -> float:
    """Return how much better other words would fit than ``words``, in the worst stretch of the utterance.

    ``densities`` are a speaker's log b(Os), shape (frames, mixtures). The unit is the frame's own range of scores, from
    the typical state to the best, so that the measure does not shrink in noise.
    """
    networks = topology.transcript(words), topology.s_network(Grammar.any_words(topology.lexicon))
    fits = []
    for network in networks:
        if (path := spectral_path(network, densities)) is None:
            return np.inf
        fits.append(densities[np.arange(len(path)), network.spectral[path]])
    spoken = network.syllable[path] != PAUSE
    scale = np.mean((densities.max(axis=1) - np.median(densities, axis=1))[spoken])
    behind = np.cumsum(np.append(0, fits[1] - fits[0] - SLACK * scale))
    return float(np.max(behind - np.minimum.accumulate(behind)) / scale)


def says(topology: Topology, densities: Floats, words: Sequence[str]) -> bool:
    """Return whether no other words fit clearly better."""
    return prompt_gap(topology, densities, words) < TOLERANCE
