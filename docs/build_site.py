"""``make site``: build the book from the published notebooks, the manual and the docstrings. It needs no network."""

import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

ROOT = Path(__file__).resolve().parents[1]

with tempfile.TemporaryDirectory() as scratch:
    source = Path(scratch, "source")  # laid out as the repository is, so that its relative links hold
    for folder in ("docs", "notebooks", "figures"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns(".*", "*.py", "contents.md"))
    shutil.copy(ROOT / "CHANGELOG.md", source)
    front = [(ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "docs/contents.md")]
    (source / "index.md").write_text("\n".join(front), encoding="utf-8")
    shutil.rmtree(ROOT / "site", ignore_errors=True)
    options = ["--quiet", "--fail-on-warning", "--conf-dir", ROOT / "docs", "--doctree-dir", Path(scratch, "doctrees")]
    status = build_main([*map(str, options), str(source), str(Path(scratch, "site"))])  # MyST-NB litters beside it
    shutil.move(Path(scratch, "site"), ROOT / "site")
print("The book is in site/index.html" if status == 0 else "The book has faults")
sys.exit(status)
