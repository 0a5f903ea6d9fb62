"""EP against MCMC, and against the truth behind simulated surveys."""

import warnings

import numpy as np
import pytest
from scipy import special
from sklearn.exceptions import ConvergenceWarning

from survey_lib import DRAL, Study, load_dataset, load_model, simulate
from survey_lib.dral import ep
from survey_lib.dral.convergence import APPROXIMATIONS, is_oscillating
from survey_lib.dral.priors import prior_state, threshold_priors


def gibbs_predictions(answers, h, sweeps=2500):
    """P(yes) for every cell, from a sampler that shares no code with the library."""
    rng, seen, sign = np.random.default_rng(0), np.isfinite(answers) * 1.0, np.nan_to_num(2 * answers - 1)

    def draw(ratings, seen, other):
        x = np.column_stack([other[:, :-1], np.ones(len(other))])
        cov = np.linalg.inv(np.eye(h + 1) + (seen[:, None] * x.T) @ x)
        shift = ((seen * (ratings - other[:, -1])) @ x)[..., None]
        return (cov @ shift + np.linalg.cholesky(cov) @ rng.normal(size=shift.shape))[..., 0]

    s, t = (rng.normal(size=(size, h + 1)) for size in answers.shape)
    draws = []
    for _ in range(sweeps):
        mean = s[:, :-1] @ t[:, :-1].T + s[:, -1:] + t[:, -1]
        ratings = mean - sign * special.ndtri(rng.random(mean.shape) * special.ndtr(sign * mean))
        s = draw(ratings, seen, t)
        t = draw(ratings.T, seen.T, s)
        draws.append(special.ndtr(mean))
    return np.mean(draws[300:], axis=0)


def test_predictions_agree_with_mcmc():
    answers = simulate(130, 15, n_traits=2, random_state=1).responses.to_numpy()
    answers[120:, 7:] = np.nan  # ten new respondents, part-way through an interview
    exact = gibbs_predictions(answers, 2)[120:, 7:]
    ours = DRAL(2).fit(answers[:120]).predict(answers[120:]).to_numpy()[:, 7:]
    assert np.abs(ours - exact).mean() < 0.025
    assert np.abs(np.nanmean(answers, axis=0)[7:] - exact).mean() > 0.1  # the bar is not trivially low


@pytest.mark.parametrize(("n", "levels", "p"), [(1000, 2, 1), (1000, 2, 0.5), (600, 5, 0.7), (20_000, 2, 0.5)])
def test_converges_and_recovers_the_truth(n, levels, p):
    truth = simulate(n, 40, n_traits=3, n_levels=levels)
    model = DRAL(3).fit(truth.responses.thin(p, np.random.default_rng(0)))
    assert model.converged_ and model.trace_[-1] < model.tolerance
    assert np.corrcoef(model.question_bias_, truth.question_bias)[0, 1] > 0.97
    assert np.corrcoef(model.respondent_bias_, truth.respondent_bias)[0, 1] > 0.75
    fitted, true = (each @ each.T for each in (model.question_traits_, truth.question_traits))  # free of rotation
    assert np.corrcoef(fitted.ravel(), true.ravel())[0, 1] > 0.97
    assert 0.7 < np.trace(fitted) / np.trace(true) < 1.6
    assert (model.respondent_traits_var_ > 0).all() and (model.respondent_traits_var_ <= 1).all()


def test_sparse_predictions_agree_with_mcmc():
    """Weak traits and few answers, where the product's messages matter most."""
    answers = load_dataset("epi").complete().take(slice(200)).thin(0.5, np.random.default_rng(0)).to_numpy()[:, :30]
    ours, exact = DRAL(3).fit(answers).predict(answers).to_numpy(), gibbs_predictions(answers, 3)
    assert np.abs(ours - exact)[np.isnan(answers)].mean() < 0.03


@pytest.mark.parametrize(("data", "n_traits"), [("epi", 5), ("epi", 10), ("bfi", 5)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")  # a tolerance of 0 is never reached
def test_settles_on_sparse_data(data, n_traits):
    moved = []
    for trial in range(3):
        train, held_out = Study(data).draw(trial, p=0.25)
        model, longer = DRAL(n_traits).fit(train), DRAL(n_traits, tolerance=0, max_sweeps=2000).fit(train)
        partial = held_out.to_frame().iloc[:, ::3]
        moved.append((model.predict(partial) - longer.predict(partial)).drop(columns=partial).abs().mean(axis=None))
        assert model.converged_
    assert np.mean(moved) < 0.01


def test_a_fallback_is_recorded_and_is_what_lets_ep_converge(tmp_path, monkeypatch):
    study = Study("epi")
    (full, _), (sparse, _) = study.draw(), study.draw(p=0.25)
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        assert DRAL().fit(full).fallbacks_ == ()
        model = DRAL().fit(sparse)
    assert model.converged_ and is_oscillating(model.trace_[: model.fallbacks_[0]].tolist())
    model.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").fallbacks_ == model.fallbacks_

    monkeypatch.setattr("survey_lib.dral.model.APPROXIMATIONS", APPROXIMATIONS[:1])
    with pytest.warns(ConvergenceWarning, match="1500 sweeps"):
        assert not DRAL(max_sweeps=1500).fit(sparse).converged_


def one_update(s, t, beta, approximation):
    """The posterior (mean, variance) of a respondent's one trait after a yes, if both biases are known to be 0."""
    n_levels = np.array([2])
    thresholds = threshold_priors(n_levels)
    state = prior_state(1, 1, 1, 1, thresholds)
    for variables, (mean, variance) in ((state.respondents, s), (state.questions, t)):
        variables[..., 0] = [[1 / variance, 1e12], [mean / variance, 0]]
    cavity = state.respondents[:, 0, 0].copy()
    ep.sweep(ep.Answers.of(np.ones((1, 1), np.int8)), state, thresholds.first, n_levels, beta, approximation)
    precision, shift = cavity + state.respondent_sites[:, 0, 0] / ep.DAMPING
    return shift / precision, 1 / precision


@pytest.mark.parametrize("beta", [0.5, 3.0])
def test_beta_is_the_noises_standard_deviation_in_training(beta):
    s = np.linspace(-10, 10, 4001)
    posterior = np.exp(-((s - 0.3) ** 2) / (2 * 0.8)) * special.ndtr(1.5 * s / beta)
    mean = np.average(s, weights=posterior)
    exact = mean, np.average((s - mean) ** 2, weights=posterior)
    assert one_update((0.3, 0.8), (1.5, 1e-9), beta, APPROXIMATIONS[0]) == pytest.approx(exact, abs=1e-5)


def test_beta_is_the_noises_standard_deviation_in_interviews(yes_no):
    model, rng = DRAL(2, beta=3).fit(yes_no), np.random.default_rng(0)
    t = rng.normal(model.question_traits_, model.question_traits_var_**0.5, (100_000, 10, 2))
    b_t = rng.normal(model.question_bias_, model.question_bias_var_**0.5, (100_000, 10))
    ratings = (rng.normal(size=(100_000, 1, 2)) * t).sum(axis=2) + rng.normal(size=(100_000, 1)) + b_t
    assert np.allclose(model.interview().predict(), special.ndtr(ratings / 3).mean(axis=0), atol=0.005)


def test_the_second_approximation_has_the_whole_gradient_of_log_z():
    (m_s, v_s), (m_t, v_t) = s, t = (0.9, 0.6), (-0.7, 0.8)

    def log_z(m_s):
        return special.log_ndtr(m_s * m_t / np.sqrt(1 + m_s**2 * v_t + m_t**2 * v_s + v_s * v_t))

    exact = m_s + v_s * (log_z(m_s + 1e-5) - log_z(m_s - 1e-5)) / 2e-5
    (first, _), *later = (one_update(s, t, 1.0, approximation) for approximation in APPROXIMATIONS)
    means, variances = np.transpose(later)
    assert np.allclose(means, exact, atol=1e-6) and abs(first - exact) > 0.02 and (np.diff(variances) < 0).all()


def test_thresholds_belong_to_respondents_and_scale_lengths(mixed):
    frame = mixed.copy()
    frame.iloc[0, :6], frame.iloc[1, :6] = 3, [2, 4, 2, 4, 2, 4]
    model = DRAL(2).fit(frame)
    assert model.cuts_.shape == (200, 1 + 4)
    assert np.allclose(model.cuts_[:, [0, 3]], [0, 0.5], atol=1e-6)  # the fixed ones
    middle_width = model.cuts_[:, 3] - model.cuts_[:, 2]
    assert middle_width[0] > np.median(middle_width) > middle_width[1]


def test_traits_keep_their_direction():
    epi = load_dataset("epi").complete()
    first, second = (DRAL(2, random_state=i).fit(epi.take(slice(i, None, 2))).question_traits_ for i in (0, 1))
    assert all(np.corrcoef(first[:, k], second[:, k])[0, 1] > 0.9 for k in (0, 1))


def test_settings_are_checked(yes_no):
    for bad in ({"n_traits": 0}, {"n_traits": 2.5}, {"beta": 0}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            DRAL(**bad).fit(yes_no)
