import json

import numpy as np
import pandas as pd
import pytest

from survey_lib import DRAL, Form, LinearBaseline, Question, load_form
from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.experiment import reply
from survey_lib.form.tree import DECLINE, Tree
from survey_lib.outputs import csv_bytes
from survey_lib.storage import model_bytes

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
    form = Form(model, length, probes=0, budget=budget, **options)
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


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "  =1"])
def test_no_cell_or_heading_starts_a_formula(text):
    assert csv_bytes(pd.DataFrame({text: [text], "n": [-1]})).decode() == f"'{text},n\n'{text},-1\n"


def test_csv_is_written_as_pandas_writes_it():
    texts = ["a,b", 'say "yes"', "two\nlines", " spaced ", None, "é"]
    table = pd.DataFrame({"a, b": texts, "x": [0.1, 1e-5, np.nan, 2, -3e20, 1 / 3], "n": range(6), "is": [True] * 6})
    table = table.assign(kind=pd.Categorical(texts))
    assert csv_bytes(table).decode() == table.to_csv(index=False, lineterminator="\n")


def test_a_list_passes_over_what_its_filter_did_not_open():
    questions = (Question("car", (0, 1)), Question("rating", (1, 2, 3), asked_if=("car", (1,))), Question("x", (0, 1)))
    tree = Tree([{"list": [0, 1, 2]}], SkipLogic(questions), np.ones(3, dtype=bool))
    assert [tree.walk(np.array([car, 0, 0])) for car in (1, 0, -1)] == [[0, 1, 2], [0, 2], [0, 2]]


def test_the_likeliest_paths_branch_first(model):
    """So no path that was left as a list is likelier than one that branches."""
    form = Form(model, 9, probes=0, budget=150)
    chances, interviews = {0: 1.0}, {0: model.interview()}
    for number, node in enumerate(form.nodes):
        if "ask" in node:
            j, interview = node["ask"], interviews[number]
            for level, then in zip([*range(len(node["next"]) - 1), -1], node["next"], strict=True):
                chances[then] = chances[number] * (interview.belief.probabilities[j, level] if level >= 0 else DECLINE)
                interviews[then] = interview.after(j, level)
    lists, branching = ([p for n, p in chances.items() if kind in form.nodes[n]] for kind in ("list", "ask"))
    assert max(lists) <= min(branching) + 1e-9


@pytest.mark.parametrize(
    ("length", "options", "probes"),
    [(2, {}, 1), (7, {}, 1), (8, {}, 2), (6, {"probes": "all"}, 6), (6, {"probes": "all", "required": ["sim1"]}, 5),
     (2, {"required": ["sim1", "sim2"]}, 0)],
)  # fmt: skip
def test_everybody_is_asked_the_core_and_then_the_probes(model, mixed, length, options, probes):
    form = Form(model, length, **options)
    answers = form.simulate(mixed.set_axis(mixed.index + 7))
    assert form.probes == probes and answers.index[0] == 7
    assert (answers[mixed.columns].count(axis=1) == length).all()
    assert (answers["_probes"].str.count("q") == probes).all()


def test_a_saved_form_opens_and_an_edited_one_does_not(model, mixed, tmp_path):
    form = Form(model, 5, budget=50, scores={"Calm": {"sim1": 1, "sim2": -1}}, excluded=["sim4"])
    for name, content in (form.files() | {"model.json": model_bytes(model)}).items():
        (tmp_path / name).write_bytes(content)
    opened, answers = load_form(tmp_path), form.simulate(mixed)
    assert opened.id == form.id and opened.simulate(mixed).equals(answers)
    assert opened.estimate(answers, what="scores").equals(form.estimate(answers, what="scores"))
    stored = json.loads((tmp_path / "form.json").read_text())
    for change, cause in [({"probes": 2}, "edited"), ({"version": 4}, "upgrade")]:
        (tmp_path / "form.json").write_text(json.dumps(stored | change))
        with pytest.raises(ValueError, match=cause):
            load_form(tmp_path)


def test_a_form_says_what_it_needs(yes_no, model):
    for wrong in (yes_no, yes_no.to_frame(), LinearBaseline().fit(yes_no)):
        with pytest.raises(ValueError, match=f"needs a fitted DRAL.*not a {type(wrong).__name__}"):
            Form(wrong, 5)
    with pytest.raises(ValueError, match="'sim1' must be from 0 to 4"):
        Form(model, 3).walk(np.full(10, 5))


def test_a_loaded_form_is_the_form_that_was_saved(model, tmp_path):
    form = Form(model, 5, required=["sim9"], excluded=["sim2"], scores={"Two": {"sim1": 1, "sim3": -1}}, budget=40)
    model.save(tmp_path / "model.json")
    (tmp_path / "form.json").write_bytes(form.files()["form.json"])
    loaded = load_form(tmp_path)
    assert vars(loaded).keys() == vars(form).keys() and (loaded.askable == form.askable).all()
    assert loaded.files()["form.json"] == form.files()["form.json"]
