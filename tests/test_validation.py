import numpy as np
import pandas as pd
import pytest

from survey_lib import simulate, validation
from survey_lib.tables import as_responses
from survey_lib.validation import Validation


def test_validation_counts_incomplete_rows_without_flattering_them(yes_no):
    full, gappy = (Validation(yes_no.thin(p, np.random.default_rng(0))) for p in (1, 0.7))
    assert gappy.errors["trial"].nunique() > 195
    assert 0 < gappy.recovered()[3] < full.recovered()[3] and 1 <= full.recommended() < 10
    adaptive = full.errors.query("method == 'CalibratedDRAL' and k == 3")["whole"]
    assert np.allclose(full.as_fielded(3, budget=100), adaptive)  # a whole tree is the interview
    assert full.by_question(3)["asked"].sum() == pytest.approx(3)


def test_four_topics_asked_three_times_each_need_four_questions():
    topics = np.random.default_rng(0).integers(2, size=(150, 4))
    found = Validation(as_responses(pd.DataFrame(np.repeat(topics, 3, axis=1))))
    assert found.recommended() == 4 and found.recovered()[4] > 0.95


def test_the_training_sample_is_capped(monkeypatch):
    survey = simulate(100, 10).responses
    assert (validation.training_sample(survey).levels == survey.levels).all()
    monkeypatch.setattr(validation, "MAX_ROWS", 60)
    assert len(validation.training_sample(survey)) == 60
    monkeypatch.setattr(validation, "MAX_ANSWERS", 255)
    assert len(validation.training_sample(survey)) == 25


def test_nobody_is_tested_on_a_model_that_saw_them():
    survey, tested = simulate(600, 40, n_levels=5).responses, set()
    for train, held_out in validation.folds(survey):
        seen, new = ({row.tobytes() for row in part.levels} for part in (train, held_out))
        assert not seen & new and len(train) + len(held_out) == 600
        tested |= new
    assert len(tested) == 400
