"""The shape of the repository: imports, splits, published notebooks."""

import ast
import itertools
import json
import re

import pytest

from conftest import ROOT
from washa import published
from washa.data.digits import demo_corpus
from washa.data.manifest import manifest, split
from washa.experiments.claims import CLAIMS, COLUMNS

PACKAGE = ROOT / "lib" / "washa"
#: A part may import only those in earlier layers.
LAYERS = [
    {"core", "lanes", "progress"},
    {"signal", "mixtures"},
    {"turns", "verification", "indexing"},
    {"metrics", "beyond"},
    {"data", "compute"},
    {"models", "published", "parameters"},
    {"report.colours", "report.timeline"},
    {"api"},
    {"experiments"},
    {"report", "models.recipes", "runner"},
    {"sweeps", "lab"},
    {"cli"},
    {"__main__", "__init__"},
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def part_of(module):
    return max(
        ((part, n) for n, layer in enumerate(LAYERS) for part in layer if f"{module}.".startswith(f"{part}.")),
        key=lambda found: len(found[0]),
    )


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        part, layer = part_of(".".join(path.relative_to(PACKAGE).with_suffix("").parts))
        for name in imports(path):
            if name.startswith("washa."):
                other, other_layer = part_of(name.removeprefix("washa."))
                together = {part, other} in ({"data", "compute"}, {"report.colours", "report.timeline"})
                assert other == part or other_layer < layer or together, f"{path.name} imports {name}"
            assert not name.startswith("joblib") or part == "compute"
            assert not name.startswith("torch") or part == "models.recipes"


def test_no_split_shares_a_member():
    for name, entry in manifest().items():
        parts = [
            set(split(name, part)) for part in entry.get("splits", {}) if not re.search("high_pitched|rounds", part)
        ]
        assert all(not one & other for one, other in itertools.combinations(parts, 2)), name
    assert not set(split("arabic-digits", "train_rounds")) & set(split("arabic-digits", "test_rounds"))
    assert [len(set(split("arabic-digits", g)) & set(split("arabic-digits", "high_pitched"))) for g in "ABC"] == [
        3,
        3,
        3,
    ]
    assert set(split("librispeech-test-clean-part", "development")) <= set(
        split("librispeech-test-clean", "development")
    )
    assert [len(split("librispeech-test-clean", part)) for part in ("development", "evaluation")] == [20, 20]
    assert len({utterance.source for utterance in demo_corpus(0).utterances}) == len(demo_corpus(0).utterances)


def test_every_claim_is_published_from_real_speech():
    claims = published.claims()
    assert tuple(claims.columns) == COLUMNS
    assert sorted(claims.id) == sorted(CLAIMS)
    assert "demo only" not in set(claims.verdict)


def test_packaged_models_stay_under_10_mb():
    assert sum(path.stat().st_size for path in PACKAGE.glob("models/*.npz")) < 10e6


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_published_notebook_holds_outputs_and_nothing_else_of_the_run(path):
    text = path.read_text()
    notebook = json.loads(text)
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert set(notebook["metadata"]) == {"kernelspec", "language_info"}
    assert all(set(cell["metadata"]) <= {"tags", "jupyter"} and cell["execution_count"] for cell in code)
    assert not re.search(r"injected-parameters|widget-view|[ \"=:(]/(home|Users|root|tmp|work)/|demo only</td>", text)
    for output in (output for cell in code for output in cell["outputs"]):
        assert output["output_type"] != "error"
        assert "data:audio" not in json.dumps(output) or "data-synthesized" in json.dumps(output)
