"""The package as a whole: its imports, and its caches."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import survey_lib
from survey_lib._utils.progress import TEXT_PROGRESS
from survey_lib.study import cache

# Students hold copies of the notebooks, so whatever a released notebook imports must stay where it is.
RELEASED = """
from survey_lib import diagrams, gibbs, plots, rules, sources
from survey_lib.assignment import Race, sloppy_survey
from survey_lib.claims import Gap, curve, gap, half_width, jackknife, judge, questions_needed, ranges, savings
from survey_lib.datasets import BIG_FIVE, load_dataset, running_example, topic
from survey_lib.dral import starting_traits
from survey_lib.experiment import interview_errors
from survey_lib.form import Form
from survey_lib.form.first_wave import first_wave_bytes
from survey_lib.form.wave import Wave
from survey_lib.outputs import Folder, csv_bytes, keeping_earlier_form
from survey_lib.rules import variance_explained
from survey_lib.scores import Scores
from survey_lib.selfcheck import check, library_sites, near
from survey_lib.storage import model_bytes
from survey_lib.validation import ADAPTIVE, FIXED, Validation, forecasts, reliability, summary, training_sample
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


def test_released_imports_work_and_change_no_setting():
    settings = "print(pandas.get_option('display.max_rows'), pandas.get_option('display.html.use_mathjax'), dict(rc))"
    start = "import pandas, matplotlib; matplotlib.use('agg'); rc = matplotlib.rcParams"
    before, after = python(f"{start}\n{settings}{RELEASED}{settings}").splitlines()
    assert before == after


def test_the_command_blocks_no_import(tmp_path):
    code = "import sys; from survey_lib.commands.cli import main; main(['codebook', 'none.csv'])"
    assert (
        python(f"{code}; print([name for name, module in sys.modules.items() if module is None])", tmp_path) == "[]\n"
    )


def test_a_kernel_is_compiled_afresh_when_a_step_in_another_file_changes(copy):
    code = """
import numpy as np
from survey_lib.dral import probit
entries = probit.Entries(*np.zeros((3, 1), dtype=int))
print(probit.probabilities(entries, np.zeros(1), np.array([[-99.0, 0.0]]), np.zeros(1))[0].round(6))
"""
    assert python(code, copy.parent) == "0.5\n"
    source = copy / "_utils" / "normal.py"
    text = source.read_text("utf-8")
    source.write_text(text.replace("return _CDF[i, 0]", "return 0.5 * _CDF[i, 0]"), "utf-8")
    assert python(code, copy.parent) == "0.25\n"


BEST = "import numpy as np; from survey_lib._utils.argmax import best; best(np.ones(2), np.ones(2, bool))"


def test_only_the_first_use_says_that_it_is_compiling(copy, monkeypatch):
    monkeypatch.delenv(TEXT_PROGRESS)
    code = f"import sys; sys.stderr = sys.stdout; {BEST}; best(np.ones(2, int), np.ones(2, bool))"
    assert [python(code, copy.parent).count("Compiling") for _ in range(2)] == [1, 0]


def test_two_versions_of_numba_keep_their_compiled_code_apart(copy):
    """If they shared files, one process could load the other version's code while a second was replacing it."""
    environment = f"import os; os.environ['NUMBA_CACHE_DIR'] = {str(copy / 'compiled')!r}"
    python(f"{environment}; {BEST}", copy.parent)
    first = {path: path.read_bytes() for path in copy.rglob("*.nb[ci]")}
    python(f"{environment}; import numba; numba.__version__ += '1'; {BEST}", copy.parent)
    assert first and all(path.read_bytes() == code for path, code in first.items())


@pytest.mark.parametrize(("file", "matters"), [("dral/ep.py", True), ("labels/en.toml", False), ("plots.py", False)])
def test_cached_trials_are_discarded_only_when_their_code_changes(copy, file, matters, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", copy)
    before = cache.source_digest.__wrapped__()
    (copy / file).write_text("changed")
    assert (cache.source_digest.__wrapped__() != before) == matters


def test_the_digest_covers_all_the_code_that_a_trial_imports():
    """Only `labels` and `storage` are spared: a trial reads no words, and saves nothing."""
    code = """
import sys, survey_lib, survey_lib.experiment
[getattr(survey_lib, name) for name in survey_lib.__all__ if name.endswith(("Baseline", "DRAL"))]
print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("survey_lib.")), sep="\\n")
"""
    imported = {Path(line) for line in python(code).splitlines()}
    covered = {
        file for pattern in [*cache.TRIAL_CODE, "labels/*.py", "storage.py"] for file in cache.PACKAGE.glob(pattern)
    }
    assert len(imported) > 30 and imported <= covered
