"""EP against MCMC, and against the truth behind simulated surveys."""

import numpy as np
import pytest
from scipy import special

from survey_lib import DRAL, Study, load_dataset, simulate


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
def test_settles_on_sparse_data(data, n_traits):
    moved = []
    for trial in range(3):
        train, held_out = Study(data).draw(trial, p=0.25)
        model, longer = DRAL(n_traits).fit(train), DRAL(n_traits, tolerance=0, max_sweeps=2000).fit(train)
        partial = held_out.to_frame().iloc[:, ::3]
        moved.append((model.predict(partial) - longer.predict(partial)).drop(columns=partial).abs().mean(axis=None))
        assert model.converged_
    assert np.mean(moved) < 0.01


def test_cuts_belong_to_respondents_and_scale_lengths(mixed):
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
