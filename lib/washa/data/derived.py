"""Turning some corpora's sources, downloaded into ``raw/``, into the layout that the manifest describes."""

import csv
import shutil
import tarfile
from pathlib import Path

import numpy as np
import soundfile

from washa.core import Floats
from washa.data.files import write_text
from washa.data.turn_files import format_rttm, read_turns
from washa.signal.frames import FRAMES_PER_S, HOP, RATE
from washa.turns import Turns

_MARK_SHIFTS = {"bdl": -2399, "slt": 1}  # samples: these speakers' marks were made on differently trimmed copies
_AMI_EXCERPT = "ES2004a_948_1042", 948.019, 1041.810


def f0_from_marks(marks_s: Floats, n_frames: int) -> Floats:
    """Return 1 over the median of each frame's glottal period and its two neighbours, counting those of 2-20 ms."""
    periods = np.diff(marks_s)
    voiced = (periods >= 0.002) & (periods <= 0.02)
    f0_hz = np.zeros(n_frames)
    for frame, i in enumerate(np.searchsorted(marks_s, np.arange(n_frames) * 0.01, "right") - 1):
        if 0 <= i < len(periods) and voiced[i]:
            near = slice(max(i - 1, 0), i + 2)
            f0_hz[frame] = 1 / np.median(periods[near][voiced[near]])
    return f0_hz


def _arctic(folder: Path) -> None:
    for audio in folder.glob("*/*.wav"):
        speaker = audio.parent.name
        if speaker in _MARK_SHIFTS:
            with tarfile.open(folder / "raw" / f"{speaker}.tar.gz") as archive:
                member = archive.extractfile(f"{speaker}_ref_gci/{audio.stem}.pm")
                assert member is not None
                text = member.read().decode()
        else:
            text = (folder / "raw" / speaker / f"{audio.stem}.pm").read_text(encoding="utf-8")
        marks_s = np.loadtxt(text.splitlines(), usecols=0) + _MARK_SHIFTS.get(speaker, 0) / RATE
        f0_hz = f0_from_marks(marks_s, soundfile.info(audio).frames // HOP + 1)
        write_text(
            audio.with_suffix(".f0"), "".join(f"{t / FRAMES_PER_S:.2f} {hz:.2f}\n" for t, hz in enumerate(f0_hz))
        )
    shutil.rmtree(folder / "raw")


def _ami(folder: Path) -> None:
    raw = folder / "raw"
    write_text(raw / "clips.rttm", "".join(file.read_text(encoding="utf-8") for file in raw.glob("debug.*.rttm")))
    for audio in raw.glob("*.wav"):
        samples = np.rint(soundfile.read(audio)[0] * 32768).astype(np.int16)
        soundfile.write(folder / f"{audio.stem}.flac", samples, RATE)
        if audio.stem == _AMI_EXCERPT[0]:
            _, first, last = _AMI_EXCERPT
            inside = [row for row in read_turns(raw / "ES2004a.rttm") if row[1] > first and row[0] < last]
            turns = Turns.of((max(start, first) - first, min(end, last) - first, who) for start, end, who in inside)
        else:
            turns = read_turns(raw / "clips.rttm", audio.stem)
        write_text(folder / f"{audio.stem}.rttm", format_rttm(turns, audio.stem).replace("É", "E"))
    shutil.rmtree(raw)


def _common_voice(folder: Path) -> None:
    """Give each speaker a folder. A clip that no table lists has no known speaker, and is dropped."""
    for table in (folder / "raw").glob("*.tsv"):
        with table.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                if (clip := table.with_name(row["path"])).is_file():
                    (own := folder / row["client_id"][:16]).mkdir(exist_ok=True)
                    clip.rename(own / clip.name)
    shutil.rmtree(folder / "raw")


DERIVATIONS = {"arctic": _arctic, "ami": _ami, "common-voice": _common_voice}
