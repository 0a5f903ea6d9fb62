"""`survey-lib shorten` and `survey-lib estimate`: each runs one notebook, and replaces its files as a set."""

import tempfile
from pathlib import Path
from typing import Any

import nbformat

from survey_lib.commands import chain, report
from survey_lib.outputs import Folder, keeping_earlier_form
from survey_lib.outputs.folder import LEDGER

SHORTEN, ESTIMATE = "12_your_own_survey", "15_estimates"
SHORTENED = ["model.json", "first_wave.json", "form.json", "form.csv", "form.html", "form.xlsx", "form.surveyjs.json"]
ESTIMATED = [
    "tables.xlsx",
    "toplines.csv",
    "crosstabs.csv",
    "completed.csv",
    "adjusted.csv",
    "drift.csv",
    "interviews.csv",
]


def shorten(
    out: str, data: str, declare: str | dict, pool: list[str], purpose: str | None, profiles: str, **options: Any
) -> None:
    """A report, a model and a form for the user's own survey."""
    files = {"data": _absolute(data), "pool": list(map(_absolute, pool)), "profiles": _absolute(profiles)}
    options["purpose"] = purpose or ("people" if profiles else "both")
    options["declare"] = _absolute(declare) if isinstance(declare, str) else declare
    _run(SHORTEN, files | options, Folder(out), SHORTENED, "A shorter survey")


def estimate(out: str, folder: str, answers: list[str], people: str, **options: Any) -> None:
    """Toplines, crosstabs and completed answers, from the answers to a form."""
    if (Path(out) / "form.json").exists():
        raise ValueError(f"{out} holds a form, whose report would be replaced: choose another folder with --out")
    files = {"folder": str(Path(folder).resolve()), "answers": list(map(_absolute, answers))}
    _run(ESTIMATE, files | {"people": _absolute(people)} | options, Folder(out), ESTIMATED, "Estimates")


def _absolute(name: str) -> str:
    """So that the executed notebook also reruns from where it is kept."""
    return str(Path(name).resolve()) if Path(name).is_file() else name


def _run(name: str, parameters: dict[str, Any], folder: Folder, names: list[str], title: str) -> None:
    kept = f"notebooks/{name}.ipynb"
    folder.require_writable()
    folder.claim([*names, "report.html", kept])
    with tempfile.TemporaryDirectory() as scratch:
        with chain.Kernel(has_workers=False) as kernel:
            places = {"out_as_typed": str(folder.path), "out": scratch}
            notebook, failure = chain.execute(chain.find(name), parameters | places, kernel)
        files = {path.name: path.read_bytes() for path in Path(scratch).iterdir() if path.name != LEDGER}
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = f"{cell.source.rpartition('out = ')[0]}out = {str(folder.path.resolve())!r}\n"
    if "]: ValueError: " in failure:  # a refusal, which names its cause
        raise ValueError(failure.partition("]: ValueError: ")[2])
    if failure:
        folder.write("notebooks/failed.ipynb", nbformat.writes(notebook).encode())
        raise chain.NotebookError(f"{failure} (see {folder.path / 'notebooks' / 'failed.ipynb'})")
    files[kept] = nbformat.writes(notebook).encode()
    files["report.html"] = report.render({name: notebook}, title, lesson=False, beside=names).encode()
    folder.write_all(keeping_earlier_form(folder, files))
    headlines = [cell for cell in notebook.cells if "headline" in cell.metadata.get("tags", [])]
    print("\n".join("".join(output.get("text", "") for output in cell.outputs) for cell in headlines), end="")
