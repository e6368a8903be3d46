"""Notebooks and the parameters that they declare. papermill would guess a value's type, and only warn of a typo."""

import ast
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from washa.core import InputError, unknown
from washa.data.files import BUNDLE, read_text
from washa.data.manifest import check_kind

Written = str | list[str]  #: a value as a user wrote it
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SCALARS: dict[str, Any] = {"str": str, "int": int, "float": float, "bool": lambda text: _TRUTH[text.lower()]}


@dataclass(frozen=True)
class Notebook:
    """A notebook's file, its code, and its parameters' types and defaults."""

    path: Path
    code: str
    types: dict[str, str]
    defaults: dict[str, Any]

    @staticmethod
    def read(path: Path) -> "Notebook":
        text = read_text(path)
        try:
            cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
            source = "\n".join("".join(c["source"]) for c in cells if "parameters" in c["metadata"].get("tags", []))
            declared = [n for n in ast.parse(source).body if isinstance(n, ast.AnnAssign) and n.value]
            types = {ast.unparse(node.target): ast.unparse(node.annotation) for node in declared}
            defaults = {ast.unparse(node.target): ast.literal_eval(node.value or "") for node in declared}
        except (ValueError, KeyError, TypeError, SyntaxError) as error:
            raise InputError(f"{path}: not a notebook with plain values in its parameters cell") from error
        return Notebook(path.absolute(), "\n".join("".join(cell["source"]) for cell in cells), types, defaults)

    @property
    def name(self) -> str:
        return self.path.stem


def packaged_notebooks() -> list[Path]:
    return sorted((BUNDLE / "notebooks").glob("*.ipynb"))


def find_notebooks(names: Sequence[str]) -> list[Notebook]:
    """Return the notebooks with the given numbers, names or paths; with none given, all of washa's."""
    known = {path.stem: path for path in packaged_notebooks()}
    chosen: dict[str, Path] = {}
    for name in names or known:
        matches = [p for stem, p in known.items() if name.removesuffix(".ipynb").zfill(2) in (stem, stem[:2], stem[3:])]
        if name.endswith(".ipynb") and Path(name).is_file():
            matches = [Path(name)]
        if not matches:
            raise unknown("notebook", name, known)
        if chosen.setdefault(matches[0].stem, matches[0]) != matches[0]:
            raise InputError(f"{name}: two notebooks of one run cannot have the same name")
    return [Notebook.read(path) for path in chosen.values()]


def read_settings(settings: Iterable[str]) -> dict[str, Written]:
    """Read ``NAME=VALUE`` pairs."""
    values: dict[str, Written] = {}
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--set {setting}: write it as NAME=VALUE")
        if values.setdefault(name, value) != value:
            raise InputError(f"the parameter {name!r} is given two values")
    return values


def convert(name: str, written: Written, kind: str) -> Any:
    """Return a value as its declared type. A list may be one value, or several with commas."""
    if kind.startswith("list["):
        items = written if isinstance(written, list) else written.strip("[]").split(",")
        return [convert(name, item.strip(), kind[5:-1]) for item in items or [""]]
    try:
        if not isinstance(written, str) or (kind != "str" and "_" in written):  # Python reads 19_198 as a number
            raise ValueError(written)
        value = _SCALARS[kind](written)
        if kind == "float" and not math.isfinite(value):
            raise ValueError(written)
    except (ValueError, KeyError) as error:
        raise InputError(f"the parameter {name!r} takes {kind}, and {written!r} is not one") from error
    return value


def resolve(notebooks: Sequence[Notebook], values: Mapping[str, Written]) -> dict[str, dict[str, Any]]:
    """Return each notebook's parameters: its defaults, with the given values wherever it declares them."""
    declared = sorted({name for notebook in notebooks for name in notebook.types} - {"out"})
    for name in values:
        if name not in declared:
            raise unknown("parameter in these notebooks named", name, declared)
    check_kind(str(values.get("data", "demo")))
    return {
        notebook.name: {
            name: convert(name, values[name], kind) if name in values else notebook.defaults[name]
            for name, kind in notebook.types.items()
            if name != "out"
        }
        for notebook in notebooks
    }
