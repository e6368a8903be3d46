"""Who spoke when."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from washa.core import Floats, Ints
from washa.signal.frames import FRAMES_PER_S


@dataclass(frozen=True)
class Turns:
    """Stretches of a recording, each with its speaker. They may overlap."""

    start_s: Floats
    end_s: Floats
    speaker: tuple[str, ...]

    @staticmethod
    def of(rows: Iterable[tuple[float, float, str]]) -> "Turns":
        """Sort (start, end, speaker) rows by time."""
        ordered = sorted(rows, key=lambda row: row[:2])
        start_s, end_s = np.array([row[:2] for row in ordered], float).reshape(-1, 2).T
        return Turns(start_s, end_s, tuple(row[2] for row in ordered))

    def __len__(self) -> int:
        return len(self.speaker)

    def __iter__(self) -> Iterator[tuple[float, float, str]]:
        return zip(self.start_s.tolist(), self.end_s.tolist(), self.speaker, strict=True)

    @property
    def speakers(self) -> list[str]:
        """The speakers, in order of first appearance."""
        return list(dict.fromkeys(self.speaker))

    def spans(self, n_frames: int) -> Ints:
        """Return each turn's first and one-past-last frame: at least one frame, and none past ``n_frames``."""
        first = np.minimum(np.rint(self.start_s * FRAMES_PER_S), n_frames - 1)
        return np.column_stack([first, np.clip(np.rint(self.end_s * FRAMES_PER_S), first + 1, n_frames)]).astype(int)

    def labelled(self, clusters: Ints | Sequence[int]) -> "Turns":
        """Return the same stretches with cluster numbers as speakers, named in order of first appearance."""
        names = {cluster: f"speaker_{n}" for n, cluster in enumerate(dict.fromkeys(clusters), start=1)}
        return Turns(self.start_s, self.end_s, tuple(names[cluster] for cluster in clusters))

    def joined(self, gap_s: float) -> "Turns":
        """Join a speaker's consecutive turns where at most ``gap_s`` lies between them."""
        rows: list[tuple[float, float, str]] = []
        for start, end, speaker in self:
            if rows and rows[-1][2] == speaker and start - rows[-1][1] <= gap_s:
                rows[-1] = (rows[-1][0], max(end, rows[-1][1]), speaker)
            else:
                rows.append((start, end, speaker))
        return Turns.of(rows)

    def without_backchannels(self, shorter_than_s: float = 1.0) -> "Turns":
        """Cut at speaker changes as Akita et al. do (§3): a short remark, or one inside another's turn, starts none."""
        ended = np.concatenate([[-np.inf], np.maximum.accumulate(self.end_s)[:-1]])
        kept = (self.end_s - self.start_s >= shorter_than_s) & (self.end_s > ended)
        return Turns.of(row for row, keep in zip(self, kept, strict=True) if keep).joined(np.inf)
