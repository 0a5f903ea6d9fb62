"""Estimates against exact enumeration, statsmodels, R's survey package, and the truth behind simulated waves."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from survey_lib import DRAL, Form, Question, Responses, simulate, toplines
from survey_lib.form.intervals import with_change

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


def test_rare_answers_are_covered_too():
    rng = np.random.default_rng(0)
    tendency = rng.normal(size=(20_000, 1)) * 0.6 + rng.normal(size=(20_000, 12)) * 0.8
    people = pd.DataFrame(tendency > stats.norm.isf(np.linspace(0.01, 0.05, 12))).astype(int)
    form, covered = Form(DRAL(1).fit(people[:500]), 4, budget=30), []
    for wave in range(60):
        table = form.estimate(form.simulate(people.sample(400, random_state=wave), wave))
        covered.append(people.mean().between(table["low"], table["high"]))
    assert np.mean(covered) > 0.94 and np.mean(covered, axis=0).min() > 0.85 and table["high"].mean() < 0.15


@pytest.mark.parametrize("n", [30, 100, 1000])
def test_a_full_surveys_interval_for_a_small_share_covers(n):
    """Exactly, over the binomial distribution: each count is a group of its own."""
    counts = np.arange(min(n, 100) + 1)
    chose = (np.arange(n) < counts[:, None]).reshape(-1, 1).astype(int)
    table = toplines(Responses(chose, (Question("q", (0, 1)),)), by=pd.Series(counts.repeat(n)))
    jeffreys, wilson = (proportion_confint(counts, n, method=name)[1] for name in ("jeffreys", "wilson"))
    assert table["high"].between(0.97 * jeffreys, 1.05 * wilson)[counts <= n / 10].all()
    truths = np.linspace(0.002, 0.05, 49)[:, None]
    held = (table["low"].to_numpy() <= truths) & (truths <= table["high"].to_numpy())
    assert (stats.binom.pmf(counts, n, truths) * held).sum(axis=1).mean() > 0.95


def test_an_answer_that_the_model_expects_but_nobody_gives_is_not_reported_as_given():
    form = Form(DRAL(2).fit(FIRST), 3, probes=1, budget=30)
    name = form.simulate(PEOPLE)[SURVEY.names].count().idxmin()
    people = PEOPLE.assign(**{name: PEOPLE[name].clip(upper=1)}).sample(30_000, replace=True, random_state=0)
    answers = form.simulate(people.reset_index(drop=True))
    table = form.estimate(answers, by=pd.Series(answers.index // 200), what="shares")
    assert (table.query("question == @name and code == 2")["low"].dropna() == 0).mean() == 1


def test_a_group_that_all_chose_the_middle_still_gets_an_interval():
    row = toplines(Responses(np.ones((12, 1), dtype=int), (Question("q", (1, 2, 3)),))).iloc[0]
    assert row["low"] < 1.85 and row["estimate"] == 2 and row["high"] > 2.15


def test_a_change_between_two_small_shares_is_close_to_newcombes():
    then, now = (toplines(Responses((np.arange(200) < k)[:, None] * 1, (Question("q", (0, 1)),))) for k in (8, 30))
    found = with_change(now, then)[["change_low", "change_high"]].iloc[0]
    assert np.allclose(found, confint_proportions_2indep(30, 200, 8, 200, method="newcomb"), atol=0.01)


def test_refusals_do_not_shrink_a_regression_on_adjusted_answers(form):
    rng, group = np.random.default_rng(0), (PEOPLE.sum(axis=1) > PEOPLE.sum(axis=1).median()).astype(float)
    truth, effects, covered = PEOPLE.groupby(group).mean().diff().iloc[1], [], []
    names = truth.abs().nlargest(4).index
    for wave in range(30):
        rows = rng.choice(len(PEOPLE), 1000)
        people = PEOPLE.iloc[rows].reset_index(drop=True).mask(rng.random((1000, 12)) < 0.3)
        adjusted, x = form.adjusted(form.simulate(people, wave)), sm.add_constant(group.to_numpy()[rows])
        for name in names:
            fit = sm.OLS(adjusted[name].to_numpy(), x).fit(cov_type="HC3")
            effects.append(fit.params[1] / truth[name])
            covered.append(fit.conf_int()[1, 0] < truth[name] < fit.conf_int()[1, 1])
    assert np.mean(effects) == pytest.approx(1, abs=0.05) and np.mean(covered) > 0.92


def test_a_score_is_judged_by_all_its_questions_together():
    scores = {"Wide": dict.fromkeys(SURVEY.names[:6], 1)}
    form = Form(DRAL(2).fit(FIRST), 3, probes=1, budget=30, scores=scores)
    people = PEOPLE.sample(20_000, replace=True, random_state=0, ignore_index=True)
    interviews, by = form.read(form.simulate(people)), pd.Series(people.index // 100)
    table, truth = interviews.estimate(by=by, what="scores"), PEOPLE[SURVEY.names[:6]].mean(axis=None)
    assert (interviews.estimate(by=by)["note"] != "").mean() > 0.2 and (table["note"] == "").all()
    assert 0.92 < ((table["low"] < truth) & (truth < table["high"])).mean() < 0.995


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


@pytest.mark.parametrize(("n_before", "n_now"), [(150, 3000), (3000, 150), (400, 400)])
def test_a_change_carries_the_margins_of_both_waves(n_before, n_now):
    def wave(n, share):
        return toplines(Responses((np.arange(n) < share * n).astype(int)[:, None], (Question("q", (0, 1)),)))

    found = with_change(wave(n_now, 0.5), wave(n_before, 0.4)).iloc[0]
    exact = confint_proportions_2indep(0.5 * n_now, n_now, 0.4 * n_before, n_before, method="newcomb")
    assert [found["change_low"], found["change_high"]] == pytest.approx(exact, abs=0.005)
    only_margins = with_change(wave(n_now, 0.5), wave(n_before, 0.4).drop(columns=["low", "high"])).iloc[0]  # version 1
    assert [only_margins["change_low"], only_margins["change_high"]] == pytest.approx(exact, abs=0.005)
