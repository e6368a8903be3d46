"""Opening copies of the notebooks in JupyterLab."""

from collections.abc import Sequence
from pathlib import Path

from jupyterlab.labapp import LabApp

from washa.data.files import read_text, write_text
from washa.parameters import packaged_notebooks


def copy_notebooks(folder: Path) -> None:
    """Put a copy of each notebook into a folder, unless it has one."""
    for path in packaged_notebooks():
        if not (folder / path.name).exists():
            write_text(folder / path.name, read_text(path))


def open_lab(folder: Path, options: Sequence[str]) -> None:
    """Run JupyterLab on copies of the notebooks, with this Python as the only kernel."""
    copy_notebooks(folder)
    own_kernel = "--ServerApp.kernel_spec_manager_class=washa.runner.OwnKernelSpecs"
    LabApp.launch_instance([f"--ServerApp.root_dir={folder.absolute()}", own_kernel, *options])
