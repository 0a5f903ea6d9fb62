import json

import numpy as np
import pandas as pd
import pytest

from survey_lib import DRAL
from survey_lib.experiment.protocol import reply
from survey_lib.form.tree import Form

AWKWARD = ["</script><b>bold</b>", "=1+1", 'costs $5, or "$10"']


@pytest.fixture(scope="module")
def awkward(mixed):
    return DRAL(2).fit(mixed.set_axis([*AWKWARD, *mixed.columns[3:]], axis=1))


def branches(form, levels):
    """How many of a respondent's questions come from branching nodes."""
    node, count = 0, 0
    while node is not None and "ask" in form.nodes[node]:
        node, count = form.nodes[node]["next"][levels[form.nodes[node]["ask"]]], count + 1
    return count


def interview_order(model, levels, length, **options):
    interview = model.interview(max_questions=length, **options)
    while (name := interview.next_question()) is not None:
        reply(interview, name, levels)
    return interview.positions(interview.asked)


@pytest.mark.parametrize(("length", "budget"), [(3, 1000), (8, 60), (8, 1)])
def test_the_tree_is_the_interview_wherever_it_branches(model, length, budget):
    options, rng = {"required": ["sim9", "sim2"], "excluded": ["sim1"]}, np.random.default_rng(0)
    form = Form(model, length, budget=budget, **options)
    assert len(form.nodes) <= budget
    for levels in rng.integers(-1, [5] * 6 + [2] * 4, size=(30, 10)):
        asked, depth = form.walk(levels), branches(form, levels)
        assert len(set(asked)) == length and asked[:2] == [8, 1] and 0 not in asked
        assert asked[:depth] == interview_order(model, levels, length, **options)[:depth]
        assert depth == length or budget < 1000


def test_wording_stays_text_in_the_files(awkward, tmp_path):
    files = Form(awkward, 10, budget=20).files()
    assert b"<b>" not in files["form.html"] and b",'=1+1," in files["form.csv"] and b",=1" not in files["form.csv"]
    assert [q["text"] for q in json.loads(files["form.json"])["questions"][:3]] == AWKWARD


def test_the_page_asks_what_python_asks_and_saves_what_it_can_complete(awkward, browser, tmp_path):
    form = Form(awkward, 7, budget=300, required=AWKWARD[:1])
    (tmp_path / "form.html").write_bytes(form.files()["form.html"])
    page = browser.new_context(offline=True).new_page()
    page.goto((tmp_path / "form.html").as_uri())
    page.locator("#options button").first.dblclick()
    assert page.inner_text("#progress") == "Question 2 of 7"
    page.get_by_role("button", name="Back").click()

    people, given = np.random.default_rng(1).integers(-1, [5] * 6 + [2] * 4, size=(4, 10)), []
    for levels in people:
        seen = []
        for _ in range(7):
            seen.append(j := awkward.positions_[page.inner_text("h1")])
            label = awkward.questions_[j].options[levels[j]] if levels[j] >= 0 else "Prefer not to answer"
            page.get_by_role("button", name=label, exact=True).click()
        depth = branches(form, levels)
        assert (
            seen == form.walk(levels)
            and seen[:depth] == interview_order(awkward, levels, 7, required=AWKWARD[:1])[:depth]
        )
        given.append({awkward.names_[j]: awkward.questions_[j].codes[levels[j]] for j in seen if levels[j] >= 0})
        page.get_by_role("button", name="Next respondent").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save answers").click()
    saved = pd.read_csv(download.value.path())
    assert saved.columns[1] == "'=1+1"
    assert np.allclose(awkward.predict(saved), [awkward.interview(answers=each).predict() for each in given])


def test_the_likeliest_paths_branch_first(model):
    """So no path that was left as a list is likelier than one that branches."""
    form, chances, paths = Form(model, 9, budget=150), {0: 1.0}, {0: {}}
    for number, node in enumerate(form.nodes):
        if "ask" in node and number in paths:
            question = model.questions_[node["ask"]]
            p = model.interview(answers=paths[number]).probabilities().loc[question.name]
            for code, then in zip(question.codes, node["next"], strict=False):
                chances[then], paths[then] = chances[number] * p[code], paths[number] | {question.name: code}
    lists, branching = ([p for n, p in chances.items() if kind in form.nodes[n]] for kind in ("list", "ask"))
    assert max(lists) <= min(branching) + 1e-9
