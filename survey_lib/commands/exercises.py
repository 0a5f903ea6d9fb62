"""Student copies of the notebooks."""

from pathlib import Path

import nbformat

from survey_lib.commands.chain import notebooks
from survey_lib.outputs import Folder


def student_copy(path: Path) -> nbformat.NotebookNode:
    """Each solution gives way to the starter kept in its cell's metadata, and no output survives."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if "solution" in cell.metadata.get("tags", []):
            cell.source, cell.metadata = cell.metadata["starter"], {"tags": ["exercise"]}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def write_exercises(out: str) -> tuple[list[str], list[str]]:
    """Returns the names written, and those kept because somebody has changed them."""
    folder = Folder(out)
    kept = [path.name for path in notebooks() if not folder.is_ours(path.name)]
    written = [path for path in notebooks() if path.name not in kept]
    for path in written:
        folder.write(path.name, nbformat.writes(student_copy(path)).encode())
    return [path.name for path in written], kept


def exercises(out: str) -> None:
    written, kept = write_exercises(out)
    print(f"Wrote {len(written)} notebooks. Start with: jupyter lab {Path(out) / '00_index.ipynb'}")
    for name in kept:
        print(f"Kept your {name}; delete it to get a fresh copy.")
