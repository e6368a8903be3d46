"""Anchor models: one GMM for each of many unrelated speakers (Akita et al., §3.1; notebook 04)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from washa import mixtures
from washa.core import Bools, Floats, InputError
from washa.mixtures import GMM, Share
from washa.signal.frames import FRAMES_PER_S, POWER_FLOOR, blockwise
from washa.signal.mfcc import CONTEXT, features_and_power, subtract_mean
from washa.signal.speech import is_loud

MINIMUM_S = 0.5  # of speech for each anchor


class AnchorSpeech(NamedTuple):
    """One anchor speaker's material."""

    name: str
    features: Floats  #: (frames, 25), with the cepstral mean still in
    loud: Bools  #: speech or silence by energy alone

    @staticmethod
    def of(name: str, blocks: Iterable[Floats]) -> "AnchorSpeech":
        """Analyse a speaker's samples. Digital silence is dropped."""
        analysed = blockwise(features_and_power, blocks, context=CONTEXT)
        analysed = analysed[analysed[:, -1] > POWER_FLOOR]
        return AnchorSpeech(name, analysed[:, :-1], is_loud(analysed[:, -1]))


@dataclass(frozen=True)
class AnchorTraining:
    """How a bank is trained."""

    components: int = 32
    remove_silence: bool = True
    relevance: float = 0.0  #: above 0, adapt each anchor from one background model instead of training it alone


@dataclass(frozen=True)
class AnchorBank:
    """The anchors' names and models."""

    names: tuple[str, ...]
    models: GMM


def find_speech(features: Sequence[Floats], loud: Sequence[Bools]) -> list[Bools]:
    """Relabel frames by a speech GMM against a silence GMM, both trained on the energy labels of all speakers."""
    frames, labels = np.concatenate(features), np.concatenate(loud)
    if labels.all():
        return list(loud)
    models = mixtures.train([frames[~labels], frames[labels]], components=32)
    return [np.diff(models.score(part), axis=1)[:, 0] > 0 for part in features]


def train_anchors(speech: Sequence[AnchorSpeech], training: AnchorTraining) -> AnchorBank:
    """Train a model for each speaker, whose own cepstral mean is removed first."""
    if len(speech) < 2:
        raise InputError("a bank needs at least two anchor speakers")
    for anchor in speech:
        if anchor.loud.sum() < MINIMUM_S * FRAMES_PER_S:
            raise InputError(f"anchor {anchor.name!r} has less than {MINIMUM_S} s of speech")
    features = [subtract_mean(anchor.features) for anchor in speech]
    kept: Sequence[Bools | slice] = [slice(None)] * len(speech)
    if training.remove_silence:
        kept = find_speech(features, [anchor.loud for anchor in speech])
    frames = [part[keep] for part, keep in zip(features, kept, strict=True)]
    if training.relevance:
        background = mixtures.train([np.concatenate(frames)], components=training.components, passes=8)
        models = mixtures.adapt(background[[0] * len(frames)], list(map(Share, frames)), relevance=training.relevance)
    else:
        models = mixtures.train(frames, components=training.components)
    return AnchorBank(tuple(anchor.name for anchor in speech), models.compact())
