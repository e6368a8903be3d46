"""The salience network. Its targets are model-labelled: the Hough tracker's F0 on clean speech, where it is sure."""

import numpy as np
import torch

from washa.beyond import salience
from washa.beyond.layers import Network
from washa.core import Floats, rng_for
from washa.data.noises import music_clips, recorded_clips
from washa.data.readers import open_anchors
from washa.models.recipes import material
from washa.models.recipes.fitting import fit, new_network
from washa.signal.frames import HOP, RATE, frame_power, widen
from washa.signal.hough import Hough
from washa.signal.noise import (
    add_noise,
    babble,
    change_speed,
    convolve,
    microphone_response,
    room_response,
    telephone_response,
)
from washa.signal.sounds import timbre, tone, wander
from washa.signal.speech import is_loud

COUNT = len(salience.CANDIDATES_HZ)
WIDTHS = (salience.INPUTS, 24, 12, 12, 12, 12, 1)
# A column's neighbours in time are COUNT columns away.
TAPS = (
    (0,),
    (-1, 0, 1),
    (-COUNT - 1, -COUNT + 1, 0, COUNT - 1, COUNT + 1),
    (-2 * COUNT, -2, 0, 2, 2 * COUNT),
    (-4 * COUNT, 0, 4 * COUNT),
    (0,),
)
BATCH, LENGTH, KEPT = 12, 200, 40  # frames heard in an example, and steps of it that are trained on


def _labelled(samples: Floats) -> tuple[Floats, Floats]:
    """Return the samples, and each frame's F0: 0 where surely unvoiced, NaN where unsure."""
    tracker = Hough(low_hz=55, high_hz=450, window=5)
    f0_hz, _, vote = tracker.lines(samples).T
    agreed = np.abs(np.log(f0_hz / Hough(low_hz=55, high_hz=450).lines(samples)[:, 0])) < 0.06
    sure = agreed & (vote > 0.16) & widen(is_loud(frame_power(samples)), 3)
    sure &= np.abs(np.log2(f0_hz / np.median(f0_hz[sure]))) < 0.8
    return samples, np.where(
        sure, f0_hz, np.where((vote < 0.1) & ~widen(sure, 1) | (vote < 0.13) & ~widen(sure, 4), 0, np.nan)
    )


def train_salience(*, steps: int = 2500) -> Network:
    """Train on anchors at random speeds, in the development parts of every noise."""
    rng, readers = rng_for("salience"), open_anchors()
    voices = [_labelled(readers.audio(speaker)) for speaker in readers.speakers]
    crowds = [babble([v for v, _ in voices], 6 * RATE, rng=rng, talkers=int(rng.integers(3, 10))) for _ in range(80)]
    recorded = recorded_clips("esc10-noise", "development")
    engines = [clip for kind, clip in recorded if kind == "chainsaw"]
    families = [material.steady_noises(), material.odd_sounds(200), crowds, crowds]
    for clips in ([clip for _, clip in recorded], engines, music_clips("development")):
        families.append([change_speed(c[: 30 * RATE], s) for c in clips for s in np.geomspace(0.5, 2, 11)])
    network, size = new_network(WIDTHS, TAPS), LENGTH * HOP

    def example() -> tuple[Floats, Floats]:
        if rng.random() < 0.06:  # a sung note or a test tone: steady, so it is kept in steady noise
            contour = np.exp(rng.uniform(4.1, 6.2) + rng.choice([0, 0.02, 0.1]) * wander(size, 4, rng))
            clean, f0_hz, clips = tone(contour, timbre(rng)), contour[::HOP], families[0]
        else:
            (samples, labels), speed = voices[rng.integers(len(voices))], np.exp(rng.uniform(-0.3, 0.45))
            frames = (rng.integers(len(labels)) + np.arange(int(LENGTH * speed) + 2)) % (len(labels) - 1)
            clean = change_speed(samples[: (len(labels) - 1) * HOP].reshape(-1, HOP)[frames].ravel(), speed)
            clean, f0_hz = clean[:size], speed * labels[frames[np.rint(np.arange(LENGTH) * speed).astype(int)]]
            clips = families[rng.integers(len(families))]
        if rng.random() < 0.15:
            clean = convolve(clean, room_response(rng.uniform(0.15, 0.6), rng=rng, direct_db=rng.uniform(3, 12)))
        snr_db = rng.uniform(-6, 8) if rng.random() < 0.75 else rng.uniform(8, 50)
        noisy = add_noise(clean, snr_db, rng=rng, noise=clips[rng.integers(len(clips))])
        if rng.random() < 0.5:
            response = telephone_response() if rng.random() < 0.15 else microphone_response(rng=rng)
            noisy = np.convolve(noisy, response, "same")
        kept = slice(first := rng.integers(LENGTH // salience.STRIDE - KEPT), first + KEPT)
        return salience.harmonic_stack(salience.spectral_maps(noisy)[:, kept]), f0_hz[:: salience.STRIDE][kept]

    def loss() -> torch.Tensor:
        inputs, f0_hz = (np.hstack(part) for part in zip(*(example() for _ in range(BATCH)), strict=True))
        logits = network.forward(torch.nn.functional.pad(torch.from_numpy(inputs), (network.reach,) * 2), torch)
        logits = torch.nn.functional.pad(logits.reshape(-1, COUNT), (0, 1))  # the last class is "unvoiced"
        away = salience.PER_OCTAVE * np.log2(salience.CANDIDATES_HZ / np.where(f0_hz > 0, f0_hz, 1)[:, None])
        target = np.column_stack([np.exp(-(away**2) / 0.8), f0_hz == 0])
        target /= np.maximum(target.sum(axis=1, keepdims=True), 1e-2)
        return -(torch.from_numpy(target).float() * logits.log_softmax(dim=1)).sum(dim=1).mean()

    return fit(network, loss, steps=steps, rate=0.03)
