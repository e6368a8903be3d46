"""Sets of speakers with some speech each: the material of anchors, panels and packaged models."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from washa.core import Floats, InputError, rng_for
from washa.data import manifest
from washa.data.fetch import locate
from washa.data.files import read_text
from washa.data.sources import Recorded, Source, Synthesized
from washa.data.synthesizer import Voice
from washa.data.tables import read_table

DEMO_NAME = "synthesized voices"


@dataclass(frozen=True)
class Readers:
    """Speakers, each with their utterances in order."""

    name: str
    digest: str  #: covers the audio
    speakers: tuple[str, ...]
    sources: dict[str, tuple[Source, ...]] = field(repr=False, compare=False)
    men: frozenset[str] = field(repr=False, default=frozenset())

    def only(self, speakers: Iterable[str]) -> "Readers":
        """Return some of the speakers."""
        kept = tuple(speakers)
        return Readers(self.name, self.digest, kept, {s: self.sources[s] for s in kept}, self.men & set(kept))

    def audio(self, speaker: str) -> Floats:
        """Return all of one speaker's utterances, end to end."""
        return np.concatenate([source.render().samples for source in self.sources[speaker]])


def _from_files(name: str, digest: str, files: Iterable[tuple[str, Path]], men: Iterable[str] = ()) -> Readers:
    sources: dict[str, tuple[Source, ...]] = defaultdict(tuple)
    for speaker, file in files:
        sources[speaker] += (Recorded(file.absolute()),)
    return Readers(name, digest, tuple(sources), dict(sources), frozenset(men))


def librispeech_folder(folder: Path) -> Readers:
    """Read any folder of ``<speaker>-<chapter>-<utterance>`` files; sexes come from ``SPEAKERS.TXT`` if it is there."""
    files = manifest.content_files(folder, (".flac", ".wav"))
    if not files:
        raise InputError(f"{folder}: holds no FLAC or WAV files")
    listings = [read_text(path) for path in (folder / "SPEAKERS.TXT", folder.parent / "SPEAKERS.TXT") if path.is_file()]
    men = re.findall(r"^(\d+)\s*\|\s*M\b", "\n".join(listings), re.MULTILINE)
    return _from_files(folder.name, manifest.digest(files, folder), [(f.stem.split("-")[0], f) for f in files], men)


def open_readers(name: str, part: str | None = None) -> Readers:
    """Return the speakers of a corpus in the manifest, or of one part of its split."""
    folder = locate(name)
    if name.startswith("librispeech"):
        readers = librispeech_folder(folder)
    else:  # a folder a speaker; AN4's names start with the speaker's sex
        files = [(file.parent.name, file) for file in manifest.content_files(folder, (".flac", ".wav", ".mp3"))]
        readers = _from_files(name, manifest.entry(name)["digest"], files, (s for s, _ in files if s.startswith("m")))
    return readers.only(manifest.split(name, part)) if part else readers


def open_anchors() -> Readers:
    """Return the LibriSpeech anchors, without the readers who are set aside for babble."""
    name = "librispeech-anchors"
    readers = open_readers(name)
    babble = {*manifest.split(name, "babble_development"), *manifest.split(name, "babble_evaluation")}
    return readers.only(speaker for speaker in readers.speakers if speaker not in babble)


def table_readers(table: Path) -> Readers:
    """Read a user's ``path,speaker`` table."""
    files = [(row["speaker"], row.file()) for row in read_table(table, ["path", "speaker"])]
    return _from_files(table.name, manifest.file_digest([table, *(file for _, file in files)]), files)


def demo_readers(role: str, *, speakers: int, phrases: int, seed: int = 0) -> Readers:
    """Synthesize speakers who read strings of digits. Different ``role`` names give different people."""
    sources: dict[str, tuple[Source, ...]] = {}
    names = [f"{role}{number + 1:02}" for number in range(speakers)]
    for number, name in enumerate(names):
        rng = rng_for(seed, "readers", name)
        voice = Voice.draw(rng, high=number % 3 == 2)
        said = ["".join(map(str, rng.integers(0, 10, rng.integers(2, 7)))) for _ in range(phrases)]
        sources[name] = tuple(Synthesized(voice.varied(rng), digits, f"{seed}/{name}/{digits}") for digits in said)
    men = frozenset(name for number, name in enumerate(names) if number % 3 != 2)
    return Readers(DEMO_NAME, f"{seed}/{phrases}", tuple(names), sources, men)
