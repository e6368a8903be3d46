"""The 25 spectral features of both papers: 12 MFCC, their deltas, and delta power (notebook 02)."""

from functools import cache

import numpy as np
import scipy.fft

from washa.core import Floats
from washa.signal.frames import POWER_FLOOR, RATE, frame_power, power_spectrum

N_FFT = 512
N_CEPSTRA = 12
CONTEXT = 4  # frames either side that a feature vector depends on: half a window and the deltas' reach
PRE_EMPHASIS = 0.97


def mel_edges(bands: int) -> Floats:
    """Return 0 Hz, the bands' centres evenly spaced on the mel scale, and 8000 Hz."""
    return 700 * np.expm1(np.linspace(0, np.log1p(RATE / 2 / 700), bands + 2))


@cache
def mel_filters(bands: int) -> Floats:
    """Return triangular filters, shape (bins, bands)."""
    edges, hz = mel_edges(bands), np.fft.rfftfreq(N_FFT, 1 / RATE)
    return np.stack([np.interp(hz, edges[b : b + 3], [0, 1, 0]) for b in range(bands)], axis=1).astype(np.float32)


def mel_energies(samples: Floats, *, bands: int = 24) -> Floats:
    """Return the energy in each mel band of pre-emphasised 25 ms frames, shape (frames, bands)."""
    emphasised = samples - PRE_EMPHASIS * np.concatenate([samples[:1], samples[:-1]])
    return power_spectrum(emphasised, width=400, n_fft=N_FFT) @ mel_filters(bands) + POWER_FLOOR


def deltas(features: Floats) -> Floats:
    """Return each feature's slope per frame, by regression over five frames."""
    padded = np.concatenate([features[[0, 0]], features, features[[-1, -1]]])
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


def spectral_features(samples: Floats) -> Floats:
    """Return 12 MFCC, 12 ΔMFCC and Δ log power, shape (frames, 25), with the cepstral mean still in."""
    energies = mel_energies(samples)
    cepstra = scipy.fft.dct(np.log(energies), norm="ortho")[:, 1 : N_CEPSTRA + 1]
    return np.hstack([cepstra, deltas(cepstra), deltas(np.log(energies.sum(axis=1, keepdims=True)))])


def features_and_power(samples: Floats) -> Floats:
    """Return `spectral_features` with each frame's power as a last column."""
    return np.column_stack([spectral_features(samples), frame_power(samples)])


def subtract_mean(features: Floats) -> Floats:
    """Remove from the static cepstra their mean, and with it any fixed channel."""
    centred = features.copy()
    centred[:, :N_CEPSTRA] -= features[:, :N_CEPSTRA].mean(axis=0, dtype=np.float64)
    return centred
