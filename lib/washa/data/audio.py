"""Reading audio of any common format as 16 kHz mono, and writing it."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
import soxr

from washa.core import Floats, InputError
from washa.data.files import replacing
from washa.progress import progress
from washa.signal.frames import RATE

LIMIT_S = 24 * 3600
PHRASE_LIMIT_S = 60  # forward-backward takes time in the cube of a phrase's length
_BLOCK = 1 << 18  # samples a channel
_OPTIONS = {
    "protocol_whitelist": "none",  # a playlist must not pull in other files or addresses
    "max_size": "65536",  # bytes in a WAV packet; with FFmpeg's small ones most of the time goes on Python's calls
}


def read_blocks(path: Path, *, limit_s: float = LIMIT_S) -> Iterator[Floats]:
    """Decode a file's first sound track in blocks of float32, so that memory does not grow with its length."""
    try:
        # From an open file, because FFmpeg takes `meeting:1.m4a` for a protocol.
        with (
            path.open("rb") as file,
            av.open(file, "r", options=_OPTIONS, metadata_errors="ignore") as source,
        ):
            if not source.streams.audio:
                raise InputError(f"{path}: has no sound track")
            declared_s = (source.duration or 0) / av.time_base
            too_long = InputError(f"{path}: longer than the limit of {_spoken(limit_s)}")
            if declared_s > limit_s:
                raise too_long
            count = 0
            with progress(total=round(declared_s) or None, what=path.name, unit="s") as bar:
                for block in _decode(source):
                    count += len(block)
                    if count > limit_s * RATE:
                        raise too_long
                    if not np.isfinite(block).all():
                        raise InputError(f"{path}: has samples that are not numbers before {count / RATE:.1f} s")
                    bar.update(count // RATE - bar.n)
                    yield block
            if not count:
                raise InputError(f"{path}: holds no samples")
    except av.FFmpegError as error:
        raise InputError(f"{path}: not audio, or damaged ({error.strerror})") from error
    except OSError as error:
        empty = path.is_file() and not path.stat().st_size
        raise InputError(f"{path}: {'the file is empty' if empty else error.strerror}") from error


def read_audio(path: Path | str, *, limit_s: float = LIMIT_S) -> Floats:
    """Return a whole file as 16 kHz mono float32."""
    return np.concatenate(list(read_blocks(Path(path), limit_s=limit_s)))


def write_audio(path: Path | str, samples: Floats) -> None:
    """Write 16 kHz samples as 16-bit WAV or FLAC, by the extension."""
    import soundfile

    with replacing(Path(path)) as draft:
        soundfile.write(draft, np.clip(samples, -1, 1), RATE, "PCM_16", format=Path(path).suffix[1:])


def _spoken(seconds: float) -> str:
    return f"{seconds / 3600:g} hours" if seconds >= 3600 else f"{seconds:g} s"


def _decode(source: Any) -> Iterator[Floats]:
    stream = source.streams.audio[0]
    # A video's sound may start after its picture, and times are the player's.
    late_s = float((stream.start_time or 0) * (stream.time_base or 0)) - (source.start_time or 0) / av.time_base
    late = round(late_s * RATE)
    for start in range(0, late, _BLOCK):
        yield np.zeros(min(_BLOCK, late - start), np.float32)
    # Joined files may change rate or channels midway.
    for (rate, *_), frames in itertools.groupby(_frames(source), lambda f: (f.rate, f.layout.name, f.format.name)):
        resampler = soxr.ResampleStream(rate, RATE, 1) if rate != RATE else None
        covariance: Floats | float = 0.0
        for channels in _gathered(frames):
            if len(channels) > 1:
                centred = channels - channels.mean(axis=1, keepdims=True)
                covariance = covariance + (centred @ centred.T).astype(float)
                channels = _mix(covariance) @ channels
            yield resampler.resample_chunk(channels.ravel()) if resampler else channels.ravel()
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _gathered(frames: Iterable[Any]) -> Iterator[Floats]:
    """Join a decoder's small frames into float blocks of shape (channels, samples)."""
    queue = av.AudioFifo()
    for frame in itertools.chain(frames, [None]):
        if frame is not None:
            frame.pts = None
            queue.write(frame)
        if (frame is None or queue.samples >= _BLOCK) and (block := queue.read()):
            raw = block.to_ndarray()
            samples = (raw if block.format.is_planar else raw.reshape(block.samples, -1).T).astype(np.float32, "C")
            if raw.dtype.kind != "f":
                samples *= 2.0 ** (1 - 8 * raw.itemsize)
                samples -= raw.dtype.kind == "u"
            yield samples


def _frames(source: Any) -> Iterator[Any]:
    """Decode every packet. MP3 files joined end to end keep a tag between them, which players skip too."""
    stream, decoded = source.streams.audio[0], False
    for packet in source.demux(stream):
        try:
            yield from packet.decode()
            decoded = True
        except av.InvalidDataError:
            if not (decoded and source.format.name == "mp3"):
                raise


def _mix(covariance: Floats) -> Floats:
    """Return weights that average the channels, turning over any that opposes the loudest one."""
    power = np.diag(covariance)
    loudest = np.argmax(power)
    opposed = covariance[loudest] < -0.3 * np.sqrt(power * power[loudest])
    return (np.where(opposed, -1, 1) / len(power)).astype(np.float32)
