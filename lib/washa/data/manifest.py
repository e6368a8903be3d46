"""The open corpora of ``data_manifest.yaml``: where they are, and whether they are what the manifest says."""

import functools
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import soundfile
import yaml

from washa.compute import cached
from washa.core import InputError, choose, unknown
from washa.data.files import BUNDLE, cache_folder

_KINDS = ("demo", "open")
_LOSSLESS = (".wav", ".flac")
_CONTENT = (*_LOSSLESS, ".ogg", ".mp3", ".f0", ".rttm", ".transcription")


@functools.cache
def manifest() -> dict[str, dict[str, Any]]:
    """Return every corpus's entry."""
    return yaml.safe_load((BUNDLE / "data_manifest.yaml").read_text(encoding="utf-8"))


def check_kind(data: str) -> str:
    """Return ``data`` if it is a kind of data."""
    if data not in _KINDS:
        raise unknown("kind of data", data, _KINDS)
    return data


def entry(name: str) -> dict[str, Any]:
    """Return one corpus's entry."""
    return choose("corpus", name, manifest())


def split(name: str, part: str) -> list[str]:
    """Return the members of one part of a corpus's split."""
    return entry(name)["splits"][part].split()


def download_folder() -> Path:
    """Return the folder that ``washa fetch`` writes to."""
    return cache_folder() / "data"


def find(name: str) -> Path | None:
    """Return a corpus's folder on ``WASHA_DATA`` or among the downloads, after checking its digest."""
    searched = [Path(part).expanduser() for part in os.environ.get("WASHA_DATA", "").split(os.pathsep) if part]
    for folder in (root.absolute() / name for root in [*searched, download_folder()]):
        if folder.is_dir():
            if digest(content_files(folder), folder) != entry(name)["digest"]:
                raise InputError(f"{folder}: differs from the manifest's {name}; move it away and run `washa fetch`")
            return folder
    return None


def content_files(folder: Path, suffixes: tuple[str, ...] = _CONTENT) -> list[Path]:
    """Return the audio and label files below a folder, without the hidden ones that file managers leave."""
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in suffixes and not p.name.startswith("."))


def stamps(files: Iterable[Path]) -> tuple[tuple[str, int, int, int], ...]:
    """Return what changes when any of the files does, so that their contents are read only once."""
    return tuple((str(file.absolute()), (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files)


def digest(files: Iterable[Path], root: Path) -> str:
    """Return a digest of a corpus. Lossless audio counts by its samples, so WAV and FLAC copies agree."""
    return _digest(stamps(files), str(root.absolute()))


@cached
def _digest(files: tuple[tuple[str, int, int, int], ...], root: str) -> str:
    lines = []
    for file in (Path(stamp[0]) for stamp in files):
        name = file.relative_to(root)
        if file.suffix.lower() in _LOSSLESS:
            try:
                name, content = name.with_suffix(""), soundfile.read(file, dtype="int16")[0].tobytes()
            except soundfile.SoundFileError as error:
                raise InputError(f"{file}: not audio, or damaged") from error
        else:
            content = file.read_bytes()
        lines.append(f"{name.as_posix()} {hashlib.sha256(content).hexdigest()}\n")
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def file_digest(files: Iterable[Path]) -> str:
    """Return a digest of a user's files, in order, whatever their names."""
    return _file_digest(stamps(files))


@cached
def _file_digest(files: tuple[tuple[str, int, int, int], ...]) -> str:
    whole = hashlib.sha256()
    for name, *_ in files:
        with Path(name).open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()
