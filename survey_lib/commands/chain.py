"""Run the notebooks with papermill."""

import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from survey_lib import sources
from survey_lib.commands import report
from survey_lib.experiment import workers
from survey_lib.outputs import Folder

OWN_SURVEY = "12_your_own_survey"
SHARING = ("05", "06", "07", "08", "09")
REPRODUCED = ["claims.csv", "comparisons.csv", "savings.csv", "open_questions.csv"] + [
    f"figures/figure_{name}.{kind}" for name in ("0[1-9]", "10", "saving", "verdicts") for kind in ("png", "pdf", "csv")
]
SHORTENED = ["model.json", "form.json", "form.csv", "form.html"]


class NotebookError(Exception):
    pass


def notebooks() -> list[Path]:
    """The chain: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return sorted((package / "notebooks").glob("[0-9]*.ipynb")) or sorted(package.parent.glob("notebooks/[0-9]*.ipynb"))


def find(name: str) -> Path:
    """A notebook, by its number, a word of its name, or any other part of it that no other has."""
    name = Path(name).stem.zfill(2)
    found = [path for path in notebooks() if name in path.stem.split("_")]
    found = found or [path for path in notebooks() if name in path.stem]
    if len(found) != 1:
        raise ValueError(f"{name!r} does not name one notebook: choose from {', '.join(p.stem for p in notebooks())}")
    return found[0]


def _literal(path: Path) -> str:
    """papermill reads a path as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")


def execute(
    path: Path, parameters: Mapping[str, Any], cwd: Path | None = None, progress: bool = True
) -> tuple[nbformat.NotebookNode, str]:
    """The executed notebook, and a line that says where it failed, if it did."""
    os.environ.pop("JUPYTER_PATH", None)  # the kernel must be this environment's
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    for name in (workers.TEXT_PROGRESS, "OMP_NUM_THREADS"):  # idle BLAS threads spin, and slow the workers
        os.environ.setdefault(name, "1")
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    failure = ""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            papermill.execute_notebook(
                _literal(path), _literal(Path(scratch) / path.name), dict(parameters), kernel_name="python3", cwd=cwd,
                progress_bar=False, stderr_file=sys.stderr if progress else None, request_save_on_cell_execute=False,
                extra_arguments=["--log-level=CRITICAL"],
            )  # fmt: skip
        except papermill.PapermillExecutionError as error:
            message = " ".join(error.evalue.split())
            failure = f"{path.name} failed in cell [{error.exec_count}]: {error.ename}: {message}"
        except DeadKernelError:
            failure = f"{path.name} stopped because its kernel died, perhaps for lack of memory: try --jobs 1"
            raise NotebookError(failure) from None
        return tidy(nbformat.read(Path(scratch) / path.name, as_version=4)), failure


def tidy(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Drop what differs between runs: timings, widget state, progress bars and warnings."""
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        cell.metadata = {key: cell.metadata[key] for key in ("tags", "starter") if cell.metadata.get(key)}
        if cell.cell_type == "code":
            outputs: list[nbformat.NotebookNode] = []
            for output in cell.outputs:
                output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
                if output.get("name") == "stdout" and outputs and outputs[-1].get("name") == "stdout":
                    outputs[-1].text += output.text
                elif output.get("name") != "stderr":
                    outputs.append(output)
            cell.outputs = outputs
    return notebook


def run(paths: list[Path], parameters: Mapping[str, Any], out: str, files: list[str], title: str, lesson: bool) -> None:
    """Run notebooks, each with the parameters that it has, and write them and report.html to `out`."""
    declared = {path: set(papermill.inspect_notebook(_literal(path))) for path in {*notebooks(), *paths}}
    if unknown := parameters.keys() - set().union(*declared.values()):
        raise ValueError(f"no notebook has a parameter {min(unknown)!r}")
    folder = Folder(out)
    files = [*files, "report.html", *(f"notebooks/{path.name}" for path in paths)]
    folder.claim(files)
    if lesson and len(paths) > 1:
        folder.clear(files)
    # Absolute paths, so that an executed notebook also reruns from where it is kept.
    parameters = {**parameters, "out": str(folder.path.resolve())}
    for name in {"data", "declare"} & parameters.keys():
        if parameters[name] not in ("", *sources.DESCRIPTIONS):
            parameters[name] = str(Path(parameters[name]).resolve())

    executed: dict[Path, nbformat.NotebookNode] = {}
    errors: list[Exception] = []

    def run_lane(lane: list[Path], progress: bool) -> None:
        try:
            for path in takewhile(lambda _: not errors, lane):
                start, own = time.perf_counter(), {k: v for k, v in parameters.items() if k in declared[path]}
                executed[path], failure = execute(path, own, progress=progress)
                folder.write(f"notebooks/{path.name}", nbformat.writes(executed[path]).encode())
                if failure:
                    raise NotebookError(f"{failure} (see {folder.path / 'notebooks' / path.name})")
                print(f"\r[{len(executed)}/{len(paths)}] {path.stem}: {time.perf_counter() - start:.0f} s".ljust(80))
        except Exception as error:
            errors.append(error)

    # Notebooks that share curves run in order. The others run beside them, to use cores that would sit idle.
    aside = [path for path in paths if path.stem[:2] not in SHARING and len(paths) > 1 and parameters.get("jobs") != 1]
    side_lane = threading.Thread(target=run_lane, args=(aside, False), daemon=True)
    side_lane.start()
    run_lane([path for path in paths if path not in aside], True)
    side_lane.join()
    if errors:
        raise errors[0]
    folder.write("report.html", report.render({path.stem: executed[path] for path in paths}, title, lesson).encode())


def reproduce(out: str, only: str | None = None, **settings: Any) -> None:
    """The paper's figures and verdicts. `settings` are the arguments of `Study`."""
    paths = [find(only)] if only else [path for path in notebooks() if path.stem != OWN_SURVEY]
    study = sources.Study(**settings)  # bad settings or data stop here, before any notebook starts
    with workers.backend(study.scheduler):
        print(study, flush=True)
    run(paths, settings, out, REPRODUCED, f"Knowing what to ask: {study.name}", lesson=True)


def shorten(out: str, data: str, declare: str, questions: int, required: list[str], excluded: list[str]) -> None:
    """A report, a model and a form for the user's own survey."""
    names = sources.load(data, declare).names
    if unknown := {*required, *excluded} - set(names):
        raise ValueError(f"{min(unknown)!r} is not one of the questions read from {Path(data).name}")
    if both := set(required) & set(excluded):
        raise ValueError(f"{min(both)!r} cannot be both required and never asked")
    if questions and not len(required) <= questions <= len(names) - len(set(excluded)):
        raise ValueError(f"--questions must be from {max(1, len(required))} to {len(names) - len(set(excluded))}")
    parameters = {"data": data, "declare": declare, "questions": questions, "required": required, "excluded": excluded}
    run([find(OWN_SURVEY)], parameters, out, SHORTENED, "A shorter survey", lesson=False)
