"""Models on disk: frozen dataclasses as ``.npz`` files with a format version and no pickle.

Each array is named by its path through the dataclasses, such as ``models.means``. Renaming a field therefore changes
the format: raise `VERSION`, and migrate the old names in `load`.
"""

import dataclasses
import types
import typing
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from washa.core import InputError
from washa.data.files import replacing

VERSION = 1
T = TypeVar("T")


def save(model: object, path: Path) -> None:
    """Write a dataclass, all of it or none."""
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=VERSION, **dict(_flatten(model, "")))


def load(kind: type[T], path: Path) -> T:
    """Read a file that `save` wrote from a ``kind``."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        if (version := int(arrays["format_version"])) > VERSION:
            raise InputError(f"{path}: is in format {version}, from a later washa; this one reads up to {VERSION}")
        if (found := str(arrays["class"])) != kind.__name__:
            raise InputError(f"{path}: holds {found}, where {kind.__name__} is needed")
        return _restore(kind, arrays, "")
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or 'damaged'}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: damaged, or not a washa {kind.__name__} file") from error


def _flatten(value: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    if dataclasses.is_dataclass(value):
        yield f"{prefix}class", type(value).__name__
        for field in dataclasses.fields(value):
            yield from _flatten(getattr(value, field.name), f"{prefix}{field.name}.")
    elif isinstance(value, tuple) and not all(isinstance(item, str | int) for item in value):
        yield f"{prefix}count", len(value)
        for number, item in enumerate(value):
            yield from _flatten(item, f"{prefix}{number}.")
    else:
        yield prefix[:-1], value


def _restore(kind: Any, arrays: Mapping[str, Any], prefix: str) -> Any:
    if isinstance(kind, types.UnionType):
        kind = {option.__name__: option for option in typing.get_args(kind)}[str(arrays[f"{prefix}class"])]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{f.name: _restore(f.type, arrays, f"{prefix}{f.name}.") for f in dataclasses.fields(kind)})
    if f"{prefix}count" in arrays:
        count = int(arrays[f"{prefix}count"])
        return tuple(_restore(typing.get_args(kind)[0], arrays, f"{prefix}{number}.") for number in range(count))
    array = arrays[prefix[:-1]]
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(prefix)
    if typing.get_origin(kind) is tuple:
        return tuple(array.tolist())
    return kind(array) if kind in (bool, int, float, str) else array
