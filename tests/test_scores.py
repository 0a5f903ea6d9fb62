import numpy as np
import pandas as pd
import pytest

from survey_lib import CalibratedDRAL, Form, load_dataset, rules
from survey_lib.datasets import BIG_FIVE
from survey_lib.experiment import reply
from survey_lib.validation.folds import Fold

SURVEY = load_dataset("bfi").complete()
SURVEY = SURVEY.take(np.random.default_rng(0).permutation(len(SURVEY)))
TRAIN, TEST = SURVEY.take(slice(499)), SURVEY.take(slice(499, 1499))
TRUTH = pd.DataFrame(
    {
        name: sum(TEST.to_frame()[q] if sign == 1 else 7 - TEST.to_frame()[q] for q, sign in key.items()) / 5
        for name, key in BIG_FIVE.items()
    }
)


@pytest.fixture(scope="module")
def bfi():
    return CalibratedDRAL().fit(TRAIN)


def taken(model, levels, **options):
    interview = model.interview(scores=BIG_FIVE, **options)
    while (question := interview.next_question()) is not None:
        reply(interview, question, levels)
    return interview


def test_with_every_answer_the_scores_are_exact(bfi):
    table = bfi.predict_scores(TEST.to_frame()[:20], BIG_FIVE)
    assert np.allclose(table.xs("estimate", axis=1, level=1), TRUTH[:20])
    assert np.allclose(table.xs("standard_error", axis=1, level=1), 0)


def test_intervals_cover_and_the_aimed_fixed_form_is_beaten(bfi):
    scored = np.array([taken(bfi, levels, max_questions=12).scores() for levels in TEST.levels])
    misses = scored[:, :, 0] - TRUTH.to_numpy()
    assert 0.93 < (np.abs(misses) <= 1.96 * scored[:, :, 1]).mean() < 0.97
    fold = Fold(bfi, TRAIN, TEST, {"scores": BIG_FIVE, "probes": 0})
    fixed = fold.take_fixed(12).errors @ bfi.interview(scores=BIG_FIVE).constraints.scores.matrix.T
    assert (misses**2).mean() < 0.96 * (fixed**2).mean()


def test_the_rule_scores_the_variance_that_a_regression_on_the_answer_would_remove(bfi):
    interview = bfi.interview(scores=BIG_FIVE, answers={"A1": 2})
    cov, A = interview.belief.answer_covariance(), interview.constraints.scores.standardised
    left = [np.trace(A @ (cov - np.outer(cov[j], cov[j]) / cov[j, j]) @ A.T) for j in range(1, 25)]
    assert np.allclose(rules.score_error(interview)[1:], np.trace(A @ cov @ A.T) - np.array(left))


def test_it_stops_at_a_target_standard_error(bfi):
    interview = taken(bfi, TEST.levels[0], target_standard_error=0.45)
    assert interview.scores()["standard_error"].max() <= 0.45
    interview.undo()
    assert interview.scores()["standard_error"].max() > 0.45


@pytest.mark.parametrize("budget", [1, 200])
def test_each_score_gets_its_minimum(bfi, budget):
    form = Form(bfi, 12, probes=2, scores=BIG_FIVE, min_per_score=2, budget=budget)
    for levels in TEST.levels[:30]:
        assert np.bincount(np.array(form.walk(levels)) // 5).tolist() == [2] * 5
    with pytest.raises(ValueError, match="needs 15 questions"):
        Form(bfi, 12, scores=BIG_FIVE, min_per_score=3)


def test_it_asks_for_the_scores_that_are_wanted(bfi):
    form = Form(bfi, 3, probes=0, scores={"Openness": BIG_FIVE["Openness"]})
    assert all(j >= 20 for levels in TEST.levels[:30] for j in form.walk(levels))


@pytest.mark.parametrize(("scores", "cause"), [({"S": {"Z": 1}}, "'Z'"), ({"S": {"A1": 2}}, "-1"), ({"S": {}}, "map")])
def test_mistakes_are_named(bfi, scores, cause):
    with pytest.raises(ValueError, match=cause):
        bfi.interview(scores=scores)


def test_whole_tables_get_level_probabilities(bfi):
    partial = TEST.to_frame().iloc[:, ::2]
    p = bfi.predict_proba(partial)
    assert np.allclose(p["A2"] @ np.arange(1, 7), bfi.predict(partial)["A2"]) and np.allclose(p["A2"].sum(axis=1), 1)
    assert np.allclose(p["A2"].mean(), TEST.counts()[1] / len(TEST), atol=0.04)
    assert (p["A1"].idxmax(axis=1) == partial["A1"]).all()


def test_no_scores_give_no_columns(bfi):
    assert bfi.predict_scores(TEST.take(slice(3)), {}).shape == (3, 0)
