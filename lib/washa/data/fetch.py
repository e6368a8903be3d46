"""Downloading the manifest's corpora. A corpus counts as fetched only once it is whole and its digest is right."""

import os
import re
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import pooch

from washa.data import manifest
from washa.data.derived import DERIVATIONS
from washa.data.files import write_bytes

ANNOUNCEMENT = "Downloading "  #: how the line begins that `washa run` passes on from a notebook to the terminal


class FetchError(RuntimeError):
    """A corpus could not be downloaded."""


def notebook_corpora() -> list[str]:
    """Return the corpora that the notebooks need on ``open`` data."""
    return [name for name, entry in manifest.manifest().items() if not entry.get("optional")]


def locate(name: str) -> Path:
    """Return a corpus's folder, downloading it if it is on neither ``WASHA_DATA`` nor in the cache."""
    manifest.entry(name)
    return manifest.find(name) or _fetch(name)


def _fetch(name: str) -> Path:
    entry, target = manifest.entry(name), manifest.download_folder() / name
    target.parent.mkdir(parents=True, exist_ok=True)
    print(f"{ANNOUNCEMENT}{name} ({entry['download']}). Licence: {entry['licence']}.", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".fetching-") as scratch:
        folder = Path(scratch, name)
        for source in entry["sources"]:
            _collect(source, folder, Path(scratch))
        if "derive" in entry:
            DERIVATIONS[entry["derive"]](folder)
        if manifest.digest(manifest.content_files(folder), folder) != entry["digest"]:
            raise FetchError(f"{name}: the download does not match the manifest's digest, and was discarded")
        try:
            folder.rename(target)
        except OSError:
            if not target.is_dir():  # otherwise another process has fetched it meanwhile
                raise
    return target


def _collect(source: dict[str, Any], folder: Path, scratch: Path) -> None:
    """Fetch plain files (``each`` fills ``{}`` in ``url`` and ``to``), or ``take`` members from an archive."""
    for item in source.get("each", "_").split():
        download = _download(source["url"].format(item), source.get("sha256"), scratch)
        if "take" not in source:
            write_bytes(folder / source["to"].format(item), download.read_bytes())
            continue
        try:
            with tarfile.open(download, "r|gz") as archive:
                for member in archive:
                    for pattern, name in source["take"].items():
                        match = re.fullmatch(f"[^/]+/{pattern}", member.name)
                        if match and ".." not in member.name and (content := archive.extractfile(member)):
                            write_bytes(folder / match.expand(name), content.read())
                            break
        except (tarfile.TarError, EOFError) as error:
            raise FetchError(f"{source['url']}: the archive is damaged ({error})") from error
        download.unlink()


def _download(url: str, sha256: str | None, scratch: Path) -> Path:
    if mirror := os.environ.get("WASHA_MIRROR"):
        url = f"{mirror.rstrip('/')}/{url.removeprefix('https://')}"
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16, timeout=60)
    try:
        return Path(pooch.retrieve(url, sha256, path=scratch, downloader=downloader))
    except (OSError, ValueError) as error:
        cause = "its digest is wrong" if "hash" in str(error) else str(error).splitlines()[0]
        raise FetchError(f"{url}: the download failed: {cause}") from error
