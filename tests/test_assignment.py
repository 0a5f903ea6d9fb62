"""The graded assignment, from the lecturer's seed to the table of marks."""

import inspect

import model_answers
import nbformat
import pandas as pd
import pytest

from survey_lib.commands import grading
from survey_lib.commands.cli import main

SEED = "918273645"
ANSWERS = {"gradient": "gradient_and_curvature", "sites": "new_sites", "fit": "fit", "rule": "my_rule"}
RIGHT = {cell: inspect.getsource(getattr(model_answers, name)) for cell, name in ANSWERS.items()}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    assert main(["assignment", "--seed", SEED, "--out", str(folder)]) == 0
    return folder


def submit(course, path, answers):
    notebook = nbformat.read(course / grading.RELEASE, as_version=4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    path.parent.mkdir(exist_ok=True)
    nbformat.write(notebook, path)


def test_the_students_copy_has_no_hidden_seed_or_test(course, capsys):
    source, release = ((course / name).read_text(encoding="utf-8") for name in (grading.SOURCE, grading.RELEASE))
    assert SEED in source and SEED not in release and "HIDDEN" not in release and "practice_seed = 0" not in release
    assert main(["assignment", "--out", str(course)]) == 1 and "already holds" in capsys.readouterr().err


def test_right_partly_right_and_blank_submissions_get_their_marks(course, tmp_path):
    partly = {
        "gradient": RIGHT["gradient"],
        "sites": RIGHT["sites"].replace("max(curvature, 0)", "curvature"),
        "rule": "def my_rule(interview, seconds, weights):\n    return weights / seconds",
    }
    submit(course, tmp_path / "right" / "renamed (1).ipynb", RIGHT)
    submit(course, tmp_path / "=partly [b].ipynb", partly)
    submit(course, tmp_path / "blank.ipynb", {"task1-moments": "pass"})  # emptying a test earns nothing
    (tmp_path / "nothing").mkdir()
    assert main(["marks", str(course), str(tmp_path)]) == 0

    marks = pd.read_csv(course / "marks.csv", index_col="student")
    assert marks.loc["right"].tolist()[:5] == [3, 4, 6, 7, 20]
    assert marks.loc["'=partly [b]"].tolist()[:5] == [3, 3, 0, 3, 9]
    assert marks.loc["blank"].tolist()[:5] == [0, 0, 0, 0, 0]
    assert pd.isna(marks.loc["nothing", "total"]) and marks.loc["nothing", "note"] == "not marked: 0 notebooks"
