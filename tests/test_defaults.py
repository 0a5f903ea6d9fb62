"""Surveys on which a plain reading of the paper gives a wrong form: mixed scales, blocks, skip logic, thin answers."""

import numpy as np
import pandas as pd
import pytest

from survey_lib import DRAL, CalibratedDRAL, FixedFormBaseline, Form, read_responses, simulate
from survey_lib.responses import as_responses
from survey_lib.validation import Validation

rng = np.random.default_rng(0)
TRAIT = rng.normal(size=(600, 1))


def battery(trait, count, levels=5, seed=0):
    noisy = 1.5 * trait + np.random.default_rng(seed).normal(size=(len(trait), count))
    return np.digitize(noisy, np.linspace(-2, 2, levels + 1)[1:-1])


def test_two_long_scales_do_not_crowd_out_twenty_short_ones():
    survey = as_responses(pd.DataFrame(np.hstack([rng.integers(11, size=(600, 2)), battery(TRAIT, 20, 2)])))
    for model in (CalibratedDRAL(n_sweeps=60), FixedFormBaseline()):
        assert model.fit(survey).interview().next_question() >= 2
    found = Validation(survey, 2, [0, 1], probes=0)
    assert found.recovers(found.outcome(2)).estimate == pytest.approx(2 / 22, abs=0.02)


def test_one_scale_counts_in_its_own_codes(yes_no):
    assert (yes_no.importance() == 1).all()


@pytest.mark.parametrize("model", [CalibratedDRAL(n_sweeps=60, random_state=0), CalibratedDRAL(random_state=1), DRAL()])
def test_blocks_that_nobody_answered_together_say_nothing_of_each_other(model):
    table = pd.DataFrame(battery(TRAIT, 12, 2), dtype=float)
    table.iloc[:300, 6:] = table.iloc[300:, :6] = np.nan
    model.fit(table)
    low, high = (model.interview(answers=dict.fromkeys(range(5), code)).predict() for code in (0, 1))
    assert high[5] - low[5] > 0.5 and (high - low)[6:].abs().max() < 0.01


def test_blocks_are_linked_through_the_questions_that_they_share():
    table = pd.DataFrame(battery(TRAIT, 12, 2), dtype=float)
    table.iloc[:300, 8:] = table.iloc[300:, :4] = np.nan
    model = CalibratedDRAL().fit(table)
    low, high = (model.interview(answers=dict.fromkeys(range(4), code)).predict() for code in (0, 1))
    assert (high - low)[8:].min() > 0.4


@pytest.fixture(scope="module")
def cars():
    table = pd.DataFrame(battery(TRAIT, 9) + 1.0, columns=[*(f"Q{j}" for j in range(1, 7)), "car_1", "car_2", "car_3"])
    table.insert(6, "Do you have a car?", np.where(rng.random(600) < 0.6, "Yes", "No"))
    table.loc[table["Do you have a car?"] == "No", "car_1":] = np.nan
    return table


def test_skip_logic_is_found_and_respected_everywhere(cars):
    survey, filter_question = read_responses(cars), "Do you have a car?"
    assert [q.asked_if for q in survey.questions] == [()] * 7 + [(filter_question, (1,))] * 3
    model = CalibratedDRAL(n_sweeps=60).fit(survey)
    assert (
        not model.interview().available[7:].any()
        and model.interview(answers={filter_question: "Yes"}).available[7:].all()
    )
    without = model.interview(answers={filter_question: "No"})
    assert not without.available[7:].any() and without.predict()[7:].isna().all()
    with pytest.raises(ValueError, match="does not apply"):
        without.answer("car_1", 3)

    form, none = Form(model, 6, probes=3), cars[filter_question] == "No"
    answers = form.simulate(cars)
    assert not answers["_probes"][none].str.contains("q8|q9|q10").any() and (answers["_declined"] == "").all()
    assert (model.predict(answers)["car_1"].isna() == none).all()
    row = form.estimate(answers).set_index("question").loc["car_1"]
    assert row["low"] < cars["car_1"].mean() < row["high"]
    assert not Validation(survey, 9).outcome(9).asked[:, 7:].all(axis=1).mean() > 0.7


def test_declared_conditions_win(cars):
    survey = read_responses(cars, conditions={"car_1": {}, "car_2": {"Q1": [4, 5]}})
    assert [q.asked_if for q in survey.questions[7:9]] == [(), ("Q1", (4, 5))]
    assert survey.to_frame()["car_2"][cars["Q1"] < 4].isna().all()


def test_a_forms_answers_are_pooled_and_never_fitted_alone():
    survey = simulate(2060, 16, n_traits=2, n_levels=5).responses
    first, later, test = (survey.take(rows) for rows in (slice(60), slice(60, 1560), slice(1560, None)))
    model = CalibratedDRAL(4).fit(first)
    answers = Form(model, 6).simulate(later)
    with pytest.raises(ValueError, match="pool"):
        CalibratedDRAL().fit(answers)
    pooled, truth = CalibratedDRAL(4).fit(first.pool(answers)), test.to_frame()
    before, after = (((each.predict(truth.iloc[:, ::3]) - truth) ** 2).mean(axis=None) for each in (model, pooled))
    assert after < 0.985 * before and pooled.questions_ == model.questions_


def test_a_question_with_no_answers_is_named_and_never_asked(yes_no):
    levels = yes_no.levels.copy()
    levels[:, 3], levels[5:, 4] = -1, -1
    with pytest.warns(UserWarning, match=r"'sim4' \(0\), 'sim5' \(5\)"):
        model = DRAL(2).fit(type(yes_no)(levels, yes_no.questions))
    assert not model.interview().available[3] and Form(model, 10).length == 9
