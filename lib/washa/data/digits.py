"""Corpora of short phrases for the verification experiment: open, synthesized, or the user's own."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from washa.core import InputError, rng_for
from washa.data import manifest
from washa.data.audio import PHRASE_LIMIT_S, read_audio
from washa.data.fetch import locate
from washa.data.files import read_text
from washa.data.sources import Recorded, Source, Spliced, Synthesized
from washa.data.synthesizer import Voice
from washa.data.tables import Row, read_table
from washa.signal.hough import Hough

GROUPS = ("A", "B", "C")
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
HIGH_VOICE_HZ = 165


@dataclass(frozen=True)
class Utterance:
    """One phrase of a corpus."""

    name: str
    speaker: str
    words: tuple[str, ...]
    role: str  #: "train" or "test"
    source: Source
    accents: str = ""


@dataclass(frozen=True)
class Corpus:
    """Speakers in three groups, each speaker with phrases to train on and phrases to test."""

    name: str
    kind: str  #: "demo", "open" or "own"
    digest: str  #: covers everything below
    utterances: tuple[Utterance, ...] = field(repr=False)
    groups: dict[str, tuple[str, ...]] = field(repr=False)
    high_voices: frozenset[str] = field(repr=False)

    def select(self, role: str, speakers: tuple[str, ...]) -> list[Utterance]:
        """Return some speakers' training or test phrases."""
        return [u for u in self.utterances if u.role == role and u.speaker in speakers]


def load_digits(data: str = "demo", *, table: str = "", seed: int = 0, test_strings: int = 40) -> Corpus:
    """Return the user's ``table`` if one is named, and otherwise the ``demo`` or ``open`` corpus."""
    if table:
        return own_corpus(Path(table))
    if manifest.check_kind(data) == "demo":
        return demo_corpus(seed)
    return arabic_digits(seed, test_strings)


def arabic_digits(seed: int, test_strings: int) -> Corpus:
    """Splice four-digit strings. Each training token is used once, and each test token equally often."""
    name = "arabic-digits"
    files = {(f.parent.name, f.stem): f.resolve() for f in manifest.content_files(locate(name))}
    groups = {group: tuple(manifest.split(name, group)) for group in GROUPS}
    utterances = []
    for speaker in sorted(sum(groups.values(), ())):
        for role in ("train", "test"):
            rounds, rng = manifest.split(name, f"{role}_rounds"), rng_for(seed, name, speaker, role)
            tokens = [files[word, f"{speaker:0>8}_NO_{number}"] for word in DIGITS for number in rounds]
            count = len(tokens) // 4 if role == "train" else test_strings
            order = np.concatenate([rng.permutation(len(tokens)) for _ in range(-(-4 * count // len(tokens)))])
            for number, chosen in enumerate(order.reshape(-1, 4)[:count]):
                gaps = (15, *map(int, rng_for(seed, speaker, role, number).integers(0, 8, 3)), 15)
                source = Spliced(tuple(tokens[i] for i in chosen), gaps)
                words = tuple(token.parent.name for token in source.tokens)
                utterances.append(Utterance(f"{speaker}-{role}-{number}", speaker, words, role, source))
    digest = f"{manifest.entry(name)['digest']}/{seed}/{test_strings}"
    return Corpus(name, "open", digest, tuple(utterances), groups, frozenset(manifest.split(name, "high_pitched")))


def an4_digits() -> Corpus:
    """Return AN4's naturally connected digit strings. A speaker has two or three; the last one is the test."""
    folder, said = locate("an4"), defaultdict(list)
    files = {file.stem: file for file in manifest.content_files(folder, (".flac", ".wav"))}
    for listing in manifest.content_files(folder, (".transcription",)):
        for text, name in re.findall(r"^(?:<s>)?(.*?)(?:</s>)? *\((.*)\)", read_text(listing), re.MULTILINE):
            if set(words := tuple(text.lower().split())) <= {*DIGITS, "oh"} and len(words) > 3:
                said[files[name].parent.name].append((name, words))
    speakers = sorted(speaker for speaker, strings in said.items() if len(strings) > 1)
    utterances = tuple(
        Utterance(name, speaker, words, "test" if name == said[speaker][-1][0] else "train", Recorded(files[name]))
        for speaker in speakers
        for name, words in said[speaker]
    )
    groups = {group: tuple(speakers[first::3]) for first, group in enumerate(GROUPS)}
    women = frozenset(speaker for speaker in speakers if speaker.startswith("f"))
    return Corpus("an4", "open", manifest.entry("an4")["digest"], utterances, groups, women)


def demo_corpus(seed: int, *, per_group: int = 6, per_date: int = 4) -> Corpus:
    """Synthesize the paper's design in small: low voices only, five dates, dates 1-3 to train."""
    speakers = [f"M{number + 1:02}" for number in range(3 * per_group)]
    utterances = []
    for speaker in speakers:
        rng = rng_for(seed, "demo", speaker)
        voice = Voice.draw(rng)
        for date in range(1, 6):
            today = voice.varied(rng)
            digits = "".join(map(str, np.concatenate([rng.permutation(10) for _ in range(per_date)])))
            for number in range(per_date):
                name, said = f"{speaker}-{date}-{number}", digits[4 * number : 4 * number + 4]
                accents = str(rng.choice(["UUDDUUDD", "UUDDUDUD", "UDUDUUDD", "DUUDDUUD"]))
                source = Synthesized(today, said, f"{seed}/{name}", accents)
                utterances.append(Utterance(name, speaker, tuple(said), "train" if date <= 3 else "test", source))
    groups = {group: tuple(speakers[i * per_group : (i + 1) * per_group]) for i, group in enumerate(GROUPS)}
    digest = f"{seed}/{per_group}/{per_date}"
    return Corpus("synthesized digits", "demo", digest, tuple(utterances), groups, frozenset())


def own_corpus(table: Path) -> Corpus:
    """Read ``path,speaker,text`` with optional ``date``, ``group`` and ``accent``.

    The first three fifths of a speaker's dates train, as in the paper; without dates, of their rows.
    """
    by_speaker: dict[str, list[Row]] = defaultdict(list)
    files: dict[Path, Row] = {}
    for row in read_table(table, ["path", "speaker", "text"], ["date", "group", "accent"]):
        by_speaker[row["speaker"]].append(row)
        if (first := files.setdefault(row.file().resolve(), row)) is not row:
            raise row.error(f"names the same file as row {first.line}, which could put it in both training and test")
    utterances = []
    for speaker, rows in by_speaker.items():
        dates = [_date(row) if any(r["date"] for r in rows) else (row.line,) for row in rows]
        distinct = sorted(set(dates))
        if len(distinct) < 2:
            raise rows[0].error(f"{speaker!r} needs at least two dates or phrases: one to train and one to test")
        for row, date in zip(rows, dates, strict=True):
            words, accents = row.words("text"), re.sub(r"[\s,-]", "", row["accent"].upper())
            if accents and not re.fullmatch(f"[UD]{{{2 * len(words)}}}", accents):
                raise row.error(f"the accent needs U or D for each of {2 * len(words)} syllables")
            role = "train" if distinct.index(date) < max(1, round(0.6 * len(distinct))) else "test"
            utterances.append(
                Utterance(str(row), speaker, words, role, Recorded(row.file().resolve(), PHRASE_LIMIT_S), accents)
            )
    pitch = {
        speaker: Hough().typical_hz(read_audio(row.file(), limit_s=PHRASE_LIMIT_S) for row in rows[:3])
        for speaker, rows in by_speaker.items()
    }
    high = frozenset(speaker for speaker, hz in pitch.items() if hz > HIGH_VOICE_HZ)
    groups = _groups(table, by_speaker, sorted(pitch, key=lambda speaker: pitch[speaker]))
    return Corpus(table.name, "own", manifest.file_digest([table, *files]), tuple(utterances), groups, high)


def _date(row: Row) -> tuple[int, ...]:
    """Read a session number or a year-first date. `01/02/2024` could be either of two days, and is refused."""
    numbers = tuple(map(int, re.findall(r"\d+", row["date"])))
    if not re.fullmatch(r"\D*\d+|\d{4}([-/. T:]\d\d?)+", row["date"]):
        raise row.error(f"the date {row['date']!r} must be a session's number or year first, as in 2024-02-01")
    return numbers[:3]


def _groups(table: Path, by_speaker: dict[str, list[Row]], by_pitch: list[str]) -> dict[str, tuple[str, ...]]:
    """Take the table's three groups, or deal the speakers out in order of pitch."""
    names = sorted({row["group"] for rows in by_speaker.values() for row in rows})
    members = [by_pitch[first::3] for first in range(3)]
    if any(names):
        for speaker, rows in by_speaker.items():
            for row in rows:
                if not row["group"] or row["group"] != rows[0]["group"]:
                    raise row.error(f"{speaker!r} needs one group, the same in every row")
        members = [[speaker for speaker, rows in by_speaker.items() if rows[0]["group"] == name] for name in names]
    if len(members) != 3 or min(map(len, members)) < 2:
        raise InputError(f"{table}: the protocol needs three groups of at least two speakers each")
    return {group: tuple(sorted(speakers)) for group, speakers in zip(GROUPS, members, strict=True)}
