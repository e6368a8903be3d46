"""Finding who spoke when."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from washa.api.common import METHODS, Audio, File, blocks_of, check_stems, each
from washa.beyond.diarizer import Diarizer
from washa.beyond.given import Given
from washa.beyond.layers import Network
from washa.beyond.paper_index import PaperIndexer
from washa.beyond.talker import Talker
from washa.core import InputError, choose, unknown
from washa.data import stored
from washa.data.audio import read_blocks
from washa.data.files import make_folder, write_text
from washa.data.pretrained import open_embedding, open_segmentation
from washa.data.tables import read_table
from washa.data.turn_files import FORMATS, Listed, fit_turns, list_turns, recording_id
from washa.indexing import anchors as anchor_models
from washa.indexing.anchors import AnchorBank, AnchorSpeech, AnchorTraining
from washa.indexing.pipeline import Indexer
from washa.models import packaged
from washa.progress import progress
from washa.turns import Turns


def indexer(
    method: str = "robust",
    *,
    anchors: AnchorBank | File | None = None,
    embedding: File | None = None,
    segmentation: File | None = None,
) -> PaperIndexer | Diarizer:
    """Return a method's stages."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    detector = packaged(Network, "speech")
    if method == "robust":
        if anchors is not None:
            raise InputError("--anchors is for --method paper; the robust method has no anchors")
        return Diarizer(
            detector,
            packaged(Talker, "talker"),
            packaged(Network, "merging"),
            expert=None if embedding is None else open_embedding(str(embedding)),
            segmenter=None if segmentation is None else open_segmentation(str(segmentation)),
        )
    if embedding is not None or segmentation is not None:
        raise InputError("--embedding and --segmentation are for --method robust; the paper's method uses anchors")
    if not isinstance(anchors, AnchorBank):
        anchors = stored.load(AnchorBank, Path(anchors)) if anchors else packaged(AnchorBank, "anchors")
    return PaperIndexer(Indexer(), anchors, detector)


def index(
    audio: Audio,
    *,
    speakers: int | None = None,
    turns: Turns | File | None = None,
    chair_s: tuple[float, float] | None = None,
    anchors: AnchorBank | File | None = None,
    method: str = "robust",
    embedding: File | None = None,
    segmentation: File | None = None,
) -> Turns:
    """Find who spoke when.

    Parameters
    ----------
    audio
        A file of any common format, or 16 kHz mono samples.
    speakers
        How many people speak. ``"paper"`` needs it; ``"robust"`` otherwise counts them.
    turns
        Fixed boundaries, as `Turns` or a file of RTTM, CSV or Audacity labels. Names in them are ignored.
    chair_s, anchors
        For ``"paper"``: a stretch in which the chair speaks (by default the first turn), and a bank
        from `train_anchors`.
    method
        ``"robust"`` or ``"paper"``.
    embedding, segmentation
        For ``"robust"``: pretrained ONNX models, each as a file or ``hf:OWNER/NAME/FILE``. The first tells voices
        apart. The second finds speech and overlap, so that turns may overlap.

    Examples
    --------
    >>> for start_s, end_s, speaker in washa.index("meeting.m4a"):
    ...     print(start_s, end_s, speaker)
    """
    if isinstance(turns, Turns):
        listed = [Listed(*row, f"turn {number}") for number, row in enumerate(turns, start=1)]
    elif turns is not None:
        listed = list_turns(Path(turns), recording_id(Path(audio)) if isinstance(audio, str | Path) else "")
    stages: dict[str, Any] = {
        "method": method,
        "anchors": anchors,
        "embedding": embedding,
        "segmentation": segmentation,
    }
    given = _given(stages, speakers, None if turns is None else listed, chair_s)
    return indexer(**stages).index(lambda: blocks_of(audio), given)[0]


def _given(
    stages: dict[str, Any], speakers: int | None, listed: list[Listed] | None, chair_s: tuple[float, float] | None
) -> Given:
    if stages["method"] == "paper" and speakers is None:
        raise InputError("the paper's method needs --speakers, the number of people who speak")
    if stages["segmentation"] is not None and listed is not None:
        raise InputError("--segmentation finds the turns, so it cannot be used with --turns")
    if stages["method"] == "robust" and chair_s:
        raise InputError("--chair is for --method paper; the robust method needs no chair")
    given = Given(speakers, None if listed is None else functools.partial(fit_turns, listed), chair_s)
    if listed is not None:
        given.check(len(listed), float("inf"))
    return given


def write_index(
    turns: Turns,
    audio: File,
    out: File,
    *,
    formats: Sequence[str] = (),
    embed_audio: bool = False,
    duration_s: float = 0.0,
) -> Path:
    """Write ``<stem>.rttm``, ``<stem>.html`` and any other ``formats`` into the folder ``out``; return the page."""
    from washa.report.timeline import timeline_page

    audio, out = Path(audio), Path(out)
    texts = {".html": timeline_page(turns, audio, out, duration_s=duration_s, embed_audio=embed_audio)}
    for extension, write in (choose("format", name, FORMATS) for name in ("rttm", *formats)):
        texts[extension] = write(turns, recording_id(audio), duration_s)
    for extension, text in texts.items():
        write_text(out / f"{audio.stem}{extension}", text)
    return out / f"{audio.stem}.html"


def index_files(
    files: Sequence[Path],
    out: Path,
    *,
    speakers: int | None,
    turns: Path | None,
    chair_s: tuple[float, float] | None,
    formats: Sequence[str],
    embed_audio: bool,
    **stages: Any,
) -> list[InputError]:
    """Index each file into ``out``, and return the errors of those that could not be done."""
    check_stems(files, recording_id)
    indexer(**stages)  # a bad option is refused once, before any work
    tasks = []
    for file in files:
        outputs = [out / f"{file.stem}{FORMATS[name][0]}" for name in ("rttm", *formats)]
        if turns and any(output.exists() and output.samefile(turns) for output in outputs):
            raise InputError(f"{turns}: the output would replace these turns; choose another --out")
        listed = list_turns(turns, recording_id(file), shared=len(files) > 1) if turns else None
        tasks.append((file, out, _given(stages, speakers, listed, chair_s), stages, formats, embed_audio))
    make_folder(out)
    return [error for error in each(_index_file, tasks, files) if error]


def _index_file(
    file: Path, out: Path, given: Given, stages: dict[str, Any], formats: Sequence[str], embed: bool
) -> None:
    try:
        turns, duration_s = indexer(**stages).index(lambda: read_blocks(file), given)
    except InputError as error:
        raise error if str(error).startswith(str(file)) else InputError(f"{file}: {error}") from None
    write_index(turns, file, out, formats=formats, embed_audio=embed, duration_s=duration_s)


def train_anchors(table: File) -> AnchorBank:
    """Train an anchor bank for ``method="paper"`` from a table of ``path,speaker``."""
    files: dict[str, list[Path]] = {}
    for row in read_table(Path(table), ["path", "speaker"]):
        files.setdefault(row["speaker"], []).append(row.file())
    speech = [
        AnchorSpeech.of(name, (block for path in paths for block in read_blocks(path)))
        for name, paths in progress(files.items(), what="anchors")
    ]
    try:
        return anchor_models.train_anchors(speech, AnchorTraining())
    except InputError as error:
        raise InputError(f"{table}: {error}") from error
