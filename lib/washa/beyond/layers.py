"""The one kind of small network that washa's learned parts use: convolutions along time, run by NumPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Network:
    """Layers that each look at a few columns (``taps``) around the current one."""

    taps: tuple[tuple[int, ...], ...]
    weights: tuple[Any, ...]  #: each (outputs, inputs × taps)
    biases: tuple[Any, ...]  #: each (outputs, 1)

    @property
    def reach(self) -> int:
        """How many columns on either side an output depends on."""
        return sum(max(taps) for taps in self.taps)

    def forward(self, x: Any, arrays: Any = np) -> Any:
        """Map (inputs, columns) to (outputs, columns - 2 × reach). Training passes ``torch`` as ``arrays``."""
        for number, (taps, weight, bias) in enumerate(zip(self.taps, self.weights, self.biases, strict=True), start=1):
            reach, width = max(taps), x.shape[1] - 2 * max(taps)
            y = weight @ (arrays.concatenate([x[:, reach + t : reach + t + width] for t in taps]) if reach else x)
            y += bias
            if number < len(self.taps):
                y = rectify(y, arrays)
            x = y + x[:, reach : reach + width] if len(y) == len(x) else y
        return x


def rectify(x: Any, arrays: Any = np) -> Any:
    """NumPy vectorises a clip only with two bounds; PyTorch is slow to take the gradient of one."""
    return x.clip(0, 1e30) if arrays is np else x.relu()


def sigmoid(x: Any, arrays: Any = np) -> Any:
    return 0.5 + 0.5 * arrays.tanh(x / 2)
