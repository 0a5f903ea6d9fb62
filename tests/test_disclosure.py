"""No sum or difference of published figures gives a person away."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import linalg

from survey_lib import DRAL, Form, Responses, simulate, toplines
from survey_lib.form.disclosure import publishable
from survey_lib.form.estimates import Interviews
from survey_lib.form.first_wave import FirstWave, first_wave_bytes
from survey_lib.form.wave import Wave
from survey_lib.storage import model_bytes

SURVEY = simulate(201, 20, 2, 5).responses
LONE = ["Other"] + ["Women"] * 120 + ["Men"] * 80


def stored(responses, by, what="means"):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "first_wave.json").write_bytes(first_wave_bytes(responses))
        return FirstWave(folder, weighted=responses.weights is not None).table(what, by)


def recovered(total, groups, sizes):
    """How many of the first respondent's answers come out of the total less the published groups."""
    sums = (groups["estimate"] * sizes).groupby(groups["question"], sort=False).sum()
    return np.isclose(201 * total["estimate"].to_numpy() - sums, SURVEY.to_numpy()[0], atol=0.05).sum()


@pytest.mark.parametrize("alone", ["Other", None])
def test_the_first_wave_does_not_give_a_lone_person_away(alone):
    survey = replace(SURVEY, people=pd.DataFrame({"gender": [alone, *LONE[1:]]}))
    plain = toplines(survey, by=survey.people["gender"]).query("group != 'Other'")
    assert recovered(toplines(survey), plain, plain["asked"]) == 20
    total, groups = stored(survey, ""), stored(survey, "gender")
    for men in (80, 75):
        assert recovered(total, groups, groups["group"].map({"Women": 120, "Men": men})) <= 3
    assert groups["estimate"].notna().all() and np.allclose(groups["estimate"], plain["estimate"], atol=0.2)


def test_nor_do_the_crosstabs(tmp_path):
    form = Form(DRAL(2).fit(SURVEY), 20, budget=1)
    for name, content in {"model.json": model_bytes(form.model), **form.files()}.items():
        (tmp_path / name).write_bytes(content)
    form.simulate(SURVEY).to_csv(tmp_path / "answers.csv", index_label="_id")
    pd.DataFrame({"gender": LONE}).to_csv(tmp_path / "people.csv", index_label="id")
    wave = Wave(tmp_path, [tmp_path / "answers.csv"], tmp_path / "people.csv", by=["gender"])
    total, groups = (table.query("what == 'mean'") for table in (wave.toplines, wave.crosstabs))
    assert recovered(total, groups, groups["asked"]) <= 3 and "leave out a few" in wave.summary()
    assert groups.groupby("group")["asked"].max().to_dict() == {"Men": 75, "Other": 0, "Women": 120}


def test_a_lone_persons_own_weight_does_not_mark_their_answers():
    weights = pd.Series(LONE).map({"Other": 1.35, "Women": 0.9, "Men": 1.1})
    survey = replace(SURVEY, people=pd.DataFrame({"gender": LONE, "w": weights}), roles={"w": "weight"})
    groups = stored(survey, "gender").pivot(index="question", columns="group", values="estimate").loc[SURVEY.names]
    rest = weights.sum() * stored(survey, "")["estimate"].to_numpy() - 108 * groups["Women"] - 82.5 * groups["Men"]
    five_men = (rest - 1.35 * SURVEY.to_numpy()[0]) / 1.1
    assert np.isclose(five_men, five_men.round(), atol=0.01).sum() <= 3


def test_being_left_out_does_not_tell_whether_a_lone_person_answered():
    remainders = []
    for level in (-1, 0):
        levels = SURVEY.levels.copy()
        levels[0, 0] = level
        everybody = Interviews.in_full(replace(SURVEY, levels=levels))
        kept = publishable(everybody, None, {"gender": pd.Series(LONE)})["gender"].interviews
        remainders.append(kept.work.applies[:, 0].tolist())
    assert remainders[0] == remainders[1]


@pytest.mark.parametrize("what", ["means", "shares", "scores"])
@pytest.mark.parametrize("weighted", [False, True])
def test_where_there_is_no_risk_the_first_wave_gives_its_own_toplines(what, weighted):
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"a": rng.integers(3, size=201), "b": rng.choice(["x", "y"], 201)})
    levels = SURVEY.thin(0.9, rng).levels
    levels[levels[:, 0] < 2, 1] = -1
    questions = list(SURVEY.questions)
    questions[1] = replace(questions[1], asked_if=("sim1", (2, 3, 4)))
    survey = Responses(levels, tuple(questions), people=people, scores={"Both": {"sim3": 1, "sim4": -1}})
    if weighted:  # one group was heavily oversampled
        weights = rng.uniform(0.5, 2, 201) * np.where(people["a"] == 0, 0.001, 1)
        survey = replace(survey, people=people.assign(w=weights), roles={"w": "weight"})
    for by in ("", *people):
        found, exact = stored(survey, by, what), toplines(survey, survey.weights, people.get(by), what=what)
        pd.testing.assert_frame_equal(found, exact[found.columns], atol=1e-3 if weighted else 1e-9, rtol=0)


def test_a_withheld_figure_leaves_no_totals_in_the_file():
    levels = SURVEY.levels.copy()
    levels[9:, 0] = -1
    totals = json.loads(first_wave_bytes(replace(SURVEY, levels=levels)))["by"][""]["totals"]
    assert np.sum(totals[0]) == 0 and np.sum(totals[1]) == 201


@pytest.mark.parametrize("seed", range(5))
def test_no_combination_of_groups_singles_out_one_or_two_people(seed):
    """Nested columns, a stray blank, and questions that few answered. Checked by brute force on the null space."""
    rng = np.random.default_rng(seed)
    town = pd.Series(rng.choice(8, 201, p=[0.3, 0.2, 0.2, 0.15, 0.08, 0.05, 0.01, 0.01]))
    breakdowns = {
        "town": town,
        "county": town % 3,
        "nearly": (town % 3).mask(town.index == 9),
        "gender": pd.Series(LONE),
    }
    survey = replace(SURVEY, levels=np.where(rng.random((201, 20)) < np.linspace(0.1, 1, 20), SURVEY.levels, -1))
    kept, published = publishable(Interviews.in_full(survey), None, breakdowns), 0
    for j, answered in enumerate((survey.levels >= 0).T):
        rows = [
            kept[name].interviews.work.applies[:, j] & (by == group)
            for name, by in breakdowns.items()
            for group in set(by)
        ]
        rows = np.array([answered, *rows], dtype=float)[:, answered]
        # A combination confined to some people exists just when their rows of the null space are dependent.
        null = linalg.null_space(rows)
        gram = null @ null.T
        pairs = np.outer(gram.diagonal(), gram.diagonal()) - gram**2 + np.eye(len(gram))
        assert gram.diagonal().min() > 1e-6 and pairs.min() > 1e-6
        published += rows.any(axis=1).sum()
    assert published > 20 * 7  # of the 18 rows for each question, so it is not safe just by being silent


def test_five_people_left_over_by_one_column_do_not_empty_the_groups_of_another():
    people = pd.DataFrame({"gender": ["Other"] * 5 + ["Women"] * 100 + ["Men"] * 96, "town": np.resize([*"abcd"], 201)})
    found = publishable(Interviews.in_full(SURVEY), None, dict(people.items()))
    assert (found["town"].interviews.estimate(by=people["town"])["asked"] >= 45).all()
