"""Enrolling speakers and verifying claims."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from washa.api.common import METHODS, Audio, File, blocks_of, each
from washa.beyond.conditions import Condition, Phrase
from washa.beyond.detection import speech_only
from washa.beyond.layers import Network
from washa.beyond.paper_voices import PaperMatcher
from washa.beyond.robust_voices import RobustMatcher
from washa.beyond.voices import Request, Verdict, Voices
from washa.core import InputError, unknown
from washa.data import stored
from washa.data.audio import PHRASE_LIMIT_S, read_audio
from washa.data.tables import Row, read_table, split_words, tidy, write_table
from washa.models import packaged
from washa.progress import progress

_FILES_A_TASK = 100


def enroll(
    table: File,
    *,
    background: File | None = None,
    noise: Audio | None = None,
    snr_db: float | None = None,
    false_accept: float = 0.01,
    method: str = "robust",
) -> Voices:
    """Enrol the speakers of a table.

    Parameters
    ----------
    table
        A CSV file of ``path,speaker,text``, with about ten phrases a speaker or more.
    background
        A table of other people saying the same words. ``"paper"`` needs one; ``"robust"`` profits from one.
    noise, snr_db
        The place of use: a recording of its noise (white if there is none), and the SNR there.
    false_accept
        The share of strangers' attempts that the threshold aims to let through.
    method
        ``"robust"`` or ``"paper"``.

    Examples
    --------
    >>> voices = washa.enroll("family.csv", background="neighbours.csv")
    >>> washa.save(voices, "family.npz")
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if not 1e-6 <= false_accept <= 0.25:
        raise InputError(f"the false-accept rate must lie between 0.000001 and 0.25 (1% is 0.01), not {false_accept:g}")
    if method == "paper" and background is None:
        raise InputError("the paper's method needs --background, a table of other people saying the same words")
    place, detector = _place(noise, snr_db), packaged(Network, "speech")
    rows = [read_table(Path(path), ["path", "speaker", "text"]) if path else [] for path in (table, background)]
    _check_rows(*rows)
    enrolled, others = ([_phrase(row, detector) for row in progress(part, what="reading")] for part in rows)
    # These bring in hmmlearn, which `washa verify` must not wait for.
    from washa.beyond.paper_enrolment import enrol_paper
    from washa.beyond.robust_enrolment import Robust, enrol_robust, gather
    from washa.verification.settings import PRESETS

    matcher: PaperMatcher | RobustMatcher
    if method == "paper":
        matcher = enrol_paper(enrolled, others, PRESETS["paper"], place, false_accept)
    else:
        network = packaged(Network, "speaker")
        matcher = enrol_robust(gather(enrolled, others, Robust(), network, place), Robust(), false_accept)
    return Voices(tuple(dict.fromkeys(phrase.speaker for phrase in enrolled)), detector, matcher)


def _place(noise: Audio | None, snr_db: float | None) -> Condition | None:
    if snr_db is None:
        if noise is not None:
            raise InputError("a noise needs --snr too: how many dB the speech lies above it")
        return None
    if not (math.isfinite(snr_db) and -10 <= snr_db <= 100):
        raise InputError(f"the SNR must lie between -10 and 100 dB, not {snr_db:g}")
    if noise is None:
        return Condition(snr_db)
    samples = np.concatenate(list(blocks_of(noise, limit_s=3600)))
    if len(samples) < 8000 or not np.ptp(samples):
        raise InputError(f"{'the noise' if isinstance(noise, np.ndarray) else noise}: needs half a second of sound")
    return Condition(snr_db, np.trim_zeros(samples) / samples.std())


def _check_rows(enrolled: list[Row], background: list[Row]) -> None:
    """Find every fault that needs no audio, before any work."""
    clients, spellings, owners = {row["speaker"] for row in enrolled}, dict[str, Row](), dict[Path, Row]()
    for row in background:
        if row["speaker"] in clients:
            raise row.error(f"{row['speaker']!r} is also being enrolled; the background must be other people")
    for row in enrolled + background:
        row.words("text")
        if (first := spellings.setdefault(row["speaker"].casefold(), row))["speaker"] != row["speaker"]:
            raise row.error(
                f"{row['speaker']!r} and {first['speaker']!r} ({first}) differ only in case; one person or two?"
            )
        if (first := owners.setdefault(row.file().resolve(), row))["speaker"] != row["speaker"]:
            raise row.error(f"this file is also listed for {first['speaker']!r} ({first})")


def _phrase(row: Row, detector: Network) -> Phrase:
    try:
        speech = speech_only(detector, read_audio(row.file(), limit_s=PHRASE_LIMIT_S))
    except InputError as error:
        raise row.error(error) from error
    if speech is None:
        raise row.error(f"no speech was found in {row['path']!r}; a phrase needs a third of a second or more")
    return Phrase(str(row), row["speaker"], row.words("text"), speech)


def load_voices(path: File) -> Voices:
    """Open a voices file."""
    return stored.load(Voices, Path(path))


def verify(voices: Voices | File, audio: Audio, *, claim: str, prompt: str | None = None) -> Verdict:
    """Decide whether ``audio`` is the claimed speaker, saying the ``prompt`` if there is one.

    Examples
    --------
    >>> washa.verify("family.npz", "door.wav", claim="aiko", prompt="4071").decision
    'accept'
    """
    voices = voices if isinstance(voices, Voices) else load_voices(voices)
    if prompt is not None and not prompt.strip():
        raise InputError("the prompt is empty")
    request = voices.request(tidy(claim), split_words(prompt or ""))
    return voices.judge(np.concatenate(list(blocks_of(audio, limit_s=PHRASE_LIMIT_S))), [request])[0]


class Scored(NamedTuple):
    """One row of a table of trials, with its verdict or with the error that its audio gave."""

    path: str
    claim: str
    verdict: Verdict | InputError


def verify_trials(voices: File, trials: File) -> list[Scored]:
    """Answer a table of ``path,claim[,prompt]`` in its order. Each file is read once, however many claims it meets."""
    enrolled, rows = load_voices(voices), read_table(Path(trials), ["path", "claim"], ["prompt"])
    by_file: dict[str, list[tuple[Row, Request]]] = {}
    for row in rows:
        prompt = row.words("prompt")
        try:
            by_file.setdefault(row["path"], []).append((row, enrolled.request(row["claim"], prompt)))
        except InputError as error:
            raise row.error(error) from error
    work = [(asked[0][0].file().absolute(), [request for _, request in asked]) for asked in by_file.values()]
    tasks = [(Path(voices).absolute(), work[at : at + _FILES_A_TASK]) for at in range(0, len(work), _FILES_A_TASK)]
    answers: list[list[Verdict] | InputError] = []
    for part in each(_judge_files, tasks, (file for file, _ in work)):
        if isinstance(part, InputError):
            raise part
        answers += part
    verdicts = {
        row.line: row.error(answer) if isinstance(answer, InputError) else answer[number]
        for asked, answer in zip(by_file.values(), answers, strict=True)
        for number, (row, _) in enumerate(asked)
    }
    return [Scored(row["path"], row["claim"], verdicts[row.line]) for row in rows]


def _judge_files(path: Path, work: list[tuple[Path, list[Request]]]) -> list[list[Verdict] | InputError]:
    voices, answers = load_voices(path), list[list[Verdict] | InputError]()
    for file, requests in work:
        try:
            answers.append(voices.judge(read_audio(file, limit_s=PHRASE_LIMIT_S), requests))
        except InputError as error:
            answers.append(error)
    return answers


def write_scores(voices: Path, trials: Path, out: Path) -> list[InputError]:
    """Write ``path,claim,score,decision``, and return an error for each file that could not be read."""
    if out.exists() and any(given.exists() and out.samefile(given) for given in (voices, trials)):
        raise InputError(f"{out}: is one of the inputs; choose another --out")
    rows, errors = [], dict[str, InputError]()
    for path, claim, verdict in verify_trials(voices, trials):
        if isinstance(verdict, InputError):
            errors.setdefault(path, verdict)
            verdict = Verdict("error", None)
        rows.append((path, claim, "" if verdict.score is None else round(verdict.score, 4), verdict.decision))
    write_table(out, ["path", "claim", "score", "decision"], rows)
    return list(errors.values())
