"""The package as a whole: its imports, and its caches."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import survey_lib
from survey_lib.study import study

# Students hold copies of the notebooks, so whatever a released notebook imports must stay where it is.
RELEASED = """
from survey_lib import diagrams, gibbs, plots, rules, sources
from survey_lib.claims import Gap, curve, gap, half_width, jackknife, judge, questions_needed
from survey_lib.datasets import load_dataset, topic
from survey_lib.dral import starting_traits
from survey_lib.experiment import interview_errors
from survey_lib.form import Form
from survey_lib.outputs import Folder, csv_bytes
from survey_lib.rules import variance_explained
from survey_lib.selfcheck import check
from survey_lib.storage import model_bytes
from survey_lib.validation import Validation, forecasts, reliability, training_sample
from survey_lib.widget import SurveyWidget
"""


def python(code, folder=None):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(
        Path(survey_lib.__file__).parent, tmp_path / "survey_lib", ignore=shutil.ignore_patterns("__pycache__")
    )


def test_released_imports_work_and_leave_pandas_alone():
    options = "print(pandas.get_option('display.max_rows'), pandas.get_option('display.html.use_mathjax'))"
    before, after = python(f"import pandas\n{options}{RELEASED}{options}").splitlines()
    assert before == after


def test_a_kernel_is_compiled_afresh_when_one_that_it_calls_changes(copy):
    code = """
from survey_lib.dral import respondent, gaussian
print(respondent.answer_probability(gaussian.Margins((0.0, 0.0), (1.0, 1.0, 1.0, 1.0)), True, False))
"""
    assert python(code, copy.parent) == "0.5\n"
    source = copy / "dral" / "gaussian.py"
    source.write_text(source.read_text("utf-8").replace("return _CDF[i, 0]", "return 0.25 + _CDF[i, 0]"), "utf-8")
    assert python(code, copy.parent) == "0.75\n"


def test_two_versions_of_numba_keep_their_compiled_code_apart(copy):
    """If they shared files, one process could load the other version's code while a second was replacing it."""
    call = "from survey_lib.dral import gaussian; gaussian.cdf(0.0)"
    environment = f"import os; os.environ['NUMBA_CACHE_DIR'] = {str(copy / 'compiled')!r}"
    python(f"{environment}; {call}", copy.parent)
    first = {path: path.read_bytes() for path in copy.rglob("*.nb[ci]")}
    python(f"{environment}; import numba; numba.__version__ += '1'; {call}", copy.parent)
    assert first and all(path.read_bytes() == code for path, code in first.items())


@pytest.mark.parametrize("file", ["dral/ep.py", "labels/en.toml"])
def test_the_digest_of_the_source_sees_every_file(copy, file, monkeypatch):
    monkeypatch.setattr(study, "PACKAGE", copy)
    before = study.source_digest.__wrapped__()
    (copy / file).write_text("changed")
    assert study.source_digest.__wrapped__() != before
