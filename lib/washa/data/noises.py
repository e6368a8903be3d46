"""Noise that is not white: recorded kinds from ESC-10, and babble from readers who are set aside for it."""

import functools

import numpy as np
from numpy.random import Generator

from washa.core import Floats, InputError, rng_for
from washa.data import manifest
from washa.data.audio import read_audio
from washa.data.fetch import locate
from washa.data.readers import demo_readers, open_readers
from washa.signal.frames import RATE
from washa.signal.noise import add_noise, babble, coloured_noise

RECORDED = ("rain", "sea-waves", "helicopter", "chainsaw")
#: The noises of each kind of data, beside white.
KINDS = {"open": (*RECORDED, "babble"), "demo": ("pink", "synthesized babble")}


def recorded_clips(corpus: str, part: str) -> list[tuple[str, Floats]]:
    """Return the kind and samples of each clip in a part of ``esc10-noise`` or ``esc10-events``."""
    files = manifest.content_files(locate(corpus))
    # ESC-10 pads short clips with zeros, which would pass for a pause in the noise.
    return [
        (file.parent.name, np.trim_zeros(np.round(read_audio(file), 5)))
        for file in files
        if file.name[0] in manifest.split(corpus, part)
    ]


def music_clips(part: str) -> list[Floats]:
    """Return the pieces in a part of the ``music`` corpus."""
    return [read_audio(locate("music") / f"{name}.ogg") for name in manifest.split("music", part)]


@functools.cache
def noise_clips(kind: str, part: str) -> list[Floats]:
    """Return clips of one kind of noise, from the ``development`` or the ``evaluation`` part."""
    rng = rng_for("noise", kind, part)
    if kind in RECORDED:
        return [clip for name, clip in recorded_clips("esc10-noise", part) if name == kind]
    if kind == "music":
        return music_clips(part)
    if kind in ("white", "pink"):
        return [coloured_noise(60 * RATE, tilt=float(kind == "pink"), rng=rng)]
    if kind == "babble":
        readers = open_readers("librispeech-anchors", f"babble_{part}")
    elif kind == "synthesized babble":
        readers = demo_readers(f"babble-{part}", speakers=6, phrases=5)
    else:
        raise InputError(f"there is no noise {kind!r}; choose from white, {', '.join(sum(KINDS.values(), ()))}")
    voices = [readers.audio(speaker) for speaker in readers.speakers]
    return [babble(voices, 14 * RATE, rng=rng) for _ in range(6)]


def noisy(samples: Floats, kind: str, snr_db: float, rng: Generator, *, part: str = "evaluation") -> Floats:
    """Add a random stretch of one kind of noise."""
    if kind == "white":
        return add_noise(samples, snr_db, rng=rng)
    clips = noise_clips(kind, part)
    return add_noise(samples, snr_db, rng=rng, noise=clips[rng.integers(len(clips))])
