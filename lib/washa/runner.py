"""Running notebooks through papermill into a folder that can be resumed."""

import csv
import hashlib
import io
import itertools
import json
import logging
import platform
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from tqdm import tqdm

from washa.compute import library_versions, package_digest, two_at_a_time
from washa.core import InputError
from washa.data.fetch import ANNOUNCEMENT
from washa.data.files import make_folder, read_text, write_text
from washa.data.tables import write_table
from washa.experiments.claims import COLUMNS
from washa.parameters import Notebook, Written, find_notebooks, resolve


class Outcome(NamedTuple):
    """What to tell the user at the end."""

    summary: str
    failures: list[Exception]

    @property
    def bad_input(self) -> bool:
        return all(isinstance(failure, InputError) for failure in self.failures)


class OwnKernelSpecs(KernelSpecManager):
    """Knows this Python alone, whichever other ``python3`` kernel is installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | {"kernel_dirs": []})


class _OwnKernel(AsyncKernelManager):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, kernel_spec_manager=OwnKernelSpecs())
        if sys.platform != "win32":  # a socket file that only this user can open, and no port to race for
            self.transport, self.ip = "ipc", str(Path(tempfile.gettempdir(), f"washa-{uuid.uuid4().hex[:12]}"))

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        # What cells print is kept in the notebook. The process's own stream holds only the noise of shutting down.
        await super().start_kernel(**options, stderr=subprocess.DEVNULL)


class _Downloads(io.TextIOBase):
    """Takes a notebook's messages, and shows those of downloads, during which a run would look stuck."""

    def write(self, text: str) -> int:
        for line in text.splitlines():
            if line.startswith(ANNOUNCEMENT):
                tqdm.write(line, file=sys.stderr)
        return len(text)


def new_folder() -> Path:
    """Create a folder under ``runs/`` that no other run has."""
    stamp = time.strftime("%Y-%m-%d-%H%M%S")
    make_folder(Path("runs"))
    for number in itertools.count(1):
        try:
            (folder := Path("runs", stamp + f"-{number}" * (number > 1))).mkdir()
            break
        except FileExistsError:
            continue
    return folder


def claim_folder(record: Path, identity: dict[str, Any]) -> dict[str, Any]:
    """Start a record in an empty folder, or return the one that the same run left there."""
    make_folder(record.parent)
    if not record.exists():
        if any(not path.name.startswith(".") for path in record.parent.iterdir()):
            raise InputError(f"{record.parent}: holds other files; choose an empty or a new folder")
        write_text(record, json.dumps(identity, indent=2))
    try:
        found = json.loads(read_text(record))
        differing = [name for name, value in identity.items() if found.get(name) != value]
    except (ValueError, AttributeError) as error:
        raise InputError(f"{record}: damaged; choose another folder") from error
    if differing:
        raise InputError(f"{record.parent}: holds another run (its {differing[0]} differ); choose another folder")
    return found


def run(
    names: Sequence[str], values: Mapping[str, Written], out: Path | None, *, say: Callable[[str], None]
) -> Outcome:
    """Run notebooks. One that fails does not stop the others, and one that is done is not rerun."""
    notebooks = find_notebooks(names)
    parameters, out = resolve(notebooks, values), out or new_folder()
    code = {notebook.name: hashlib.sha256(notebook.code.encode()).hexdigest()[:16] for notebook in notebooks}
    versions = {"python": platform.python_version(), "washa": version("washa"), **library_versions()}
    identity = {"parameters": parameters, "code digests": {"washa": package_digest(), **code}, "versions": versions}
    record, failures = claim_folder(out / "run.json", identity), []
    record["seed"] = next((given["seed"] for given in parameters.values() if "seed" in given), None)
    seconds, data = record.setdefault("seconds", {}), record.setdefault("data", {})
    waiting = []
    for notebook in notebooks:
        given = parameters[notebook.name]
        # A user's files may have changed since. If they have not, the cache makes the rerun quick.
        names_files = any(isinstance(v, str) and v and name != "data" and Path(v).exists() for name, v in given.items())
        if notebook.name in seconds and (out / notebook.path.name).exists() and not names_files:
            say(f"{notebook.name}: already done")
            continue
        waiting.append(notebook)
        seconds.pop(notebook.name, None)
        for stale in out.glob(f"*/{notebook.name[:2]}_*"):
            stale.unlink()
    write_text(out / "run.json", json.dumps(record, indent=2))

    def timed(notebook: Notebook) -> tuple[str, Exception | None, float]:
        started = time.perf_counter()
        failure = _execute(notebook, parameters[notebook.name], out / notebook.path.name)
        return notebook.name, failure, time.perf_counter() - started

    for name, failure, took_s in two_at_a_time(timed, waiting):
        if failure:
            failures.append(failure)
        else:
            seconds[name] = round(took_s, 1)
        for sources in out.glob(f"numbers/{name[:2]}_data.json"):
            data[name] = json.loads(read_text(sources))
        write_text(out / "run.json", json.dumps(record, indent=2))
        say(f"{name}: {'FAILED' if failure else f'{took_s:.0f} s'}")
    claims = [row for part in sorted(out.glob("numbers/*_claims.csv")) for row in _rows(part)]
    write_table(
        out / "claims.csv",
        COLUMNS,
        ([_number(row[column]) if column in COLUMNS[5:9] else row[column] for column in COLUMNS] for row in claims),
    )
    return Outcome(_summary(claims, out, demo=any(row["verdict"] == "demo only" for row in claims)), failures)


def _execute(notebook: Notebook, parameters: dict[str, Any], executed: Path) -> Exception | None:
    """Run one notebook, and return what went wrong, if anything."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    given = parameters | ({"out": str(executed.parent)} if "out" in notebook.types else {})
    try:
        papermill.execute_notebook(
            notebook.path, executed, given, kernel_name="python3", kernel_manager_class=_OwnKernel,
            progress_bar=sys.stderr.isatty() and {"desc": notebook.name, "leave": False},
            request_save_on_cell_execute=False, stderr_file=_Downloads(),
        )  # fmt: skip
    except papermill.PapermillExecutionError as error:
        if error.ename == "InputError":
            return InputError(f"{executed}, cell {error.exec_count}: {error.evalue}")
        return RuntimeError(f"{executed}, cell {error.exec_count}: {error.ename}: {error.evalue}")
    except DeadKernelError:
        return RuntimeError(f"{executed}: the kernel died, perhaps for lack of memory")
    return None


def _rows(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(read_text(table).splitlines()))


def _number(text: str) -> float | str:
    return float(text) if text else ""


def _summary(claims: list[dict[str, str]], out: Path, *, demo: bool) -> str:
    lines = []
    if claims:
        lines = ["", f"{'claim':26}{'paper':>7}{'here':>8}  {'95% interval':18}verdict"]
    for row in claims:
        interval = f"{row['low']} to {row['high']}" if row["low"] else ""
        lines.append(f"{row['id']:26}{row['paper']:>7}{row['here']:>8}  {interval:18}{row['verdict']}")
    lines += ["", f"The notebooks, figures/, numbers/ and claims.csv are in {out}"]
    if demo:
        lines.append("That was synthesized speech, which decides nothing. For real speech: washa run --data open")
    return "\n".join(lines)
