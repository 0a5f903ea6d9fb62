"""Fitting: what goes in, and what a failure leaves behind."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import survey_lib as sl


def scales(**columns):
    table = pd.DataFrame({name: pd.Series(values) for name, values in columns.items()})
    return [question.options for question in sl.DRAL(1).fit(table).questions_]


def test_a_failed_refit_leaves_the_old_model_whole(yes_no, tmp_path):
    model = sl.DRAL(2).fit(yes_no)
    before = model.interview(answers={"sim1": 1}).predict()
    with pytest.raises(ValueError, match="beta"):
        model.set_params(beta=0).fit(yes_no.to_frame().add_prefix("new "))
    model.save(tmp_path / "m.json")
    assert sl.load_model(tmp_path / "m.json").interview(answers={"sim1": 1}).predict().equals(before)


def test_a_failed_first_fit_leaves_it_unfitted(yes_no):
    model = sl.DRAL(0)
    with pytest.raises(ValueError, match="n_traits"):
        model.fit(yes_no)
    with pytest.raises(ValueError, match="not fitted"):
        model.interview()


def test_it_works_in_a_pipeline(yes_no):
    table = yes_no.to_frame()
    pipeline = Pipeline([("same", FunctionTransformer()), ("model", sl.DRAL(2))]).fit(table, table["sim1"])
    assert pipeline.predict(table.iloc[:3, :4]).equals(sl.DRAL(2).fit(table).predict(table.iloc[:3, :4]))


@pytest.mark.parametrize(
    ("model", "setting"),
    [(sl.FixedFormBaseline(-0.1), "ridge"), (sl.SVMBaseline(0), "C must"), (sl.DRAL(tolerance=np.nan), "tolerance")],
)
def test_settings_are_checked(model, setting, yes_no):
    with pytest.raises(ValueError, match=setting):
        model.fit(yes_no)


@pytest.mark.parametrize(
    ("levels", "cause"),
    [([[2]], "from 0 to 1"), ([[-2]], "from 0 to 1"), ([[0.5]], "whole"), ([[0, 1]], "a column for")],
)
def test_responses_refuse_impossible_levels(levels, cause):
    with pytest.raises(ValueError, match=cause):
        sl.Responses(np.array(levels), (sl.Question("q", (1, 2)),))


def test_labels_count_from_zero(yes_no):
    worded = sl.DRAL().fit(yes_no.to_frame().map(lambda code: ["NO", "yes"][int(code)]))
    expected = sl.DRAL().fit(yes_no).interview(answers={"sim1": 1}).predict()
    assert worded.interview(answers={"sim1": "Yes"}).predict().equals(expected)


@pytest.mark.parametrize(
    ("declared", "levels"),
    [
        (["No", "Not sure", "Yes"], ["No", "Not sure", "Yes"]),
        (["Not sure", "Somewhat sure", "Very sure"], ["Not sure", "Somewhat sure", "Very sure"]),
        (["Few", "Many", "Don't know"], ["Few", "Many"]),
    ],
)
def test_an_ordered_categorical_keeps_its_levels(declared, levels):
    table = pd.DataFrame({"a": pd.Categorical(declared, declared, ordered=True), "b": [0, 1, 1]})
    model = sl.DRAL(1).fit(table)
    assert list(model.questions_[0].labels) == levels
    assert model.predict(table)["a"].tolist()[: len(levels)] == list(range(len(levels)))


def test_unchosen_levels_come_from_the_other_columns():
    found = scales(a=[1, 2, 3, 4, 5], b=[1, 5, 2], high=[3, 4], short=[1, 2, 3, 4], yes_no=[1, 2], wide=range(11))
    assert found == [tuple("12345")] * 4 + [("1", "2"), tuple(map(str, range(11)))]
    assert scales(a=[0, 25, 100], b=[50, 75, 0])[0] == ("0", "25", "50", "75", "100")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([1, 2, 3], "2-D"),
        (pd.DataFrame({"q": ["red", "blue"]}), "'q' has labels with no known order"),
        (pd.DataFrame({"q": [0.3, 1.7]}), "'q' holds measurements"),
        (pd.DataFrame({"q": [1, 2, 3, 4, 5, 99]}), "'q' runs from 1 to 99"),
        (pd.DataFrame({"q": [1, 2, 3, 4, 5, 9]}), "'q' runs from 1 to 9"),
        (pd.DataFrame({"q": [np.nan]}), "no answers"),
        (pd.DataFrame([[0, 1]], columns=["q", "q"]), "two columns"),
    ],
)
def test_a_table_is_refused_rather_than_guessed_at(table, message):
    with pytest.raises(ValueError, match=message):
        sl.DRAL().fit(table)
