"""The interview's shortcuts against brute force and literal refits."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from survey_lib import DRAL, CalibratedDRAL, rules, simulate
from survey_lib.dral.respondent import Mixture


def sampled_probabilities(model, levels):
    """Rejection sampling from the frozen model: draw whole respondents, and keep those who answered like this."""
    rng, (first, slope, offset, noise, codes) = np.random.default_rng(0), model.bank_
    x = np.vstack([rng.multivariate_normal(m, c, int(w * 300_000)) for w, m, c in zip(*model.population_, strict=True)])
    positive = x @ slope + offset + np.repeat(rng.normal(size=(len(x), len(noise))) * noise**0.5, np.diff(first), 1) > 0
    for j in np.flatnonzero(levels >= 0):
        edges = np.pad(positive[:, first[j] : first[j + 1]], [(0, 0), (1, 1)], constant_values=(True, False))
        positive = positive[edges[:, levels[j]] & ~edges[:, levels[j] + 1]]
    return codes[:, 0] + np.add.reduceat(positive.mean(axis=0), first[:-1])


def test_posterior_agrees_with_rejection_sampling(model):
    interview = model.interview(answers={"sim1": 4, "sim2": 5, "sim7": 1})
    exact = sampled_probabilities(model, interview.levels)
    assert np.abs(interview.belief.expected - exact)[interview.available].max() < 0.05


def test_groups_are_reweighted_like_rejection_sampling(yes_no):
    model = DRAL(2).fit(yes_no)
    model.population_ = Mixture(
        np.array([0.3, 0.7]), np.array([[1.5, 0, 1], [-0.5, 0.5, 0]]), np.array([np.eye(3) / 4] * 2)
    )
    interview = model.interview(answers={"sim1": 1, "sim2": 0, "sim3": 1})
    assert np.allclose(interview.belief.expected[3:], sampled_probabilities(model, interview.levels)[3:], atol=0.015)


@pytest.mark.parametrize("rule", ["information_gain", "expected_error", "min_variance"])
def test_lookahead_agrees_with_answering(model, rule):
    interview = model.interview(answers={"sim1": 4, "sim8": 0})
    literal = []
    for j in np.flatnonzero(interview.available):
        question, p = model.questions_[j], interview.belief.probabilities[j]
        losses = []
        for code in question.codes:
            after = model.interview(answers=interview.answers | {question.name: code})
            each = {
                "information_gain": after.belief.entropy,
                "expected_error": after.belief.variance * model.importance_,
            }
            each = each.get(rule)
            losses.append(np.trace(after.belief.traits[1]) if each is None else each[after.available].sum())
        literal.append(p[: len(losses)] @ losses)
    assert np.allclose(-rules.RULES[rule](interview)[interview.available], literal, rtol=0.015)


def test_information_gain_agrees_with_literal_refits():
    """The paper's way: add the respondent and an imagined answer to D, and run EP on everything again."""
    train = simulate(400, 10, n_traits=2).responses.to_frame()

    def p_yes(answers):
        fit = DRAL(2).fit(pd.concat([train, pd.DataFrame([answers])], ignore_index=True))
        ms, vs, mt, vt = (
            fit.respondent_traits_[-1],
            fit.respondent_traits_var_[-1],
            fit.question_traits_,
            fit.question_traits_var_,
        )
        variance = 1 + vt @ (ms**2 + vs) + mt**2 @ vs + fit.respondent_bias_var_[-1] + fit.question_bias_var_
        return pd.Series(
            special.ndtr((mt @ ms + fit.respondent_bias_[-1] + fit.question_bias_) / variance**0.5), train.columns
        )

    def entropy_left(answers):
        p = p_yes(answers).drop(list(answers))
        return (special.entr(p) + special.entr(1 - p)).sum()

    now = p_yes({})
    literal = np.array([now[q] * entropy_left({q: 1}) + (1 - now[q]) * entropy_left({q: 0}) for q in train])
    shortcut = -rules.information_gain(DRAL(2).fit(train).interview())
    assert np.allclose(shortcut, literal, rtol=0.03)
    assert np.corrcoef(shortcut, literal)[0, 1] > 0.95
    assert literal[shortcut.argmin()] < literal.min() * 1.005


@pytest.mark.parametrize(("d", "levels"), [(120, 2), (60, 4)])
def test_shortlist_on_a_wide_survey_finds_the_best_question(d, levels):
    model = CalibratedDRAL(3, n_groups=1, n_sweeps=40).fit(simulate(150, d, 2, levels).responses)
    interview = model.interview(answers={"sim1": 1})
    exact = interview.belief.loss_after(interview.available, rules.SQUARED_ERROR)
    assert np.isfinite(rules.expected_error(interview)).sum() == rules.SHORTLIST
    assert interview.next_question() == model.names_[exact.argmin()]
