"""Where washa's own files are, and how any file is read as text or replaced."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from washa.core import InputError

PACKAGE = Path(__file__).parents[1]
#: The notebooks, the manifest and the published results: inside a wheel, or at the top of a checkout.
BUNDLE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]


def cache_folder() -> Path:
    """Return the folder for downloads and cached results: ``WASHA_CACHE``, or the user's cache."""
    import platformdirs

    return Path(os.environ.get("WASHA_CACHE") or platformdirs.user_cache_dir("washa")).absolute()


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


def make_folder(path: Path) -> None:
    """Create an output folder."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be used as a folder ({error.strerror})") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path, and move the draft to ``path`` once it is whole. Readers never see half a file."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder, and a file's name is needed")
    make_folder(path.parent)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file, all of it or none."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, all of it or none."""
    write_bytes(path, text.encode())
