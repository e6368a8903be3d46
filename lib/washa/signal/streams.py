"""The 25 + 2 features of Asami et al., §2.1 (notebook 02)."""

from dataclasses import dataclass

import numpy as np

from washa.core import Floats
from washa.signal.hough import Hough
from washa.signal.mfcc import spectral_features, subtract_mean


@dataclass(frozen=True)
class Streams:
    """One utterance as two streams of features on the same frames."""

    spectral: Floats  #: (frames, 25)
    prosodic: Floats  #: (frames, 2): log F0 and Δlog F0

    def __len__(self) -> int:
        return len(self.spectral)


def extract_streams(samples: Floats, tracker: Hough) -> Streams:
    """Compute both streams, with the cepstral mean of this utterance removed."""
    track = tracker.track(samples)
    return Streams(subtract_mean(spectral_features(samples)), np.stack([np.log(track.f0_hz), track.slope], axis=1))
