"""washa as a user has it: installed from a wheel, in an empty folder outside the checkout, with no network."""

import csv
import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import pytest

from conftest import ROOT
from washa.data.tables import read_table

pytestmark = pytest.mark.xdist_group("wheel")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Return a function that runs the installed command. The libraries are borrowed from this environment."""
    top = tmp_path_factory.mktemp("wheel")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "--wheel-dir", top, ROOT], check=True
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", top / "env"], check=True)
    subprocess.run(
        [*pip, "--python", top / "env/bin/python", "install", "--no-deps", "--no-index", *top.glob("*.whl")], check=True
    )
    (next(top.glob("env/lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (folder := top / "empty").mkdir()
    environment = os.environ | {
        "WASHA_DATA": "",
        "WASHA_JOBS": "2",
        "WASHA_MIRROR": "nowhere:",
        "WASHA_CACHE": str(top / "cache"),
    }

    def run(*arguments, program="washa"):
        done = subprocess.run(
            [top / "env/bin" / program, *map(str, arguments)],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        return done.stdout

    assert run("-c", "import washa; print(washa.__file__)", program="python").startswith(str(top))
    run.folder = folder
    return run


@pytest.fixture(scope="module")
def demo_run(installed):
    printed = installed("run", "--data", "demo")
    return next((installed.folder / "runs").iterdir()), printed


def test_every_notebook_runs_on_demo_data(demo_run):
    out, printed = demo_run
    assert printed.strip().endswith("washa run --data open")
    assert sorted(json.loads((out / "run.json").read_text())["seconds"]) == sorted(
        p.stem for p in ROOT.glob("notebooks/*.ipynb")
    )
    assert {row["verdict"] for row in csv.DictReader((out / "claims.csv").read_text().splitlines())} == {"demo only"}
    for figure in out.glob("figures/*.png"):
        assert figure.with_suffix(".pdf").exists()
        assert (out / "numbers" / f"{figure.stem}.csv").exists()
    assert {path.stem for path in out.glob("tables/*.tex")} == {path.stem for path in out.glob("tables/*.csv")} != set()


@pytest.mark.parametrize("number", range(1, 9))
def test_solutions_are_right_and_sliders_are_there(demo_run, number):
    cells = nbformat.read(next(demo_run[0].glob(f"0{number}_*.ipynb")), 4).cells
    solutions = [cell for cell in cells if "solution" in cell.metadata.get("tags", [])]
    assert 2 <= len(solutions) <= 3
    for cell in solutions:  # a kernel may send one printed line in several parts
        assert "".join(output.get("text", "") for output in cell.outputs).endswith("Correct.\n")
    assert number > 5 or "widget-view" in json.dumps(cells)


def test_the_commands_work(installed, demo_run):
    files = demo_run[0] / "recordings"
    attempt = read_table(files / "enrolment.csv", ["path", "text"])[0]
    installed("pitch", attempt.file(), "--out", "pitch")
    installed("enroll", files / "enrolment.csv", "--out", "voices.npz")
    assert installed("verify", "voices.npz", attempt.file(), "--claim", "M01", "--prompt", attempt["text"]).startswith(
        "accept\t"
    )
    installed("index", files / "meeting.flac", "--out", "index", "--method", "paper", "--speakers", 4)
    assert {path.name for path in installed.folder.glob("*/*.*")} == {
        f"{Path(attempt['path']).stem}.csv",
        "meeting.rttm",
        "meeting.html",
    }


def test_notebooks_take_a_users_own_corpora(installed, demo_run):
    files = demo_run[0] / "recordings"
    (files / "all.csv").write_text((files / "enrolment.csv").read_text() + (files / "background.csv").read_text())
    (files / "talks.csv").write_text("path,rttm\nmeeting.flac,meeting.rttm\n")
    tables = {"corpus_table": "all.csv", "recordings_table": "talks.csv", "anchors_table": "background.csv"}
    settings = [
        *(f"{name}={files / table}" for name, table in tables.items()),
        "preset=literal",
        "snrs=20",
        "components_to_compare=4",
    ]
    installed("run", "02", "04", "05", *(f"--set={setting}" for setting in settings), "--out", "runs/own")
    claims = list(csv.DictReader((installed.folder / "runs/own/claims.csv").read_text().splitlines()))
    assert (claims[0]["id"], claims[0]["data"]) == ("sp-beats-late-20", "all.csv")
    assert "demo only" not in {claim["verdict"] for claim in claims}
