import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survey_lib import DRAL, CalibratedDRAL, Form, Question, Responses, read_responses, simulate
from survey_lib._utils.progress import TEXT_PROGRESS
from survey_lib.responses.conditions import Several

os.environ[TEXT_PROGRESS] = "0"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

ENGINES = Path(__file__).parent / "engines"


def visible(text):
    """Text as the eye takes it: without the characters that have no width, or a hair's."""
    return re.sub("[\u2060\u200d\u200a]", "", text).replace("\u02cb", "`").strip()


def routed_form(**settings):
    """Three filter questions and three that depend on them, on a form with room for all six."""
    a, b, c = (("a", (1,)), ("b", (1,)), ("c", (0,)))
    conditions = {"a": (), "b": (), "c": (), "any": Several("any", (a, b)), "all": Several("all", (a, b))}
    conditions["mixed"] = Several("any", (Several("all", (b, c)), a))
    questions = [Question(name, (0, 1), ("No", "Yes"), name, asked_if=each) for name, each in conditions.items()]
    questions[0] = replace(questions[0], dont_know=("Don't know", "Never heard of it"))
    return Form(DRAL(2).fit(Responses(simulate(200, 6, 2).responses.levels, tuple(questions))), 6, **settings)


def routed_to(a, b, c):
    """What `routed_form` should go on to ask, after these levels."""
    applies = {"any": a == 1 or b == 1, "all": a == 1 and b == 1, "mixed": (b == 1 and c == 0) or a == 1}
    return {name for name, holds in applies.items() if holds}


@pytest.fixture(scope="session")
def yes_no():
    return simulate(200, 10, n_traits=2).responses


@pytest.fixture(scope="session")
def mixed():
    """Six 5-point questions coded from 1, and four yes/no questions coded from 0, about the same people."""
    five, two = (simulate(200, 10, n_traits=2, n_levels=n).responses.to_frame() for n in (5, 2))
    return pd.concat([five.iloc[:, :6] + 1, two.iloc[:, 6:]], axis=1)


@pytest.fixture(scope="session", params=[DRAL(2), CalibratedDRAL(4, n_sweeps=100)], ids=["DRAL", "CalibratedDRAL"])
def model(request, mixed):
    return request.param.fit(mixed.mask(np.random.default_rng(0).random(mixed.shape) < 0.1))


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def read(tmp_path):
    def read(content, name="survey.csv", **options):
        if isinstance(content, dict):
            content = pd.DataFrame({"id": range(100, 100 + len(next(iter(content.values())))), **content}).to_csv(
                index=False
            )
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_responses(tmp_path / name, **options)

    return read
