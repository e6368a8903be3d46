"""Everything that can be set in the first paper's method."""

from dataclasses import dataclass, field

from washa.signal.hough import Hough
from washa.verification.weights import Boosting


@dataclass(frozen=True)
class Training:
    """How the models are trained."""

    components: int = 4  #: Gaussians a state, in both streams
    flat_passes: int = 6  #: Baum-Welch passes with one Gaussian
    passes: int = 3  #: passes after each split, and of a speaker's plain re-estimation
    relevance: float = 12.0  #: frames that a background Gaussian counts for in MAP; 0 is plain re-estimation


@dataclass(frozen=True)
class Verifier:
    """The method's stages, each with its settings."""

    tracker: Hough = field(default_factory=Hough)
    training: Training = field(default_factory=Training)
    boosting: Boosting = field(default_factory=Boosting)
    states: int = 6  #: S-HMM states in half a word
    japanese: bool = False  #: read the words 0-9 as the digits of table 1
    training_snr_db: float = 30.0
    per_frame: bool = True  #: divide scores by the number of frames
    rounds: int = 2


#: ``literal`` undoes every departure from what the paper, and the tracker that it cites, do state.
PRESETS = {
    "paper": Verifier(),
    "literal": Verifier(
        tracker=Hough(low_hz=62.4, high_hz=266.6, band_hz=8000),  # cepstral indices 60-256
        training=Training(relevance=0),
        boosting=Boosting(resample_first=True, unit_norm=False),
        japanese=True,
        per_frame=False,
    ),
}
