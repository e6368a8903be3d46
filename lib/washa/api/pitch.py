"""Tracking F0."""

from collections.abc import Callable, Sequence
from pathlib import Path

from washa.api.common import Audio, blocks_of, check_stems, each
from washa.beyond.layers import Network
from washa.beyond.salience import Salience
from washa.core import InputError, choose
from washa.data.files import make_folder, replacing
from washa.models import packaged
from washa.signal.frames import blockwise
from washa.signal.hough import Hough, PitchTrack

_TRACKERS: dict[str, Callable[[], Hough | Salience]] = {
    "robust": lambda: Salience(packaged(Network, "salience")),
    "paper": Hough,
}


def pitch_tracker(method: str) -> Hough | Salience:
    """Return a method's tracker."""
    return choose("method", method, _TRACKERS)()


def track_pitch(audio: Audio, *, method: str = "robust") -> PitchTrack:
    """Track F0 every 10 ms.

    Parameters
    ----------
    audio
        A file of any common format, or 16 kHz mono samples.
    method
        ``"robust"`` (50-550 Hz), or ``"paper"`` for the Hough tracker (60-400 Hz).

    Examples
    --------
    >>> track = washa.track_pitch("hello.wav")
    >>> track.f0_hz[track.voiced].mean()
    """
    tracker = pitch_tracker(method)
    return tracker.decide(blockwise(tracker.lines, blocks_of(audio), context=tracker.context))


def write_pitch(files: Sequence[Path], out: Path, *, method: str) -> list[InputError]:
    """Write ``<stem>.csv`` for each file, and return the errors of those that could not be read."""
    check_stems(files)
    make_folder(out)
    tasks = [(file, out / f"{file.stem}.csv", method) for file in files]
    return [error for error in each(_write_track, tasks, files) if error]


def _write_track(audio: Path, path: Path, method: str) -> None:
    track = track_pitch(audio, method=method)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write("time_s,f0_hz,voiced\n")
        file.writelines("%.2f,%.2f,%d\n" % row for row in zip(track.time_s, track.f0_hz, track.voiced, strict=True))  # noqa: UP031
