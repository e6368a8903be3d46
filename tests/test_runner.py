import csv
import json
import subprocess
import sys

import nbformat
import pytest

from conftest import ROOT
from washa import lab, sweeps
from washa.core import InputError
from washa.parameters import convert, find_notebooks, resolve

PARAMETERS = 'name: str = "a"\nsizes: list[float] = [1]\nfail: bool = False\nout: str = ""'
BODY = """
import sys
from pathlib import Path
(Path(out) / "tables").mkdir(exist_ok=True)
(Path(out) / "tables" / "NN_sums.csv").write_text(f",total\\n007,{sum(sizes)}\\n")
with open(Path(out) / "visits", "a") as file:
    print(repr(name), sys.executable, file=file)
"""


@pytest.fixture
def notebook(tmp_path):
    def write(stem, last="assert not fail, 'as asked'"):
        cells = [nbformat.v4.new_code_cell(source) for source in (PARAMETERS, BODY.replace("NN", stem[:2]), last)]
        cells[0].metadata.tags = ["parameters"]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / f"{stem}.ipynb"
        )
        return tmp_path / f"{stem}.ipynb"

    return write


@pytest.mark.parametrize(
    ("written", "kind", "value"),
    [
        ("007", "str", "007"),
        ("19_198", "str", "19_198"),
        ("007", "int", 7),
        ("false", "bool", False),
        ("1e-3", "float", 0.001),
        ("10", "list[float]", [10.0]),
        ("[1, 2]", "list[int]", [1, 2]),
    ],
)
def test_values_get_their_declared_type(written, kind, value):
    assert repr(convert("x", written, kind)) == repr(value)


@pytest.mark.parametrize(
    ("written", "kind"),
    [("19_198", "int"), ("1.5", "int"), ("nan", "float"), ("maybe", "bool"), ("", "list[int]"), (["1"], "int")],
)
def test_other_values_are_refused(written, kind):
    with pytest.raises(InputError):
        convert("x", written, kind)


def test_notebooks_go_by_number_or_name():
    assert {notebook.name for notebook in find_notebooks(["1", "01", "f0_extraction", "01_f0_extraction.ipynb"])} == {
        "01_f0_extraction"
    }


def test_a_typo_fails_before_any_work(refused, tmp_path):
    assert "did you mean 'snrs'" in refused("run", "02", "--set", "snr=10", "--out", tmp_path / "out")
    assert "no notebook" in refused("run", "42", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_run_uses_its_own_python_survives_a_failure_and_resumes(washa, refused, notebook, tmp_path, monkeypatch):
    (other := tmp_path / "jupyter" / "kernels" / "python3").mkdir(parents=True)
    (other / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "other", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.chdir(tmp_path)
    command = ["run", notebook("91_bad", "open('mended')"), notebook("92_good"), "--set", "name=007", "--out", "out"]

    status, _, message = washa(*command)
    assert status == 3
    assert "91_bad.ipynb, cell 4: FileNotFoundError" in message
    assert nbformat.read("out/91_bad.ipynb", 4).cells[-1].outputs[0].output_type == "error"
    (tmp_path / "mended").touch()
    status, printed, _ = washa(*command)
    assert (status, "92_good: already done" in printed) == (0, True)
    assert (tmp_path / "out" / "visits").read_text() == f"'007' {sys.executable}\n" * 3
    assert json.loads((tmp_path / "out" / "run.json").read_text())["parameters"]["92_good"]["name"] == "007"
    assert "another run" in refused(*command, "--set", "sizes=2")
    assert "other files" in refused(*command[:-1], ".")


MEETING = """
import os, time
(Path(out) / f"{os.getpid()}.jobs").write_text(os.environ["WASHA_JOBS"])
for _ in range(1200):
    if met := len(list(Path(out).glob("*.jobs"))) == 2:
        break
    time.sleep(0.05)
assert met
"""


def test_two_notebooks_run_at_once_and_share_the_workers(washa, notebook, tmp_path):
    notebooks = [notebook(stem, MEETING) for stem in ("91_a", "92_b")]
    assert washa("run", *notebooks, "--jobs", 6, "--out", tmp_path / "out")[0] == 0
    assert [path.read_text() for path in tmp_path.glob("out/*.jobs")] == ["3", "3"]


def test_a_sweep_runs_in_parallel_resumes_and_gathers(notebook, tmp_path):
    (tmp_path / "sweep.yaml").write_text(
        f"notebooks: [{notebook('93_sum')}]\ngrid:\n  sizes: [1, [2, 3]]\n  name: [007, =x]\n"
    )
    command = [sys.executable, "-m", "washa", "run", "--sweep", "sweep.yaml", "--out", "out", "--jobs", "2"]
    subprocess.run(command, cwd=tmp_path, check=True)
    (tmp_path / "out" / "003" / "93_sum.ipynb").unlink()  # as if it had been interrupted
    subprocess.run(command, cwd=tmp_path, check=True)
    assert [len(path.read_text().splitlines()) for path in sorted(tmp_path.glob("out/*/visits"))] == [1, 1, 2, 1]
    rows = list(csv.reader((tmp_path / "out" / "sweep.csv").read_text().splitlines()))
    assert rows[0] == ["point", "sizes", "name", "notebook", "table", "row", "column", "value"]
    assert rows[1::3] == [
        ["001", "1.0", "007", "93_sum", "sums", "007", "total", "1.0"],
        ["004", "2.0 3.0", "'=x", "93_sum", "sums", "007", "total", "5.0"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "grid: [1]",
        "grid: {a: [",
        "grid: {sede: [1]}",
        "grids: {}\ngrid: {seed: [1]}",
        "set: {seed: 1}\ngrid: {seed: [1]}",
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(refused, tmp_path, text):
    (tmp_path / "sweep.yaml").write_text(text)
    refused("run", "--sweep", tmp_path / "sweep.yaml", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_example_sweep_is_valid():
    names, fixed, grid = sweeps.read_sweep(ROOT / "docs" / "sweep.yaml")
    (parameters,) = resolve(find_notebooks(names), fixed | {name: values[-1] for name, values in grid.items()}).values()
    assert (parameters["snrs"], parameters["preset"]) == ([20, 10], "literal")


def test_lab_copies_never_replace_a_readers_edits(tmp_path):
    lab.copy_notebooks(tmp_path)
    (tmp_path / "00_start.ipynb").write_text("my edits")
    (tmp_path / "01_f0_extraction.ipynb").unlink()
    lab.copy_notebooks(tmp_path)
    assert (tmp_path / "00_start.ipynb").read_text() == "my edits"
    assert len(list(tmp_path.iterdir())) == 9


@pytest.mark.parametrize("command", ["run", "lab", "fetch", "pitch", "enroll", "verify", "index", "anchors"])
def test_help_has_an_example(washa, command):
    status, printed, _ = washa(command, "--help")
    assert (status, f"Example:\n    washa {command}" in printed) == (0, True), printed
