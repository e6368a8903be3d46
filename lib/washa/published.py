"""Results of the published run on real speech. They come with the package, so exercises need no download."""

import numpy as np
import pandas as pd

from washa.core import Bools, Floats, unknown
from washa.data.files import BUNDLE

FOLDER = BUNDLE / "figures" / "results"


def claims() -> pd.DataFrame:
    """Return the published claims table."""
    return pd.read_csv(FOLDER / "claims.csv", dtype={"notebook": str})


def _stored(file: str, name: str, truth: str) -> tuple[Floats, np.ndarray]:
    with np.load(FOLDER / file) as arrays:
        if name not in arrays:
            raise unknown("published result", name, [key for key in arrays if "truth" not in key])
        return arrays[name].astype(float), arrays[truth]


def trial_scores(snr_db: float, rotation: str = "ABC") -> tuple[Floats, Bools]:
    """Return (q_s, q_p) for 4,000 trials on `arabic-digits`, and which of them are true speakers.

    ``snr_db`` is 30, 20, 15, 10 or 5. ``rotation`` names the background, development and test groups, in that order;
    so ``"ACB"`` holds the development trials of ``"ABC"``.
    """
    return _stored("02_trial_scores.npz", f"{rotation} {snr_db:g}", f"{rotation} truth")


def panel_scores(panel: str = "studio 1") -> tuple[Floats, np.ndarray]:
    """Return each turn's mean log-likelihood under each anchor, and each turn's true speaker; the chair speaks first.

    ``panel`` is ``"studio 1"`` to ``"studio 6"``, or ``"hall 1"`` to ``"hall 6"``.
    """
    return _stored("04_panel_scores.npz", panel, f"{panel} truth")
