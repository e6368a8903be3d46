"""The speaker network for indexing: it applies the same filters all along the frequency axis (notebook 07).

A harmonic or a formant looks alike wherever it lies, so this learns more from few voices than a plain `Network` does.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from washa.beyond.hearing import BANDS, STRIDE
from washa.beyond.layers import Network, rectify

PLACES = BANDS // 4  # along the frequency axis, in the coarse grid


@dataclass(frozen=True)
class Talker:
    """Two grids of filters, and then layers along time. A grid's columns run up the bands, one step after another."""

    fine: Network  #: a column holds two bands of one step
    coarse: Network  #: a column holds two of the fine grid's
    body: Network  #: a column holds a whole step

    @property
    def reach(self) -> int:
        """How many steps on either side an output depends on."""
        return self._grid_reach + self.body.reach

    @property
    def _grid_reach(self) -> int:
        return 1 + self.coarse.reach // PLACES

    def forward(self, x: Any, arrays: Any = np) -> Any:
        """Map `hearing.stack`ed bands to (outputs, steps - 2 × reach), as `Network.forward` does."""
        x = x.T.reshape(-1, STRIDE, BANDS // 2, 2).swapaxes(1, 2).reshape(-1, 2 * STRIDE).T
        x = _fold(rectify(self.fine.forward(x, arrays), arrays), 2, trim=2 - self.fine.reach)
        x = rectify(self.coarse.forward(x, arrays), arrays)
        return self.body.forward(_fold(x, PLACES, trim=self._grid_reach * PLACES - 1 - self.coarse.reach), arrays)


def _fold(grid: Any, count: int, *, trim: int) -> Any:
    """Drop ``trim`` columns at each end of a grid, and stack every ``count`` columns into one."""
    grid = grid[:, trim : grid.shape[1] - trim]
    return grid.reshape(len(grid), -1, count).swapaxes(1, 2).reshape(len(grid) * count, -1)
