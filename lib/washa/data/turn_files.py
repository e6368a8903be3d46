"""Turns as files: RTTM, CSV and Audacity labels are read; those and Praat TextGrids are written."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from washa.core import InputError
from washa.data.files import read_text
from washa.data.tables import format_table, read_table, tidy
from washa.turns import Turns

SLACK_S = 0.1  # lossy formats and rounding move a recording's end by less than this
_TIME = re.compile(r"(?:(\d+):)??(?:(\d+):)?(\d+(?:[.,]\d*)?(?:e[-+]?\d\d?)?|[.,]\d+)\s*s?", re.IGNORECASE)
_LABEL_LINE = re.compile(r'^[ "]*[\d.,:]+[ "]*\t', re.MULTILINE)
_HEADINGS = {f"{edge}{unit}": f"{edge}_s" for edge in ("start", "end") for unit in ("", "_(s)", "_time")}
_RTTM_LINE = re.compile(r"^\s*(SPEAKER\s+\S+\s+\S+\s+-?[\d.]|SPKR-INFO\s)", re.MULTILINE)


class Listed(NamedTuple):
    """A turn, and the place in a file where it stands."""

    start_s: float
    end_s: float
    speaker: str
    place: str


def parse_time(text: str) -> float:
    """Read seconds written as `62.5`, `62,5`, `1:02.5` or `0:01:02.5`."""
    if not (match := _TIME.fullmatch(unicodedata.normalize("NFKC", tidy(text)))):
        raise InputError(f"{text!r} is not a time such as 62.5 or 1:02.5")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def parse_stretch(text: str) -> tuple[float, float]:
    """Read ``START-END``."""
    if len(parts := re.split("[-–]", text)) != 2:
        raise InputError(f"{text!r} is not a stretch of time such as 0-60 or 1:05-2:10")
    return parse_time(parts[0]), parse_time(parts[1])


def recording_id(path: Path) -> str:
    """Return a recording's name in an RTTM file, where a space would start another field."""
    return tidy(path.stem).replace(" ", "_") or "_"


def list_turns(path: Path, recording: str, *, shared: bool = False) -> list[Listed]:
    """Read one recording's turns. A file that holds one recording may name it anyhow, unless it is ``shared``."""
    text = read_text(path)
    lines = [(f"{path}, row {n}", line) for n, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if path.suffix.lower() == ".rttm" or _RTTM_LINE.search(text):
        rows = list(_rttm_rows(lines, recording, shared))
    elif shared:
        raise InputError(f"{path}: only RTTM can give the turns of several recordings")
    elif (label := _LABEL_LINE.search(text)) and not re.search(r"start.*\t|\t.*start", text[: label.start()], re.I):
        # Title rows are skipped. Audacity writes a label's frequency range on a line of its own, after a backslash.
        labels = itertools.dropwhile(lambda numbered: not numbered[1].strip().count("\t"), lines)
        cells = [(place, [*line.replace('"', "").split("\t"), "", ""]) for place, line in labels if line[0] != "\\"]
        rows = [(place, row[0], row[1], row[2], False) for place, row in cells]
    else:
        table = read_table(path, ["start_s", "end_s"], ["speaker"], aliases=_HEADINGS)
        rows = [(str(row), row["start_s"], row["end_s"], row["speaker"], False) for row in table]
    turns = []
    for place, start, end, speaker, is_duration in rows:
        try:
            if is_duration and end.startswith("-"):
                raise InputError("the turn ends before it starts")
            turn = Listed(parse_time(start), parse_time(end) + is_duration * parse_time(start), tidy(speaker), place)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        if turn.end_s < turn.start_s:
            raise InputError(f"{place}: the turn ends before it starts")
        if turn.end_s > turn.start_s:  # a point label marks no stretch of time
            turns.append(turn)
    if not turns:
        raise InputError(f"{path}: holds no turns for {recording!r}")
    return turns


def _rttm_rows(lines: list[tuple[str, str]], recording: str, shared: bool) -> Iterator[tuple[str, str, str, str, bool]]:
    speaker_lines = [(place, line.split()) for place, line in lines if line.split()[0].upper() == "SPEAKER"]
    for place, fields in speaker_lines:
        if len(fields) < 8:
            raise InputError(f"{place}: a SPEAKER line needs ten fields, and this has {len(fields)}")
    alone = not shared and len({fields[1] for _, fields in speaker_lines}) == 1
    for place, fields in speaker_lines:
        if alone or tidy(fields[1]) == recording:
            yield place, fields[3], fields[4], fields[7], True


def fit_turns(listed: list[Listed], duration_s: float = float("inf")) -> Turns:
    """Return the listed turns, having checked that they lie within the recording."""
    for turn in listed:
        if turn.start_s >= duration_s or turn.end_s > duration_s + SLACK_S:
            raise InputError(f"{turn.place}: the turn lies past the end of the audio, at {duration_s:.2f} s")
    return Turns.of(turn[:3] for turn in listed)


def read_turns(path: Path | str, recording: str = "") -> Turns:
    """Read RTTM, CSV (``start_s,end_s[,speaker]``) or Audacity labels."""
    return fit_turns(list_turns(Path(path), recording))


def format_rttm(turns: Turns, recording: str, duration_s: float = 0.0) -> str:
    """Return NIST RTTM."""
    line = "SPEAKER {} 1 {:.3f} {:.3f} <NA> <NA> {} <NA> <NA>\n"
    return "".join(line.format(recording, start, end - start, "_".join(who.split())) for start, end, who in turns)


def _format_csv(turns: Turns, recording: str, duration_s: float) -> str:
    return format_table(["start_s", "end_s", "speaker"], [(round(a, 3), round(b, 3), who) for a, b, who in turns])


def _format_audacity(turns: Turns, recording: str, duration_s: float) -> str:
    return "".join(f"{start:.6f}\t{end:.6f}\t{speaker}\n" for start, end, speaker in turns)


def _format_textgrid(turns: Turns, recording: str, duration_s: float) -> str:
    """Praat's short text format, with a tier for each speaker. A tier's intervals must tile the whole recording."""
    end_s = round(max([duration_s, *turns.end_s]), 3)
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        0,
        end_s,
        "<exists>",
        len(turns.speakers) or 1,
    ]
    for speaker in turns.speakers or ["speech"]:
        name, intervals, now = speaker.replace('"', '""'), [], 0.0
        for start, end, _ in Turns.of(row for row in turns if row[2] == speaker).joined(0):
            intervals += [(now, round(start, 3), ""), (round(start, 3), now := round(end, 3), name)]
        intervals = [row for row in [*intervals, (now, end_s, "")] if row[1] > row[0]]
        lines += ['"IntervalTier"', f'"{name}"', 0, end_s, len(intervals)]
        lines += [f'{start}\n{end}\n"{text}"' for start, end, text in intervals]
    return "".join(f"{line}\n" for line in lines)


#: Each format's file extension and writer.
FORMATS: dict[str, tuple[str, Callable[[Turns, str, float], str]]] = {
    "rttm": (".rttm", format_rttm),
    "csv": (".csv", _format_csv),
    "audacity": (".txt", _format_audacity),
    "textgrid": (".TextGrid", _format_textgrid),
}
