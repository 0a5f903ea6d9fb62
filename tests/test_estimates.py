"""Estimates against exact enumeration, statsmodels, R's survey package, and the truth behind simulated waves."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from survey_lib import DRAL, Form, simulate, toplines

SURVEY = simulate(3300, 12, n_traits=2, n_levels=3).responses
FIRST, PEOPLE = SURVEY.take(slice(300)), SURVEY.take(slice(300, None)).to_frame()
SCORES = {"Calm": {"sim1": 1, "sim2": -1, "sim3": 1}}


@pytest.fixture(scope="module")
def form():
    return Form(DRAL(2).fit(FIRST), 6, probes=3, budget=100, scores=SCORES)


def test_over_every_possible_draw_of_probes_the_adjusted_answer_is_the_answer(form):
    person = PEOPLE.iloc[0]
    core = form.walk(person.to_numpy(int))
    rows = [
        person.where(np.isin(range(12), [*core, *probes]))
        for probes in combinations(sorted(set(range(12)) - set(core)), 3)
    ]
    adjusted = form.adjusted(pd.DataFrame(rows).reset_index(drop=True))
    assert np.allclose(adjusted.mean(), person, atol=1e-5) and adjusted.std().max() > 0.3


def test_with_everything_asked_it_matches_rs_survey_package(form):
    i = np.arange(120)
    frame = pd.DataFrame({name: (i * (j + 1) + i // (j + 2)) % 3 for j, name in enumerate(SURVEY.names)}, dtype=float)
    frame.loc[i % 11 == 0, "sim2"] = np.nan
    weights, by, whole = pd.Series(1 + i % 7 / 2), pd.Series(i % 4 == 0), Form(form.model, 12)
    # survey 4.5: svymean(~sim2, d, na.rm = TRUE), and svyby(~sim2, ~by, d, svymean, na.rm = TRUE),
    # where d = svydesign(~1, weights = ~weights, data = frame)
    expected = [[0.992647059, 0.085379359], [0.992647059, 0.097771855], [0.992647059, 0.174928947]]
    tables = [whole.estimate(whole.simulate(frame), weights, groups) for groups in (None, by)]
    found = pd.concat(tables).query("question == 'sim2'")[["estimate", "standard_error"]]
    assert np.allclose(found, expected, rtol=1e-7)


def test_a_regression_on_adjusted_answers_gives_the_groups_means(form):
    answers, by = form.simulate(PEOPLE), PEOPLE["sim5"] > 0
    weights = pd.Series(np.random.default_rng(0).uniform(0.3, 3, len(PEOPLE)))
    fit = sm.WLS(form.adjusted(answers)["sim4"], pd.get_dummies(by, dtype=float), weights).fit(cov_type="HC0")
    ours = form.estimate(answers, weights, by).query("question == 'sim4'")
    assert np.allclose(ours["estimate"], fit.params) and np.allclose(ours["standard_error"], fit.bse, rtol=1e-3)


@pytest.mark.parametrize("trouble", ["none", "wrong model", "refusals"])
def test_intervals_cover(form, trouble):
    rng, people = np.random.default_rng(0), PEOPLE
    if trouble == "wrong model":
        form = Form(DRAL(2).fit(replace(FIRST, levels=2 - FIRST.levels[:, ::-1])), 6, probes=3, budget=100)
    if trouble == "refusals":  # mostly by those who would have given the top answer
        people = people.mask(rng.random(people.shape) < np.where(people == 2, 0.4, 0.05))
    weights, covered = 0.5 + PEOPLE["sim1"], []
    truth = people.mul(weights, axis=0).sum() / people.notna().mul(weights, axis=0).sum()
    for wave in range(60):
        rows = rng.choice(len(people), 400)
        answers = form.simulate(people.iloc[rows].reset_index(drop=True), wave)
        table = form.estimate(answers, weights.iloc[rows].reset_index(drop=True)).set_index("question")
        covered.append(truth.between(table["low"], table["high"]).mean())
    assert 0.93 < np.mean(covered) < 0.98


def test_a_change_in_a_seldom_asked_question_is_seen_and_named(form):
    name = form.simulate(PEOPLE)[SURVEY.names].count().idxmin()
    moved = PEOPLE.assign(**{name: PEOPLE[name].where(np.arange(len(PEOPLE)) % 2 == 0, 2 * (PEOPLE[name].mean() < 1))})
    interviews = form.read(form.simulate(moved))
    row = interviews.estimate(since=toplines(FIRST)).set_index("question").loc[name]
    change = moved[name].mean() - FIRST.to_frame()[name].mean()
    assert abs(change) > 0.4 and change - 0.15 < row["change_low"] < change < row["change_high"] < change + 0.15
    assert interviews.drift().query("drifted")["question"].iloc[0] == name


def test_drift_is_seldom_reported_where_there_is_none():
    alarms = 0
    for seed in range(20):
        people = SURVEY.take(np.random.default_rng(seed).permutation(len(SURVEY)))
        form = Form(DRAL(2).fit(people.take(slice(300))), 6, probes=3, budget=30)
        alarms += form.read(form.simulate(people.take(slice(300, 1800)))).drift()["drifted"].any()
    assert alarms <= 3


def test_shares_and_scores(form):
    answers = form.simulate(PEOPLE)
    shares, score = form.estimate(answers, what="shares"), form.estimate(answers, what="scores").iloc[0]
    assert np.allclose(shares.groupby("question")["estimate"].sum(), 1, atol=1e-5)
    assert score["low"] < (PEOPLE["sim1"] + 2 - PEOPLE["sim2"] + PEOPLE["sim3"]).mean() / 3 < score["high"]
    small = form.estimate(answers, by=pd.Series(PEOPLE.index // 40), what="shares").dropna()
    assert small["low"].min() == 0 and small["high"].max() == 1 and small["estimate"].between(0, 1).all()


def test_no_number_is_given_without_support(form):
    short = Form(form.model, 5, excluded=["sim2"])
    table = short.estimate(short.simulate(PEOPLE), by=pd.Series(PEOPLE.index < 8)).set_index(["question", "group"])
    assert table.loc[("sim2", False), "note"] == "some people had no chance of being asked it"
    assert table.loc[("sim3", True), "note"] == "too few were asked to support an interval"
    assert (table["estimate"].isna() == (table["note"] != "")).all() and table.loc[("sim3", False), "note"] == ""


def test_unfinished_interviews_are_not_counted(form):
    answers = form.simulate(PEOPLE).assign(_finished=np.where(PEOPLE.index < 1000, "yes", "no"))
    assert form.estimate(answers).equals(form.estimate(answers[:1000]))


def test_answers_that_this_form_would_not_have_asked_for_are_refused(form):
    with pytest.raises(ValueError, match="would not have asked"):
        form.estimate(PEOPLE)
    with pytest.raises(ValueError, match="no value for row 10"):
        form.estimate(form.simulate(PEOPLE), pd.Series(1.0, range(10)))
