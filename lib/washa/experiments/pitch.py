"""F0 trackers against a reference, in noise (notebooks 01 and 06)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from washa.compute import cached, one_process, parallel_map
from washa.core import Floats, InputError, rng_for
from washa.data import manifest
from washa.data.audio import read_audio
from washa.data.fetch import locate
from washa.data.files import read_text
from washa.data.noises import noisy
from washa.data.readers import demo_readers
from washa.data.sources import Source
from washa.data.synthesizer import Speech
from washa.data.tables import read_table
from washa.metrics import Estimate, bootstrap_ratio, gross_errors
from washa.signal.frames import FRAMES_PER_S, HOP, RATE
from washa.signal.hough import PitchTrack


class Tracker(Protocol):
    def track(self, samples: Floats) -> PitchTrack: ...


@dataclass(frozen=True)
class Pyin:
    """librosa's pYIN, with its best guess kept on unvoiced frames too."""

    def track(self, samples: Floats) -> PitchTrack:
        # The first import compiles. Two processes doing so at once leave a numba cache that crashes every later one.
        with one_process("librosa"):
            from librosa import pyin

        f0_hz, voiced, _ = pyin(
            samples, fmin=60, fmax=400, sr=RATE, frame_length=1024, hop_length=HOP, resolution=0.2, fill_na=None
        )
        return PitchTrack(f0_hz, np.zeros_like(f0_hz), voiced)


@dataclass(frozen=True)
class Referenced:
    """A recording with its F0 in a ``.f0`` file beside it: ``time_s f0_hz`` a line, 0 where unvoiced."""

    path: Path

    def render(self) -> Speech:
        samples, (time_s, f0_hz) = read_audio(self.path), _read_reference(self.path.with_suffix(".f0"))
        nearest = np.rint(np.interp(np.arange(-(-len(samples) // HOP)) / FRAMES_PER_S, time_s, np.arange(len(time_s))))
        return Speech(samples, f0_hz=f0_hz[nearest.astype(int)])


def _read_reference(path: Path) -> tuple[Floats, Floats]:
    lines = read_text(path).splitlines()
    if not any(line.partition("#")[0].strip() for line in lines):
        raise InputError(f"{path}: holds no F0")
    try:
        time_s, f0_hz = np.loadtxt(lines, ndmin=2, usecols=(0, 1)).T
    except ValueError as error:
        raise InputError(f"{path}: each line must hold a time and an F0 ({error})") from error
    if not np.isfinite([time_s, f0_hz]).all() or (np.diff(time_s) < 0).any():
        raise InputError(f"{path}: the times must be in order, and every F0 a number (0 where unvoiced)")
    return time_s, f0_hz


@dataclass(frozen=True)
class PitchCorpus:
    """Utterances whose F0 is known."""

    name: str
    kind: str
    digest: str
    speakers: tuple[str, ...] = field(repr=False)
    sources: tuple[Source, ...] = field(repr=False)


def load_pitch_corpus(data: str = "demo", *, table: str = "", parts: Sequence[str] = ("evaluation",)) -> PitchCorpus:
    """Return the user's ``path,speaker`` table, the demo voices, or some ``parts`` of ``arctic-pitch``."""
    if table:
        listed = [(row["speaker"], row.file().absolute()) for row in read_table(Path(table), ["path", "speaker"])]
        for _, path in listed:
            _read_reference(path.with_suffix(".f0"))  # before any work is done
        digest = manifest.file_digest([Path(table), *(f for _, p in listed for f in (p, p.with_suffix(".f0")))])
        name, data = Path(table).name, "own"
    elif manifest.check_kind(data) == "demo":
        readers = demo_readers("pitch", speakers=3, phrases=2)
        speakers, sources = zip(*((s, source) for s in readers.speakers for source in readers.sources[s]), strict=True)
        return PitchCorpus("synthesized digits", "demo", readers.digest, speakers, sources)
    else:
        name = "arctic-pitch"
        wanted = [speaker for part in parts for speaker in manifest.split(name, part)]
        files = manifest.content_files(locate(name), (".flac", ".wav"))
        listed = [(file.parent.name, file) for file in files if file.parent.name in wanted]
        digest = f"{manifest.entry(name)['digest']}/{'+'.join(wanted)}"
    return PitchCorpus(name, data, digest, tuple(s for s, _ in listed), tuple(Referenced(path) for _, path in listed))


def error_counts(corpus: PitchCorpus, tracker: Tracker, noise: str, snr_db: float, seed: int) -> Floats:
    """Return each utterance's gross errors, voiced frames, voicing errors and frames."""
    rows = []
    for number, source in enumerate(corpus.sources):
        speech = source.render()
        assert speech.f0_hz is not None
        track = tracker.track(noisy(speech.samples, noise, snr_db, rng_for(seed, "pitch", number, noise, snr_db)))
        wrong, n = gross_errors(track.f0_hz, speech.f0_hz), min(len(track.voiced), len(speech.f0_hz))
        rows.append((wrong.sum(), len(wrong), (track.voiced[:n] != (speech.f0_hz[:n] > 0)).sum(), n))
    return np.array(rows, float)


@cached
def _cached_counts(corpus: PitchCorpus, tracker: Tracker, noise: str, snr_db: float, seed: int) -> Floats:
    return error_counts(corpus, tracker, noise, snr_db, seed)


def pitch_errors(
    corpus: PitchCorpus,
    trackers: Mapping[str, Tracker],
    snrs: Sequence[float],
    *,
    noise: str = "white",
    voicing: bool = False,
    seed: int = 0,
) -> dict[tuple[str, float], Estimate]:
    """Return each tracker's gross error in percent at each SNR, or with ``voicing`` its share of wrong decisions."""
    keys = [(name, snr) for name in trackers for snr in snrs]
    counts = parallel_map(
        _cached_counts, [(corpus, trackers[n], noise, float(snr), seed) for n, snr in keys], what="F0"
    )
    return {
        key: bootstrap_ratio(
            100 * part[:, 2 * voicing], part[:, 2 * voicing + 1], corpus.speakers, rng=rng_for("pitch")
        )
        for key, part in zip(keys, counts, strict=True)
    }
