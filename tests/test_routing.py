"""Routing, as the answers show it. Every sample here is made up."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from survey_lib import DRAL, Form, load_model, read_responses
from survey_lib.reading import read_codebook
from survey_lib.reading.draft import to_toml
from survey_lib.responses.conditions import Several
from survey_lib.validation import Validation

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
N, LIKE = 500, np.array(["Strongly disagree", "Disagree", "Agree", "Strongly agree"], dtype=object)
YES, LATER = (1,), ["b_1", "b_2", "b_3"]


def survey(seed=0, n=N):
    """Two yes/no questions and two batteries, all answered, and all driven by one trait."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 1)) + rng.normal(size=(n, 9))
    table = pd.DataFrame(LIKE[np.digitize(values[:, 2:], [-1, 0, 1])], columns=["a_1", "a_2", "a_3", "a_4", *LATER])
    table.insert(4, "car", np.where(values[:, 0] > 0.3, "Yes", "No").astype(object))
    table.insert(5, "bike", np.where(values[:, 1] > 0.3, "Yes", "No").astype(object))
    return table, rng


def only(table, shown):
    table.loc[~np.asarray(shown), LATER] = None
    return table


def conditions(responses):
    return {q.name: q.asked_if for q in responses.questions if q.asked_if}


def filters(condition):
    return (condition.needs, set(condition.parts)) if isinstance(condition, Several) else condition


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("car == 'Yes'", ("car", YES)),
        ("a_1 in ['Agree', 'Strongly agree']", ("a_1", (2, 3))),
        ("car == 'Yes' or bike == 'Yes'", ("any", {("car", YES), ("bike", YES)})),
        ("car == 'Yes' and bike == 'No'", ("all", {("car", YES), ("bike", (0,))})),
    ],
)
@pytest.mark.parametrize("blank", [0, 0.25])
def test_a_form_never_asks_a_kind_of_person_who_never_got_it(rule, expected, blank, tmp_path):
    table, rng = survey()
    shown = table.eval(rule)
    only(table, shown & (rng.random(N) >= blank))
    responses = read_responses(table)
    assert {name: filters(each) for name, each in conditions(responses).items()} == dict.fromkeys(LATER, expected)

    DRAL(2).fit(responses).save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    assert model.questions_ == responses.questions
    for form in (Form(model, 6, probes=2), Form(model, 2, probes=1)):
        work = form.field(responses.levels, rng)
        assert not (work.core | work.probed)[~shown, -3:].any()
    assert (model.predict(responses)["b_1"].isna() == ~shown).all()

    drafted = read_responses(table, **tomllib.loads(to_toml(read_codebook(table), "")))
    assert conditions(drafted) == conditions(responses)


def test_a_second_filter_that_only_some_were_asked():
    table, _ = survey()
    table.loc[table["car"] == "Yes", "bike"] = None
    found = conditions(read_responses(only(table, (table["car"] == "Yes") | (table["bike"] == "Yes"))))
    assert found["bike"] == ("car", (0,)) and filters(found["b_1"]) == ("any", {("car", YES), ("bike", YES)})


def test_dont_know_shows_who_was_asked_and_is_offered_again():
    table, rng = survey()
    table.loc[rng.random(N) < 0.5, "b_1"] = "Don't know"
    table.loc[rng.random(N) < 0.1, ["a_1", "b_1"]] = "Prefer not to say"
    only(table, table["car"] == "Yes")
    table.loc[np.flatnonzero(table["car"] == "No")[:2], "b_2"] = "Agree"  # strays
    responses = read_responses(table)
    assert conditions(responses) == dict.fromkeys(LATER, ("car", YES))
    assert [q.dont_know for q in responses.questions] == [()] * 6 + [("Don't know",)] * 3
    assert "2 others answered it" in responses.notes["b_2"] and "from other people: 2" in "\n".join(responses.remarks)
    assert responses.to_frame()["b_2"].count() == (table["car"] == "Yes").sum()


def test_a_follow_up_comes_only_after_an_answer_to_its_parent():
    table, rng = survey()
    table.loc[rng.random(N) < 0.05, "car"] = "Don't know"
    responses = read_responses(only(table, table["car"] != "Don't know"))
    assert conditions(responses) == dict.fromkeys(LATER, ("car", (0, 1)))
    interview = DRAL(2).fit(responses).interview()
    assert (
        not interview.available[-1] and interview.after(4, 0).available[-1] and not interview.after(4, -1).available[-1]
    )


def test_a_question_that_dont_know_also_leads_to_is_held_back():
    table, rng = survey()
    table.loc[rng.random(N) < 0.3, "car"] = "Don't know"
    only(table, table["car"] != "Yes")
    with pytest.warns(UserWarning, match="'b_3': it depends on 'car', but many were asked it after no answer"):
        read_responses(table)
    said = "\n".join(read_responses(table, conditions={"b_*": {"car": "No"}}).remarks)
    assert f"which figures leave out: {3 * table['car'].str.startswith('D').sum()}" in said


def test_a_filter_may_be_a_lone_code_or_stand_later_in_the_file():
    table, _ = survey()
    only(table, table["car"] == "Yes")
    table["rides"] = (table.pop("car") == "Yes").astype(int)
    assert conditions(read_responses(table)) == dict.fromkeys(LATER, ("rides", YES))


@pytest.mark.parametrize(
    ("name", "values", "kinds"),
    [
        ("age", range(12, 80), range(18, 80)),
        ("sex", [1, 2], [2]),
        ("travel_mode", [1, 1, 1, 2, 3], [1]),
        ("tenure", ["Own", "Rent"], ["Own"]),
        ("role", ["Cook", "Porter", "Clerk", "Clerk"], ["Cook"]),
    ],
)
@pytest.mark.parametrize("also", ["", " and car == 'Yes'", " or car == 'Yes'"])
def test_routing_that_a_form_cannot_follow_is_held_back(name, values, kinds, also):
    table, rng = survey()
    table[name] = rng.choice(values, N)
    only(table, table.eval(f"{name} in {list(kinds)}{also}"))
    with pytest.warns(UserWarning, match=f"'b_1', 'b_2', 'b_3': only some kinds of people were asked it.*'{name}'"):
        assert not set(LATER) & set(read_responses(table, background=[name]).names)
    assert set(LATER) <= set(read_responses(table, background=[name], conditions={"b_*": {}}).names)


def test_a_follow_up_is_held_back_with_its_filter():
    table, rng = survey()
    table["age"] = rng.integers(12, 60, N)
    table.loc[table["age"] < 25, "car"] = None
    for declared in ({}, {"b_*": {"car": "Yes"}}):
        with pytest.warns(UserWarning, match="'b_3': only some kinds of people were asked it, going by 'car'"):
            assert read_responses(only(table, table["car"] == "Yes"), conditions=declared).names[-1] == "bike"


@pytest.mark.parametrize("n", [60, N])
@pytest.mark.parametrize("how", ["at random", "by an answer", "break-offs", "split", "named split", "unnamed split"])
def test_chance_is_not_routing(how, n):
    for seed in range(8):
        table, rng = survey(seed, n)
        half = rng.permutation(n) % 2 == 0
        if how == "at random":
            table = table.mask(rng.random(table.shape) < 0.1 * (seed + 1) / 2)
        elif how == "by an answer":
            only(table, rng.random(n) < table["a_1"].map(dict(zip(LIKE, [0.3, 0.6, 0.8, 0.95], strict=True))))
        elif how == "break-offs":
            table = table.mask(np.arange(9) >= rng.integers(2, 20, size=(n, 1)))
        else:
            only(table, half).loc[half, ["a_3", "a_4"]] = None
        if how in ("named split", "unnamed split"):
            table["form" if how == "named split" else "X1"] = half + 1
        responses = read_codebook(table).responses()
        assert len(responses.questions) == 9 and not conditions(responses)
        assert ("split ballot" in "\n".join(responses.remarks)) == ("named" in how)


def test_routing_within_a_split_ballot():
    table, rng = survey()
    table["form"] = rng.integers(1, 3, N)
    found = read_responses(only(table, table.eval("form == 1 and (car == 'Yes' or bike == 'Yes')")))
    assert filters(conditions(found)["b_1"]) == ("any", {("car", YES), ("bike", YES)})


def test_declared_conditions_of_several_filters():
    table, _ = survey()
    declared = {"b_1": {"car": "Yes", "bike": ["Yes"]}, "b_2": [{"car": "Yes"}, {"bike": "Yes"}]}
    answered = read_responses(table, conditions=declared).to_frame().notna()
    car, bike = table["car"] == "Yes", table["bike"] == "Yes"
    assert (answered["b_1"] == (car & bike)).all() and (answered["b_2"] == (car | bike)).all()
    with pytest.raises(ValueError, match="circle"):
        read_responses(table, conditions=declared | {"car": {"b_2": "Agree"}})


def test_a_figure_is_among_those_who_pass_either_filter():
    table, _ = survey(n=4000)
    responses = read_responses(only(table, table.eval("car == 'Yes' or bike == 'Yes'")))
    form = Form(DRAL(2).fit(responses.take(slice(400))), 4, probes=2)
    row = form.estimate(form.simulate(responses)).set_index("question").loc["b_1"]
    assert row["low"] < responses.to_frame()["b_1"].mean() < row["high"] < row["low"] + 0.2


def test_an_answer_without_its_filters_does_not_take_away_the_margin_of_error():
    table, rng = survey()
    only(table, table["car"] == "Yes").loc[rng.random(N) < 0.1, "car"] = None
    validation = Validation(read_responses(table), 5)
    assert validation.margins(validation.outcome(5), 1000).notna().all()
