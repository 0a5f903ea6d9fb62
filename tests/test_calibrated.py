import numpy as np
import pandas as pd
import pytest
from scipy import special

from survey_lib import DRAL, CalibratedDRAL, FixedFormBaseline, Study, load_dataset
from survey_lib.claims import curve, gap
from survey_lib.dral import gibbs
from survey_lib.responses import as_responses
from survey_lib.validation import forecasts, reliability


def survey(n=500, d=24, bias=0.0, style=0.0, apart=0.0, thresholds=(0,)):
    rng = np.random.default_rng(0)
    s = rng.normal(size=(n, 2))
    s[:, 0] = s[:, 0] * (0.3 if apart else 1) + apart * rng.choice([-1, 1], n)
    t = rng.normal(size=(d, 2)) * [1, 0.6]
    ratings = s @ t.T + bias * rng.normal(size=(n, 1)) + rng.normal(size=d) / 2 + rng.normal(size=(n, d))
    return pd.DataFrame(np.digitize(ratings / (1 + style * rng.uniform(-1, 1, (n, 1))), thresholds)), t


def test_draws_are_bayesian_linear_regressions():
    rng = np.random.default_rng(0)
    x, y, shift, normal = rng.normal(size=(6, 3)), rng.normal(size=19), rng.normal(size=(5, 3)), rng.normal(size=(5, 3))
    start, partner = np.array([0, 3, 9, 9, 15, 19]), np.array([0, 2, 5, *range(6), *range(6), 0, 1, 3, 4], np.uint32)
    priors, which = np.array([np.eye(3), 3 * np.eye(3) + 1]), np.array([1, 1, 0, 1, 0])
    draws = gibbs.draw_rows(start, partner, y, x, priors, which, shift, normal)
    for i in range(5):
        own = slice(start[i], start[i + 1])
        precision = priors[which[i]] + x[partner[own]].T @ x[partner[own]]
        mean = np.linalg.solve(precision, shift[i] + x[partner[own]].T @ y[own])
        assert np.allclose(np.linalg.cholesky(precision).T @ (draws[i] - mean), normal[i])


def test_learns_traits_and_finds_no_bias_or_groups_that_are_not_there():
    answers, t = survey()
    model = CalibratedDRAL().fit(answers)
    assert (model.n_traits_, model.n_groups_) == (2, 1) and model.bias_variance_ < 0.05
    fitted = model.question_traits_[:, :2] @ model.question_traits_[:, :2].T
    assert np.corrcoef(fitted.ravel(), (t @ t.T).ravel())[0, 1] > 0.97
    assert 0.9 < fitted.trace() / (t**2).sum() < 1.45  # a chain of 3,000 sweeps gives 1.27 on these answers


def test_learns_bias_and_groups():
    model = CalibratedDRAL().fit(survey(bias=0.7, apart=1.2)[0])
    assert model.n_groups_ > 1 and 0.25 < model.bias_variance_ < 0.8


def test_learns_thresholds_and_style():
    thresholds = np.array([-2, -0.3, 0.3, 1.2])
    plain, styled = (
        CalibratedDRAL(4, n_groups=1).fit(survey(style=style, thresholds=thresholds)[0]) for style in (0, 0.6)
    )
    assert plain.style_variance_ < 0.02 and styled.style_variance_ == pytest.approx(0.6**2 / 3, rel=0.3)
    assert np.allclose(-np.diff(plain.bank_.offset.reshape(-1, 4)).mean(axis=0), np.diff(thresholds), rtol=0.12)


def test_before_any_answer_it_predicts_the_sample_means():
    answers = load_dataset("bfi").complete().to_frame()
    gaps = CalibratedDRAL(n_groups=1, n_sweeps=200).fit(answers).interview().predict() - answers.mean()
    assert np.sqrt((gaps**2).mean()) < 0.02


def test_a_long_survey_has_room_for_its_many_topics():
    rng = np.random.default_rng(0)
    topics = np.repeat(rng.normal(size=(400, 28)), 4, axis=1)
    answers = pd.DataFrame(2 * topics + rng.normal(size=topics.shape) > 0, dtype=float)
    errors = []
    for n_traits in (None, 16):
        model = CalibratedDRAL(n_traits, n_groups=1, n_sweeps=100).fit(answers[:300])
        errors.append(((model.predict(answers.iloc[300:, ::4]) - answers[300:]) ** 2).mean(axis=None))
    assert errors[0] < 0.9 * errors[1]


def test_reverse_keying_changes_nothing_but_the_direction(mixed):
    plain, flipped = (CalibratedDRAL(4).fit(each) for each in (mixed, mixed.assign(sim2=6 - mixed["sim2"])))
    answers = {"sim1": 5, "sim3": 1}
    mirrored = 6 - flipped.interview(answers=answers).predict()["sim2"]
    assert plain.interview(answers=answers).predict()["sim2"] == pytest.approx(mirrored, abs=0.15)


def test_traits_keep_their_direction():
    answers, _ = survey(800)
    first, second = (CalibratedDRAL(4, random_state=i).fit(answers[i::2]).question_traits_ for i in (0, 1))
    assert all(np.corrcoef(first[:, k], second[:, k])[0, 1] > 0.8 for k in (0, 1))


def test_is_calibrated_and_beats_the_fixed_form_on_real_answers():
    study = Study(load_dataset("epi"), trials=1, targets=300, jobs=1)
    train, held_out = study.draw()
    assert reliability(forecasts(CalibratedDRAL().fit(train), held_out, 10))[1] < 0.02
    errors = study.run({"ours": CalibratedDRAL(), "fixed": FixedFormBaseline(), "paper": DRAL()}, up_to=20)
    for rival in ("fixed", "paper"):
        assert gap(curve(errors, "ours"), curve(errors, rival), range(5, 21)).estimate < -0.02


def test_calibration_error_sees_overconfidence():
    rng = np.random.default_rng(0)
    z = rng.normal(size=50_000)
    honest = pd.DataFrame({"predicted": special.ndtr(z), "observed": z + rng.normal(size=len(z)) > 0})
    assert reliability(honest)[1] < 0.01 < 0.05 < reliability(honest.assign(predicted=special.ndtr(2 * z)))[1]


def test_the_number_of_traits_is_a_ceiling():
    model = CalibratedDRAL(1, n_groups=1, n_sweeps=60).fit(survey()[0])
    assert model.n_traits_ == model.question_traits_.shape[1] == len(model.interview().belief.traits[0]) == 1


def test_with_the_papers_priors_it_predicts_as_dral_does():
    train, held_out = Study("epi", targets=60).draw()
    partial = held_out.to_frame().iloc[:, :2]
    paper, fixed, learned = (
        model.fit(train).predict(partial)
        for model in (DRAL(), CalibratedDRAL(5, learn_priors=False), CalibratedDRAL(5, n_groups=1))
    )
    assert (fixed - paper).abs().mean(axis=None) < 0.015 < 0.04 < (learned - paper).abs().mean(axis=None)


def test_over_relaxing_and_rescaling_leave_the_posterior_as_it_was():
    answers = as_responses(survey(12, 4, thresholds=(-1, 0, 1.5))[0])  # so few that the plain chain mixes too

    def averages(plain):
        chain, draws = gibbs.Sampler(answers, 2, False, np.random.default_rng(0)), []
        if plain:
            chain._draw_scales = lambda noise: np.ones(4)
        for _ in range(2500):
            chain.run(2, relaxation=0 if plain else gibbs.RELAX)
            draws.append([np.abs(chain.thresholds[chain.inner]).mean(), np.std(chain.s @ chain.t.T)])
        return np.median(draws[200:], axis=0)

    assert np.allclose(averages(plain=True), averages(plain=False), rtol=0, atol=[0.06, 0.1])  # 3 sd over seeds


@pytest.mark.parametrize(("n", "sweeps"), [(100, 120), (300, 80), (900, 60)])
def test_it_averages_more_sweeps_when_the_questions_have_few_answers(n, sweeps):
    answers, _ = survey(n, 6)
    default, stated = (CalibratedDRAL(2, n_sweeps=each).fit(answers) for each in (None, sweeps))
    assert np.array_equal(default.question_traits_, stated.question_traits_)
