"""Each purpose's form, and what the report says of it."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from survey_lib import DRAL, Form, Responses, simulate, toplines
from survey_lib.responses.responses import as_responses
from survey_lib.validation import Validation, purposes, summary

SURVEY = simulate(4500, 12, n_traits=2, n_levels=5).responses


@pytest.fixture(scope="module")
def validation():
    return Validation(SURVEY.take(slice(500)), 4)


@pytest.mark.parametrize(("purpose", "probes"), [("people", 0), ("population", 5), ("both", 1)])
def test_each_purpose_has_its_probes(model, purpose, probes):
    assert Form(model, 5, purpose=purpose).probes == probes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"purpose": "people", "probes": 2}, "has no probes"),
        ({"purpose": "population", "profiles": "parties.csv"}, "only a form for people"),
        ({"purpose": "pollsters"}, "must be"),
    ],
)
def test_a_purpose_that_contradicts_itself(model, options, cause):
    with pytest.raises(ValueError, match=cause):
        Form(model, 5, **options)


def test_what_interviews_are_said_to_be_worth_is_what_they_turn_out_to_be(validation):
    table, later = purposes.compare(validation, 4, 4000), SURVEY.take(slice(500, None))
    full = toplines(later)["standard_error"]
    for purpose in ("both", "population"):
        form = Form(validation.model, 4, purpose=purpose)
        worth = 4000 * (full / form.estimate(form.simulate(later))["standard_error"]) ** 2
        assert table.loc[purposes.NAMES[purpose], "typical"] == pytest.approx(worth.median(), rel=0.15)
    assert table.loc[[purposes.SPLIT, purposes.FULL], "typical"].tolist() == pytest.approx([4000 / 3] * 2, rel=0.05)
    assert table.loc[purposes.SPLIT, "recovered"] == pytest.approx(1 / 3, abs=0.03)
    assert purposes.readable(table).iloc[3, -1] == "only for 4 of the questions"


def test_best_matches_are_counted_against_the_full_answers(validation):
    profiles, people = pd.DataFrame(np.random.default_rng(0).uniform(0, 4, (5, 12))), validation.held_out.to_numpy()
    asked = np.broadcast_to(np.arange(12) < 5, people.shape)
    distances = np.abs(people[:, None] - profiles.to_numpy())
    by_hand = np.mean(distances.sum(axis=2).argmin(axis=1) == distances[:, :, :5].sum(axis=2).argmin(axis=1))
    alone, predicted = (purposes.best_match_found(validation, asked, profiles, predict) for predict in (False, True))
    assert alone == pytest.approx(by_hand, abs=0.01) and alone < predicted < 0.95
    assert purposes.best_match_found(validation, np.ones_like(asked), profiles) == 1


def test_people_who_are_profiles_get_no_credit_for_finding_themselves():
    validation = Validation(simulate(100, 30, n_levels=5).responses, 15)
    asked = np.broadcast_to(np.arange(30) < 15, validation.held_out.levels.shape)
    assert purposes.best_match_found(validation, asked, validation.held_out.to_frame(), predict=False) < 0.7


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"budget": 1}, "It does not adapt: everybody gets the same 3. It ends with 1"),
        ({"budget": 7, "probes": 0}, "first 1 of a typical person's answers"),
        ({"probes": 0}, "each of a person's first 3 answers"),
        ({"probes": "all"}, "Every question is drawn at random"),
        ({"excluded": ["sim5"]}, "only ever predicted: sim5."),
    ],
)
def test_it_says_how_far_the_form_branches(validation, options, said):
    text = summary.decision(validation, Form(validation.model, 4, **options), SURVEY, 1000)
    assert said in text and "variance" not in text and "not worth shortening" not in text


def test_unrelated_questions_are_not_shortened():
    survey = as_responses(pd.DataFrame(np.random.default_rng(0).integers(5, size=(200, 10))))
    found = Validation(survey)
    text = summary.decision(found, form := found.form(), survey, 1000)
    assert len(form.nodes) == 1 and "not worth shortening" in text and "asks 10 of the 10" in text


def test_adapting_is_worth_it_only_where_the_next_question_depends_on_the_last():
    """Three topics are each asked twice. In the second survey, only one of them varies for each kind of person."""
    rng = np.random.default_rng(0)
    topics, kind = rng.integers(2, size=(400, 3)), rng.integers(2, size=(400, 1))
    depends = np.c_[kind, topics[:, :1] * kind, topics[:, 1:2] * (1 - kind)]
    for columns, length, worth_it in ((topics, 3, False), (depends, 2, True)):
        survey = as_responses(pd.DataFrame(np.repeat(columns, [4, 2, 2], axis=1)))
        found = Validation(survey, probes=0)
        text = summary.decision(found, Form(found.model, length, probes=0), survey, 1000)
        assert ("Adapting is not worth it" in text) != worth_it


def test_it_names_the_columns_that_are_no_longer_collected(read, mixed):
    survey = read({**mixed.astype(int), "Age": np.resize(range(18, 90), 200), "Notes [a]": "x", "Notes [b]": "y"})
    found = Validation(survey, 4)
    assert "Age; Notes (2 columns)." in summary.decision(found, Form(found.model, 4), survey, 1000)


def test_only_a_form_for_people_has_a_result_and_it_does_not_change_the_id(yes_no):
    model = DRAL(2).fit(yes_no)
    plain, people = Form(model, 3, probes=0), Form(model, 3, purpose="people", words={"title": "Ours"})
    assert plain.id == people.id and json.loads(plain.files()["form.json"])["result"] is None
    assert b"_corrections" not in plain.page() and b"function predict" not in plain.page()


def test_skip_logic_does_not_make_a_form_with_no_probes_look_good_for_the_population():
    questions = (SURVEY.questions[0], *(replace(q, asked_if=("sim1", (2, 3, 4))) for q in SURVEY.questions[1:]))
    levels = np.where((np.arange(12) > 0) & (SURVEY.levels[:300, :1] < 2), -1, SURVEY.levels[:300])
    table = purposes.compare(Validation(Responses(levels, questions), 4), 4, 1000)
    assert table["typical"].isna().tolist() == [True, False, False, True, False, False]


@pytest.mark.parametrize(("probes", "purpose"), [(0, "people"), ("all", "population"), (2, "both")])
def test_the_row_marked_as_this_form_is_the_form_as_fielded(yes_no, probes, purpose):
    found = Validation(yes_no, 4, probes=probes)
    assert purposes.purpose_of(found) == purpose and purposes.outcomes(found, 4)[
        purposes.NAMES[purpose]
    ] is found.outcome(4)
