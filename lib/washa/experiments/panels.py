"""Discussions with known turns: panels assembled from read speech, and real recordings with their labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from washa.core import Floats, InputError, rng_for
from washa.data import manifest
from washa.data.audio import read_audio
from washa.data.fetch import locate
from washa.data.noises import noise_clips
from washa.data.readers import DEMO_NAME, Readers, demo_readers, librispeech_folder, open_readers
from washa.data.tables import read_table
from washa.data.turn_files import fit_turns, list_turns, recording_id
from washa.signal.frames import HOP, RATE, frame_power, runs, widen
from washa.signal.noise import add_noise, convolve, equaliser_response, room_response, telephone_response
from washa.signal.speech import is_loud, speech_power
from washa.turns import Turns


class Discussion(Protocol):
    """A recording that comes with the truth."""

    @property
    def name(self) -> str: ...

    def load(self) -> tuple[Floats, Turns]: ...


@dataclass(frozen=True)
class Format:
    """How a panel runs and sounds. Lengths are medians; turns vary widely around them."""

    name: str
    answer_s: float
    snr_db: float
    rt60_s: float = 0.0
    chair_s: float | None = 4.0  #: None for a conversation without a chair
    opening_s: float = 60.0
    turns: int = 127  #: or as many as the readers' speech allows
    speakers: tuple[int, int] = (5, 8)
    gap_s: tuple[float, float] = (0.2, 0.8)  #: between turns; a negative gap is overlap
    noise: str = "white"
    telephone: bool = False
    shared_channel: bool = False  #: give every reader the same long-term spectrum, which hides their microphones


STUDIO = Format("studio", answer_s=30, snr_db=35)
HALL = Format("hall", answer_s=7, snr_db=15, rt60_s=0.4)
AN4 = Format("AN4", answer_s=6, snr_db=35, chair_s=2, opening_s=10)  # each speaker has only 34 s

_CHAT = Format("chat", answer_s=2, snr_db=25, rt60_s=0.25, chair_s=None, turns=50, speakers=(2, 4), gap_s=(-0.1, 0.4))
#: Harder formats, for developing the robust method.
HARDER = (
    _CHAT,
    replace(_CHAT, name="overlap", answer_s=4, speakers=(3, 5), gap_s=(-1.2, 0.5)),
    replace(_CHAT, name="shared channel", answer_s=6, speakers=(3, 6), shared_channel=True),
    replace(_CHAT, name="telephone", answer_s=4, rt60_s=0, speakers=(2, 2), turns=30, telephone=True),
    replace(_CHAT, name="crowd", answer_s=7, speakers=(10, 12), turns=80),
    replace(_CHAT, name="music", answer_s=8, turns=24, gap_s=(0.2, 6), noise="music", snr_db=12),
    replace(_CHAT, name="interview", answer_s=12, speakers=(2, 3), turns=40, shared_channel=True),
    replace(_CHAT, name="lecture", answer_s=30, speakers=(1, 1), turns=15, rt60_s=0, snr_db=35),
    replace(_CHAT, name="one after another", answer_s=25, speakers=(6, 6), turns=6, gap_s=(0.2, 1)),
    replace(_CHAT, name="monologue", answer_s=20, speakers=(1, 1), turns=6, gap_s=(0.2, 2)),
    replace(_CHAT, name="snippet", answer_s=3, speakers=(1, 4), turns=10),
    replace(_CHAT, name="short call", answer_s=2.5, rt60_s=0, speakers=(2, 2), turns=12, telephone=True),
    replace(_CHAT, name="short debate", answer_s=5, rt60_s=0, speakers=(2, 5), turns=16, shared_channel=True),
)


@dataclass(frozen=True)
class Panel:
    """A discussion assembled from read speech. No audio is used twice in it."""

    name: str
    format: Format
    readers: Readers
    seed: int

    def load(self) -> tuple[Floats, Turns]:
        """Return the samples and the true turns. If there is a chair, the chair speaks first."""
        rng, form = rng_for(self.seed, self.name), self.format
        pieces, rows, now = [], [], RATE // 2
        for speaker, samples in self._turns(rng):
            pieces.append((now, samples))
            rows.append((now / RATE, (now + len(samples)) / RATE, speaker))
            now += len(samples) + max(round(rng.uniform(*form.gap_s) * RATE), -len(samples) // 2)
        mix = np.zeros(round(max(row[1] for row in rows) * RATE) + RATE // 2, np.float32)
        for start, samples in pieces:
            mix[start : start + len(samples)] += samples
        if form.rt60_s:
            mix = convolve(mix, room_response(form.rt60_s, rng=rng))
        clips = [] if form.noise == "white" else noise_clips(form.noise, "development")
        noise = np.concatenate([clip / clip.std() for clip in clips]) if clips else None
        mix = add_noise(mix, form.snr_db, rng=rng, noise=noise)
        if form.telephone:
            mix = convolve(mix, telephone_response())
        return mix * np.float32(0.9 / np.abs(mix).max()), Turns.of(rows)

    def _turns(self, rng: Generator) -> Iterator[tuple[str, Floats]]:
        form, pool = self.format, self.readers.speakers
        odds = np.where(np.isin(pool, list(self.readers.men)), 4.0, 1.0)  # the paper's panels are mostly men
        count = min(int(rng.integers(form.speakers[0], form.speakers[1] + 1)), len(pool))
        people = [pool[i] for i in rng.choice(len(pool), count, replace=False, p=odds / odds.sum())]
        phrases = {speaker: self._phrases(speaker, rng.uniform(-3, 3)) for speaker in people}
        keenness = dict(zip(people, rng.gamma(4, size=count), strict=True))
        chair, last = people[0] if form.chair_s else None, None
        unheard = [speaker for speaker in people if speaker != chair]
        for number in range(form.turns):
            guests = [speaker for speaker in phrases if speaker not in (chair, last)]
            if chair and last != chair and (number == 0 or not guests or rng.random() < 0.9):
                speaker, median_s = chair, form.chair_s or 0
            elif guests or count == 1:
                odds = np.array([keenness[guest] for guest in guests or people])
                speaker = unheard.pop() if unheard else str(rng.choice(guests or people, p=odds / odds.sum()))
                median_s = form.answer_s
            else:
                return
            wanted_s = form.opening_s if chair and number == 0 else median_s * rng.lognormal(0, 0.6)
            said: list[Floats] = []
            for phrase in phrases[speaker]:
                said.append(phrase)
                if sum(map(len, said)) + 0.7 * RATE >= wanted_s * RATE:  # the next phrase would overshoot
                    break
            else:
                del phrases[speaker]
            if said:
                yield speaker, np.concatenate([*said[:-1], said[-1][: -_last_pause(said[-1])]])
                last = speaker
            if not phrases or (chair and chair not in phrases):
                return

    def _phrases(self, speaker: str, gain_db: float) -> Iterator[Floats]:
        """Yield a reader's speech cut at its pauses, each phrase with at most 0.4 s of the pause after it."""
        for source in self.readers.sources[speaker]:
            samples = source.render().samples
            if self.format.shared_channel:
                samples = convolve(samples, equaliser_response(samples))
            samples = samples * np.float32(10 ** (gain_db / 20) / (speech_power(samples) ** 0.5 + 1e-9))
            spans = runs(widen(is_loud(frame_power(samples)), 6))
            spans = spans[np.diff(spans)[:, 0] >= 25]  # shorter ones are clicks and breaths
            for (start, stop), following in zip(spans, [*spans[1:, 0], len(samples)], strict=False):
                yield samples[start * HOP : min(following, stop + 40) * HOP]


def _last_pause(phrase: Floats) -> int:
    """Return the number of samples after a phrase's last sound, less a short margin."""
    loud = np.flatnonzero(is_loud(frame_power(phrase)))
    return max(1, len(phrase) - (loud[-1] + 6) * HOP)


def assemble(readers: Readers, form: Format, count: int, *, label: str = "", seed: int = 0) -> list[Discussion]:
    """Return ``count`` panels of one format."""
    if len(readers.speakers) < min(2, form.speakers[1]):
        raise InputError(f"{readers.name}: a panel needs at least two speakers")
    return [Panel(" ".join(f"{form.name} {label} {n + 1}".split()), form, readers, seed) for n in range(count)]


@dataclass(frozen=True)
class Labelled:
    """A real recording and its turns."""

    name: str
    corpus: str
    digest: str
    audio: Path = field(repr=False)
    labels: Path = field(repr=False)

    @staticmethod
    def of(corpus: str, audio: Path, labels: Path) -> "Labelled":
        return Labelled(audio.stem, corpus, manifest.file_digest([audio, labels]), audio.absolute(), labels.absolute())

    def load(self) -> tuple[Floats, Turns]:
        samples = read_audio(self.audio)
        return samples, fit_turns(list_turns(self.labels, recording_id(self.audio)), len(samples) / RATE)


def real_talk(corpus: str, part: str) -> list[Discussion]:
    """Return one part of a manifest corpus of conversations."""
    files = manifest.content_files(locate(corpus))
    audio = {file.stem: file for file in files if file.suffix != ".rttm"}
    return [Labelled.of(corpus, audio[name], audio[name].with_suffix(".rttm")) for name in manifest.split(corpus, part)]


Sets = dict[str, list[Discussion]]


def load_discussions(
    data: str = "demo", *, panels: int = 6, readers: str = "", table: str = "", seed: int = 0
) -> tuple[Sets, Sets]:
    """Return the development and the evaluation discussions, each by kind.

    ``readers`` is a folder laid out like LibriSpeech, or such a corpus in the manifest, to assemble panels from.
    ``table`` lists the user's own recordings as ``path,rttm``, with an optional ``group``.
    """
    if table:
        return _own_discussions(Path(table))
    forms, more = [STUDIO, HALL], {}
    if readers:
        pool = librispeech_folder(locate(readers) if readers in manifest.manifest() else Path(readers))
        order = sorted(pool.speakers, key=lambda speaker: (speaker in pool.men, speaker))
        development, evaluation = pool.only(order[0::2]), pool.only(order[1::2])
    elif manifest.check_kind(data) == "demo":
        development, evaluation = (demo_readers(role, speakers=8, phrases=30) for role in ("dev", "guest"))
        short = [replace(STUDIO, answer_s=6), replace(HALL, answer_s=4)]
        forms = [replace(form, chair_s=2.5, opening_s=15, turns=31, speakers=(4, 5)) for form in short]
        panels = min(panels, 3)
    else:
        name = "librispeech-test-clean"
        development, evaluation = open_readers(name, "development"), open_readers(name, "evaluation")
        more = {
            "AN4": assemble(open_readers("an4"), AN4, 2 * panels, seed=seed),
            "AMI": real_talk("ami-excerpts", "evaluation"),
        }
    return (
        {form.name: assemble(development, form, panels, label="dev", seed=seed) for form in forms},
        {form.name: assemble(evaluation, form, panels, seed=seed) for form in forms} | more,
    )


def _own_discussions(table: Path) -> tuple[Sets, Sets]:
    parts: dict[str, list[Discussion]] = {"development": [], "evaluation": []}
    for row in read_table(table, ["path", "rttm"], ["group"]):
        if (group := row["group"].casefold() or "evaluation") not in parts:
            raise row.error(f"the group must be development or evaluation, not {row['group']!r}")
        if any(row.file().stem == known.name for part in parts.values() for known in part):
            raise row.error(f"another recording is also named {row.file().stem!r}")
        parts[group].append(Labelled.of(table.name, row.file(), row.file("rttm")))
    if not parts["evaluation"]:
        raise InputError(f"{table}: no recording is in the evaluation group")
    return {"own": parts["development"]} if parts["development"] else {}, {"own": parts["evaluation"]}


def provenance(evaluation: Sets, *others: Readers) -> dict[str, Any]:
    """Return the kind of data, and the name and digest of each corpus, for a notebook's report."""
    digests: dict[str, set[str]] = {}
    for item in [*(d for part in evaluation.values() for d in part), *others]:
        source = item.readers if isinstance(item, Panel) else item
        assert isinstance(source, Readers | Labelled)
        digests.setdefault(source.corpus if isinstance(source, Labelled) else source.name, set()).add(source.digest)
    kind = "demo" if next(iter(digests)) == DEMO_NAME else "open" if set(digests) <= set(manifest.manifest()) else "own"
    return {"kind": kind, "data": {name: " ".join(sorted(found)) for name, found in digests.items()}}
