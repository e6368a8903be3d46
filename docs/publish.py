"""``make publish``: run every notebook on real speech, and copy its outputs and figures into the repository."""

import shutil
import sys
import tempfile
from pathlib import Path

import nbformat

from washa import runner
from washa.parameters import packaged_notebooks

ROOT = Path(__file__).resolve().parents[1]
WIDGET = "application/vnd.jupyter.widget-view+json"


def copy_outputs(executed: Path, source: Path) -> None:
    """Put a run's outputs into the source notebook, and nothing else of the run."""
    outputs = {cell.id: cell.outputs for cell in nbformat.read(executed, 4).cells if cell.cell_type == "code"}
    notebook = nbformat.read(source, 4)
    for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), start=1):
        cell.execution_count = count
        cell.outputs = [o for o in outputs[cell.id] if o.get("name") != "stderr" and WIDGET not in o.get("data", {})]
    nbformat.write(notebook, source)


def run(names: list[str], out: Path) -> Path:
    outcome = runner.run(names, {"data": "open"}, out, say=print)
    if outcome.failures:
        sys.exit("\n".join(map(str, outcome.failures)))
    return out


def main(work: Path) -> None:
    start, *others = packaged_notebooks()
    figures, results = ROOT / "figures", ROOT / "figures" / "results"
    done = run([path.stem for path in others], work / "others")
    for old in [*figures.glob("*.png"), *figures.glob("*.csv")]:
        old.unlink()
    for file in [*done.glob("figures/*.png"), *done.glob("tables/*.csv")]:
        shutil.copy(file, figures)
    for file in [*done.glob("results/*"), done / "claims.csv", done / "run.json"]:
        shutil.copy(file, results)
    for path in others:
        copy_outputs(done / path.name, path)
    shutil.rmtree(work / "start", ignore_errors=True)  # it shows the new claims, so it comes last and is never resumed
    copy_outputs(run([start.stem], work / "start") / start.name, start)


if len(sys.argv) > 1:  # a folder to keep the run in, so that it can be resumed
    main(Path(sys.argv[1]))
else:
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
