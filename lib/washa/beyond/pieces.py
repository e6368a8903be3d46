"""A recording as pieces of speech, each about a second long and each summed up by a few statistics (notebook 07).

The statistics add up, so a group of pieces is described by the sum of its members'. After this step nothing needs to
look at a frame again.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from washa import mixtures
from washa.beyond import hearing
from washa.beyond.voiceprints import step_vectors
from washa.core import Bools, Floats, Ints
from washa.mixtures import Share
from washa.signal.frames import runs

PIECE_STEPS = 20  # 0.8 s: shorter than nearly any turn
CEPSTRA = 32
FRAMES_IN_STEP = 2  # of 20 ms
VIEW = 12  # cepstra in each of the three views that `Pieces.moments` takes


def members_of(labels: Ints) -> Floats:
    """Return a row for each label, 1 at its pieces: a product with it sums over each group."""
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)


@dataclass(frozen=True)
class Pieces:
    """Statistics against a background model that is trained on the recording itself."""

    counts: Floats  #: (pieces, Gaussians): the frames that each Gaussian took
    offsets: Floats  #: (pieces, Gaussians, cepstra): those frames' summed distance from it, in standard deviations
    moments: Floats  #: (pieces, 3, 1 + VIEW, 1 + VIEW): sums of (1, x) times itself; see `_moments`
    vectors: Floats  #: (pieces, 128): the speaker network's, summed
    heard: Floats  #: (pieces, any): a pretrained model's unit vector times the seconds; zero where it was not asked
    precisions: Floats  #: (Gaussians, cepstra): 1 over the standard deviations

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def seconds(self) -> Floats:
        return self.counts.sum(axis=1) / (FRAMES_IN_STEP * hearing.STEPS_PER_S)

    def grouped(self, labels: Ints) -> "Pieces":
        """Sum the pieces of each label. A piece labelled -1 is left out."""
        members = members_of(labels)
        counts, offsets, moments, vectors, heard = (
            np.tensordot(members, part, 1)
            for part in (self.counts, self.offsets, self.moments, self.vectors, self.heard)
        )
        return Pieces(counts, offsets, moments, vectors, heard, self.precisions)


def step_cepstra(bands: Floats) -> Floats:
    """Return the level and the cepstra every 20 ms, shape (steps, FRAMES_IN_STEP, 1 + CEPSTRA)."""
    level, blocks = hearing.loud_level(bands), []
    transform = scipy.fft.dct(np.eye(hearing.BANDS, dtype=np.float32), norm="ortho")[:, : CEPSTRA + 1] / 2
    for start in range(0, len(bands), 4096):
        logs = np.log(np.exp(bands[start : start + 4096].astype(np.float32) - level) + np.float32(1e-6))
        logs = np.pad(logs, ((0, -len(logs) % hearing.STRIDE), (0, 0)), mode="edge")
        blocks.append((logs[0::2] + logs[1::2]) @ transform)
    return np.concatenate(blocks).reshape(-1, FRAMES_IN_STEP, CEPSTRA + 1)


def cut_pieces(is_speech: Bools, level: Floats) -> Ints:
    """Cut speech at its pauses, and between them at its quietest steps; return (first, last) steps of each piece."""
    spans = []
    for first, last in runs(is_speech):
        while last - first > 1.5 * PIECE_STEPS:
            earliest, latest = first + PIECE_STEPS // 2, min(first + PIECE_STEPS * 3 // 2, last - PIECE_STEPS // 2)
            spans.append((first, first := earliest + int(np.argmin(level[earliest:latest]))))
        spans.append((first, last))
    return np.array(spans, int).reshape(-1, 2)


def _moments(frames: Floats, steps: Ints, centre: Floats) -> Floats:
    """Return the moments of some steps in three views: the envelope, how it moves, and the spectrum's fine ripple."""
    at = (FRAMES_IN_STEP * steps[:, None] + np.arange(FRAMES_IN_STEP)).ravel()
    before, now, after = frames.take(at + np.arange(-1, 2)[:, None], axis=0, mode="clip")[..., 1:] - centre
    views = np.ones((3, len(at), 1 + VIEW), np.float32)
    views[..., 1:] = now[:, :VIEW], (after - before)[:, :VIEW] / 2, now[:, -VIEW:]
    return views.mT @ views


def describe_pieces(steps: list[Ints], cepstra: Floats, bands: Floats, network: hearing.Listener) -> Pieces:
    """Return the statistics of pieces, each given by its steps."""
    everything = np.concatenate(steps)
    sample = cepstra[everything[:: 1 + len(everything) // 6000], :, 1:].reshape(-1, CEPSTRA)
    components = 2 ** int(np.clip(np.log2(len(sample) / 200 + 1), 2, 5))  # about four seconds for each Gaussian
    background = mixtures.train([sample], components=components, passes=3)
    precisions = (background.variances[0] ** -0.5).astype(np.float32)
    counts, offsets = (
        np.empty((len(steps), components), np.float32),
        np.empty((len(steps), components, CEPSTRA), np.float32),
    )
    for piece, own in enumerate(steps):
        counts[piece], offsets[piece] = mixtures.offsets(background, Share(cepstra[own, :, 1:].reshape(-1, CEPSTRA)))
    offsets *= precisions
    frames, centre = cepstra.reshape(-1, 1 + CEPSTRA), sample.mean(axis=0)
    moments = np.array([_moments(frames, own, centre) for own in steps])
    by_step = step_vectors(network, bands)
    vectors = np.array([by_step[own].sum(axis=0, dtype=np.float32) for own in steps])
    vectors *= len(everything) / (np.linalg.norm(vectors, axis=1).sum() + 1e-12)  # so that a step counts about 1
    return Pieces(counts + np.float32(1e-6), offsets, moments, vectors, vectors[:, :0], precisions)
