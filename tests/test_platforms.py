"""The exported forms, run in the real engines: ODK's xforms-engine and SurveyJS's survey-core."""

import io
import itertools
import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import ENGINES, routed_form, routed_to
from pyxform.xls2xform import convert
from scipy import stats

from survey_lib import DRAL, Form, Responses, read_answers, simulate

AWKWARD = [
    "<b>bold</b> & <span style='color:red'>red</span>", "=1+1", "costs ${respondent}, or {respondent}",
    "it's \"quoted\" 🙂", "2*3*4 and a_b_c [link](http://x)", "# 1 instance('tree')/root",
]  # fmt: skip


def survey(n_levels):
    """Ten questions. The last two apply only after a high answer to the first, and the third has labels of its own."""
    plain = simulate(200, 10, 2, n_levels).responses
    questions = [replace(q, wording=text) for q, text in zip(plain.questions, [*AWKWARD, *"WXYZ"], strict=True)]
    questions[2] = replace(questions[2], labels=tuple(AWKWARD[:n_levels][::-1]), instruction="Be <i>frank</i>")
    questions[8:] = [replace(q, asked_if=("sim1", q.codes[n_levels // 2 :])) for q in questions[8:]]
    levels = plain.levels.copy()
    levels[levels[:, 0] < n_levels // 2, 8:] = -1
    return Responses(levels, tuple(questions))


def run(engine, form, people, **extra):
    if not shutil.which("node") or not (ENGINES / "node_modules").exists():
        pytest.skip("needs Node.js, and `npm ci` in tests/engines")
    files = form.files()
    source = files["form.surveyjs.json"].decode() if engine == "surveyjs" else convert(files["form.xlsx"]).xform
    titles = [question.wording for question in form.model.questions_]
    people = [
        {"id": f"p{i}", "answers": dict(zip(titles, row.tolist(), strict=True)), **extra}
        for i, row in enumerate(people)
    ]
    command = ["node", *["--conditions=browser"] * (engine == "odk"), f"{engine}.js"]
    done = subprocess.run(
        command, cwd=ENGINES, input=json.dumps({"form": source, "people": people}), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout), titles


def export(engine, results, folder):
    """As SurveyJS's JSON, or as the semicolon CSV that KoboToolbox exports."""
    rows = [each["result"] for each in results]
    path = folder / ("results.json" if engine == "surveyjs" else "results.csv")
    path.write_text(
        json.dumps(rows) if engine == "surveyjs" else pd.DataFrame(rows).to_csv(sep=";", index=False), "utf-8"
    )
    return path


@pytest.mark.parametrize("engine", ["surveyjs", "odk"])
@pytest.mark.parametrize(("n_levels", "budget"), [(2, 2000), (5, 40), (5, 1)])
def test_it_asks_what_python_asks_and_its_answers_come_back(engine, n_levels, budget, tmp_path):
    model = DRAL(2).fit(survey(n_levels))
    form = Form(model, 7, probes=2, budget=budget, required=["sim3", "sim10"], excluded=["sim7"])
    people = np.random.default_rng(0).integers(-1, n_levels, size=(8, 10))
    results, titles = run(engine, form, people)
    answers = read_answers(form, export(engine, results, tmp_path))
    work = form.read(answers).work
    for i, (levels, result) in enumerate(zip(people, results, strict=True)):
        asked, core = [titles.index(each["title"]) for each in result["seen"]], form.walk(levels)
        assert asked[: len(core)] == core and len(set(asked)) == len(core) + 2 and 6 not in asked
        assert sorted(asked[len(core) :]) == np.flatnonzero(work.probed[i]).tolist()
        assert work.levels[i].tolist() == [levels[j] if j in asked else -1 for j in range(10)]
        third = result["seen"][asked.index(2)]
        assert [text.replace("\u2060", "") for text in third["options"]] == [
            *model.questions_[2].labels,
            "Prefer not to answer",
        ]
        assert third["aside"] == "Be <i>frank</i>" and not any(each["markup"] for each in result["seen"])
    assert list(answers.index) == [f"p{i}" for i in range(8)]
    with pytest.raises(ValueError, match="another form"):
        read_answers(Form(model, 6), export(engine, results, tmp_path))


@pytest.mark.parametrize("engine", ["surveyjs", "odk"])
@pytest.mark.parametrize(
    "settings", [{"probes": "all"}, {"probes": 0, "budget": 1, "required": ["a", "b", "c", "any", "all", "mixed"]}]
)
def test_it_follows_several_filters_and_offers_dont_know(engine, settings, tmp_path):
    form = routed_form(**settings)
    # The engines count from the end too: -1 declines, and the first question's -2 and -3 are its "don't know" options.
    people = np.array([[*filters, 1, 1, 1] for filters in itertools.product([1, 0, -2, -3], [1, 0, -1], [1, 0])])
    results, titles = run(engine, form, people)
    answers = read_answers(form, export(engine, results, tmp_path))
    work = form.read(answers.loc[[f"p{i}" for i in range(len(people))]]).work
    for levels, result, recorded in zip(people, results, work.levels, strict=True):
        asked = [each["title"] for each in result["seen"]]
        assert asked[:3] == ["a", "b", "c"] and set(asked[3:]) == routed_to(*levels[:3])
        assert result["seen"][0]["options"] == ["No", "Yes", "Don't know", "Never heard of it", "Prefer not to answer"]
        assert recorded.tolist() == [
            max(r, -1) if title in asked else -1 for title, r in zip(titles, levels, strict=True)
        ]


@pytest.mark.parametrize("engine", ["surveyjs", "odk"])
def test_probes_are_drawn_at_their_stated_probabilities(engine):
    form = Form(DRAL(2).fit(survey(2)), 3, probes="all")  # its core is the filter, which leaves 7 questions for a no
    results, titles = run(engine, form, np.zeros((210, 10), dtype=int))
    pairs = pd.Series([tuple(sorted(titles.index(each["title"]) for each in result["seen"][1:])) for result in results])
    assert set(pairs.sum()) == set(range(1, 8)) and pairs.map(lambda pair: pair[0] < pair[1]).all()
    counts = np.pad(pairs.value_counts(), (0, 21 - pairs.nunique()))
    assert stats.chisquare(counts).pvalue > 1e-6  # the engines take no seed


def test_a_partial_surveyjs_result_is_kept_but_not_counted(tmp_path):
    form = Form(DRAL(2).fit(survey(2)), 5)
    results, _ = run("surveyjs", form, np.ones((1, 10), dtype=int), leave_after=2)
    answers = read_answers(form, export("surveyjs", results, tmp_path))
    assert answers["_finished"].tolist() == ["no"] and answers[list(form.model.names_)].count(axis=1).tolist() == [2]


def test_odk_validate_accepts_it_and_no_cell_is_a_formula():
    content = Form(DRAL(2).fit(survey(5)), 7).files()["form.xlsx"]
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(content)) for row in sheet for cell in row]
    assert any(cell.value == "=1+1" for cell in cells) and not any(cell.data_type == "f" for cell in cells)
    if not shutil.which("java"):
        pytest.skip("ODK Validate needs Java")
    assert convert(content, validate=True).warnings == []
    assert convert(routed_form().files()["form.xlsx"], validate=True).warnings == []
