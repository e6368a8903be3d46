"""The page that `washa index` writes: a lane for each speaker, talk time, and a click to play."""

import base64
import mimetypes
import os
from pathlib import Path
from urllib.parse import quote

import jinja2

from washa.core import InputError
from washa.report.colours import PALETTE
from washa.turns import Turns

EMBED_LIMIT = 300_000_000  # bytes; browsers refuse a much longer address


def clock(seconds: float) -> str:
    """Return `m:ss`, or `h:mm:ss` from an hour on."""
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def timeline_page(
    turns: Turns, audio: Path, folder: Path, *, duration_s: float = 0.0, embed_audio: bool = False
) -> str:
    """Return a page for ``folder`` that needs no network."""
    if not embed_audio:
        source = quote(os.fsencode(Path(os.path.relpath(audio.resolve(), folder.resolve())).as_posix()))
    elif audio.stat().st_size > EMBED_LIMIT:
        raise InputError(
            f"{audio}: too large to embed (over {EMBED_LIMIT // 10**6} MB); compress it, or do not embed it"
        )
    else:
        kind = mimetypes.guess_type(audio.name)[0] or "application/octet-stream"
        source = f"data:{kind};base64,{base64.b64encode(audio.read_bytes()).decode()}"
    length_s = max([duration_s, *turns.end_s, 1.0])
    lanes = [
        {"name": name, "colour": PALETTE[number % len(PALETTE)], "turns": own, "talk_s": sum(b - a for a, b in own)}
        for number, name in enumerate(turns.speakers)
        for own in [[(start, end) for start, end, speaker in turns if speaker == name]]
    ]
    tick_s = next((step for step in (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600) if length_s / step <= 12), 7200)
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True, trim_blocks=True
    )
    ticks = range(0, int(length_s * 0.96) + 1, tick_s)
    return template.render(title=audio.name, source=source, lanes=lanes, length_s=length_s, ticks=ticks, clock=clock)
