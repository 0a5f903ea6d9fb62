import re

import numpy as np
import pandas as pd
import pytest

from survey_lib import Form, simulate
from survey_lib.responses import as_responses
from survey_lib.validation import Validation, folds, summary


def test_validation_counts_incomplete_rows_without_flattering_them(yes_no):
    full, gappy = (Validation(yes_no.thin(p, np.random.default_rng(0))) for p in (1, 0.7))
    assert gappy.errors["trial"].nunique() > 195
    assert 0 < gappy.recovered()[3] < full.recovered()[3] and 1 <= full.recommended() < 10
    adaptive = full.errors.query("method == 'Adaptive form' and k == 3")["whole"]
    assert np.allclose(full.as_fielded(3, budget=100), adaptive)  # a whole tree is the interview
    assert full.by_question(3)["asked"].sum() == pytest.approx(3)


def test_people_who_answered_little_count_at_every_length():
    """A third answered only two questions, so a form that asks both leaves nothing of theirs to predict."""
    frame = simulate(300, 10, n_traits=2, n_levels=5).responses.to_frame()
    frame.iloc[:100, 2:] = np.nan
    found = Validation(as_responses(frame))
    assert found.errors["whole"].notna().all() and (found.recovered("Best fixed form").diff().dropna() > 0).all()


@pytest.mark.parametrize(("probes", "needed"), [(0, 4), (None, 5)])
def test_four_topics_asked_three_times_each_need_four_questions_and_any_probe(probes, needed):
    topics = np.random.default_rng(0).integers(2, size=(150, 4))
    found = Validation(as_responses(pd.DataFrame(np.repeat(topics, 3, axis=1))), probes=probes)
    assert found.recommended() == needed and found.recovered()[needed] > 0.95


def test_unrelated_questions_are_not_reported_as_predicted():
    survey = as_responses(pd.DataFrame(np.random.default_rng(0).integers(5, size=(200, 10))))
    found = Validation(survey, 8)
    assert found.recovers(found.outcome(8)).estimate == pytest.approx(0.8, abs=0.03) and abs(found.predicted(8)) < 0.05
    assert "only what it asks for" in summary.decision(found, Form(found.model, 8), survey, 1000)


def test_the_headline_interval_agrees_with_a_bootstrap(yes_no):
    found = Validation(yes_no, 4)
    text = summary.decision(found, Form(found.model, 4), yes_no, 1000)
    stated = [int(number) / 100 for number in re.search(r"recovers (\d+)%.*?interval (\d+)% to (\d+)%", text).groups()]
    after, before = found.loss(found.outcome(4)), found.loss(found.nothing_asked)
    rows = np.random.default_rng(0).integers(len(after), size=(2000, len(after)))
    recovered = 1 - after[rows].mean(axis=1) / before[rows].mean(axis=1)
    assert stated == pytest.approx(np.quantile(recovered, [0.5, 0.025, 0.975]), abs=0.015)


def test_a_questions_error_is_that_of_the_form_as_fielded():
    """Two twins: at the length of 1, either may be left to a prediction that knows nothing."""
    rng = np.random.default_rng(0)
    survey = as_responses(pd.DataFrame(rng.integers(2, size=(300, 4))[:, [0, 0, 1, 2, 3]]))
    alone, helped = (Validation(survey, 2, [required], [1], probes=0).by_question(1) for required in (2, 0))
    assert alone.loc[1, "error if not asked"] == pytest.approx(0.25, abs=0.02)
    assert helped.loc[1, "error if not asked"] < 0.02


def test_the_promised_margins_are_those_of_the_estimates():
    survey = simulate(4500, 12, n_traits=2, n_levels=5).responses
    found = Validation(survey.take(slice(500)), 5, probes=2)
    form = Form(found.model, 5, probes=2)
    measured = form.estimate(form.simulate(survey.take(slice(500, None))))["margin"] / 4
    assert np.allclose(found.margins(found.outcome(5), 4000), measured, rtol=0.2)
    trade = found.trade(5, 4000)
    assert trade["typical margin"][5] < trade["typical margin"][1] and trade["recovered"][5] < trade["recovered"][0]
    assert np.isnan(trade["typical margin"][0])


def test_the_training_sample_is_capped(monkeypatch):
    survey = simulate(100, 10).responses
    assert (folds.training_sample(survey).levels == survey.levels).all()
    monkeypatch.setattr(folds, "MAX_ROWS", 60)
    assert len(folds.training_sample(survey)) == 60
    monkeypatch.setattr(folds, "MAX_ANSWERS", 255)
    assert len(folds.training_sample(survey)) == 25


def test_nobody_is_tested_on_a_model_that_saw_them():
    survey, tested = simulate(600, 40, n_levels=5).responses, set()
    for train, held_out in folds.folds(survey):
        seen, new = ({row.tobytes() for row in part.levels} for part in (train, held_out))
        assert not seen & new and len(train) + len(held_out) == 600
        tested |= new
    assert len(tested) == 400
