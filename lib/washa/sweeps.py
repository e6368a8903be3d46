"""A grid of notebook runs, in parallel, gathered into one tidy table."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import pandas as pd
import yaml

from washa import runner
from washa.compute import parallel_map
from washa.core import InputError, unknown
from washa.data.files import read_text
from washa.data.tables import write_table
from washa.parameters import Written, find_notebooks, resolve

MAX_POINTS = 1000
_SECTIONS = {"notebooks": list, "set": dict, "grid": dict}


def read_sweep(path: Path) -> tuple[list[str], dict[str, Written], dict[str, list[Written]]]:
    """Return a sweep's notebooks, fixed values and grid. Every value stays text until its declared type is known."""
    try:
        sweep = yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML: {' '.join(str(error).split())}") from error
    if not isinstance(sweep, dict) or not sweep.get("grid"):
        raise InputError(f"{path}: needs a `grid` that lists the values of each parameter to vary")
    if isinstance(sweep.get("notebooks"), str):
        sweep["notebooks"] = [sweep["notebooks"]]
    for name, section in sweep.items():
        if name not in _SECTIONS:
            raise InputError(f"{path}: {unknown('section', name, _SECTIONS)}")
        if not isinstance(section, _SECTIONS[name]):
            raise InputError(
                f"{path}: `{name}` must be a {'list' if name == 'notebooks' else 'mapping of names to values'}"
            )
    grid = {name: values if isinstance(values, list) and values else [values] for name, values in sweep["grid"].items()}
    return sweep.get("notebooks", []), sweep.get("set", {}), grid


def run_sweep(path: Path, names: Sequence[str], values: Mapping[str, Written], out: Path | None) -> runner.Outcome:
    """Run every point of a grid into a folder of its own. The command's notebooks and values win over the file's."""
    listed, fixed, grid = read_sweep(path)
    names, fixed = names or listed, {**fixed, **values}
    if both := sorted(grid.keys() & fixed.keys()):
        raise InputError(f"{path}: {both[0]!r} is both fixed and in the grid")
    points = [
        dict(zip(grid, point, strict=True))
        for point in itertools.islice(itertools.product(*grid.values()), MAX_POINTS + 1)
    ]
    if len(points) > MAX_POINTS:
        raise InputError(f"{path}: the grid has more than {MAX_POINTS} points")
    notebooks = find_notebooks(names)
    resolved = [resolve(notebooks, fixed | point) for point in points]
    out = out or runner.new_folder()
    runner.claim_folder(out / "sweep.json", {"points": resolved})
    folders = [out / f"{number:03}" for number in range(1, len(points) + 1)]
    tasks = [(Path.cwd(), names, fixed | point, folder) for point, folder in zip(points, folders, strict=True)]
    failures = [failure for found in parallel_map(_run_point, tasks, what="sweep") for failure in found]
    rows = [
        row
        for folder, parameters in zip(folders, resolved, strict=True)
        for row in _gather(folder, parameters, list(grid))
    ]
    write_table(out / "sweep.csv", ["point", *grid, "notebook", "table", "row", "column", "value"], rows)
    return runner.Outcome(f"{len(points)} points are gathered in {out / 'sweep.csv'}", failures)


def _run_point(start: Path, names: Sequence[str], values: Mapping[str, Written], folder: Path) -> list[Exception]:
    os.chdir(start)  # a cluster's worker starts elsewhere, and parameters may hold relative paths
    # Only the outermost map is parallel, and a kernel learns that from its environment.
    with mock.patch.dict(os.environ, WASHA_JOBS="1", WASHA_SCHEDULER=""):
        return runner.run(names, values, folder, say=lambda line: None).failures


def _gather(folder: Path, parameters: dict[str, dict[str, Any]], varied: list[str]) -> list[list[object]]:
    """Return a row for each cell of each table of one point's finished notebooks."""
    point = {name: value for given in parameters.values() for name, value in given.items()}
    labels = [" ".join(map(str, point[name])) if isinstance(point[name], list) else point[name] for name in varied]
    rows = []
    for notebook in json.loads(read_text(folder / "run.json"))["seconds"]:
        for file in sorted(folder.glob(f"tables/{notebook[:2]}_*.csv")):
            table = pd.read_csv(file, index_col=0, dtype={0: str}, keep_default_na=False, na_values=[""])
            cells = [(row, column, value) for column in table for row, value in table[column].dropna().items()]
            rows += [[folder.name, *labels, notebook, file.stem[3:], *cell] for cell in cells]
    return rows
