"""The speech detector: it learns to tell speech from noise, music and tones. Its labels come from the clean energy."""

import numpy as np
import torch

from washa.beyond import hearing
from washa.beyond.layers import Network
from washa.core import Floats, rng_for
from washa.data.noises import music_clips, recorded_clips
from washa.data.readers import demo_readers
from washa.models.recipes import material
from washa.models.recipes.fitting import fit, new_network
from washa.models.recipes.material import Noises, Take
from washa.signal.noise import change_speed

WIDTHS = (hearing.STRIDE * hearing.BANDS, 80, 80, 80, 80, 80, 1)
TAPS = ((0,), (-1, 0, 1), (-2, 0, 2), (-4, 0, 4), (-6, 0, 6), (0,))
BATCH, LENGTH = 32, 400


def train_speech_detector(takes: list[Take], *, steps: int = 5000) -> Network:
    """Train on stretches in which speech comes and goes, or never comes."""
    rng = rng_for("speech detector")
    # The demo's voices must pass for speech, or nobody could try the commands without recordings.
    demo = material.speech_takes(demo_readers("detector", speakers=20, phrases=4), rooms=1)
    # Single words, end to end, are little like talk, so voices count by how much they say.
    takes, odds = takes + demo, np.append([min(len(take.is_speech), 3000) for take in takes], [6000] * len(demo))
    shares = np.cumsum(odds) / odds.sum()

    def at_many_speeds(clips: list[Floats]) -> list[Floats]:
        return [change_speed(clip, speed) for clip in clips for speed in (0.6, 0.8, 1, 1.25, 1.6)]

    recorded = [clip for _, clip in recorded_clips("esc10-noise", "development")]
    odd = material.odd_sounds(2000)
    families = [odd, odd, at_many_speeds(recorded), at_many_speeds(music_clips("development"))]
    noises = Noises.of(material.steady_noises(), *families)
    network = new_network(WIDTHS, TAPS)

    def stretch() -> Floats:
        """A random part of the example, or all of it."""
        first, last = np.sort(rng.integers(-LENGTH // 3, LENGTH * 4 // 3, 2)) if rng.random() < 0.6 else (0, LENGTH)
        return ((np.arange(LENGTH) >= first) & (np.arange(LENGTH) < last)).astype(np.float32)[:, None]

    def example() -> tuple[Floats, Floats]:
        mix = noises.draw(LENGTH, rng, 0) * material.below(rng, 0, 70)
        label, talkers = np.zeros(LENGTH), rng.choice([0, 1, 2], p=[0.32, 0.4, 0.28])
        if not talkers or rng.random() < 0.6:
            mix += noises.draw(LENGTH, rng) * stretch() * material.below(rng, -3, 25)
        for talker in range(talkers):
            take, on = takes[np.searchsorted(shares, rng.random())], stretch()
            frames = (rng.integers(len(take.is_speech)) + np.arange(LENGTH)) % len(take.is_speech)
            speech = np.exp(take.bands[rng.integers(len(take.bands)), frames].astype(np.float32))
            speech *= on * material.random_channel(rng, 8)
            mix += speech * material.below(rng, 0, 12 * talker)  # the second is further away
            label = np.maximum(label, take.is_speech[frames] * on[:, 0])
        quieter = material.below(rng, 0, 25) if rng.random() < 0.3 else None
        inputs = material.as_input(mix * material.random_band_limit(rng), rng, 3)
        if quieter:  # as beside a louder speaker, or in a pause
            inputs = hearing.compress(np.exp(3 * (inputs - 2)) * quieter)
        return inputs, label.reshape(-1, hearing.STRIDE).mean(axis=1)

    def loss() -> torch.Tensor:
        inputs, labels = (
            torch.from_numpy(np.hstack(part)) for part in zip(*(example() for _ in range(BATCH)), strict=True)
        )
        logits = network.forward(inputs, torch)[0]
        return torch.nn.functional.binary_cross_entropy_with_logits(
            logits, labels[network.reach : -network.reach].float()
        )

    return fit(network, loss, steps=steps, rate=0.02, decay=0.02)
