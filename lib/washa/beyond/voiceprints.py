"""Speaker vectors from washa's small speaker network (notebooks 06 and 07)."""

import numpy as np

from washa.beyond import hearing
from washa.beyond.layers import sigmoid
from washa.core import Floats


def step_vectors(network: hearing.Listener, bands: Floats) -> Floats:
    """Return what each 40 ms step says of the voice, shape (steps, 128). The sum over any stretch is its vector.

    The network weighs each step itself, and gives pauses and drowned speech almost nothing.
    """
    return np.concatenate([(block[1:] * sigmoid(block[0])).T for block in hearing.listen(network, bands)])


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length 1."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
