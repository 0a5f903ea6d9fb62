"""Profiles, and how far people agree with them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from survey_lib import DRAL, Question, Responses, match, simulate
from survey_lib.reading import read_profiles

QUESTIONS = (
    Question("tax", (0, 1), ("No", "Yes"), "Should taxes rise?"),
    Question("tram", (1, 2, 3, 4, 5)),
    Question("park", (1, 2, 3), ("Less", "Same", "More")),
)
CLEAN = "party,tax,tram,park\nRed,Yes,4.5,More\nAverage,No,2,\n"


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "parties.csv").write_bytes(text.encode(encoding))
    return read_profiles(tmp_path / "parties.csv", QUESTIONS, **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        ("," + CLEAN.replace("\n", "\n,"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (
            "Parties in 2027\n\nName;PARK;Tram;should taxes rise?\n\nRed; more ;4,5;1\n;;;\nAverage;Don't know;2;no\n",
            "cp1252",
        ),
        (",tax,tram,park,,\nRed,1.0,4.5,3,,\nAverage,0,2\n", "utf-8"),
    ],
)
def test_profiles_as_people_save_them(tmp_path, text, encoding):
    expected = pd.DataFrame([[1, 4.5, 3], [0, 2, np.nan]], ["Red", "Average"], ["tax", "tram", "park"], dtype=float)
    pd.testing.assert_frame_equal(read(tmp_path, text, encoding), expected)
    expected.to_excel(tmp_path / "parties.xlsx")
    for source in (tmp_path / "parties.xlsx", expected, expected.reset_index()):
        pd.testing.assert_frame_equal(read_profiles(source, QUESTIONS), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "Blue,Maybe,1,Less", r"parties.csv: row 4 \(Blue\): 'Maybe' is not an answer to 'tax', .* No \(0\)"),
        (CLEAN + "\nBlue,Yes,6,Less", r"row 5 \(Blue\): '6' is not an answer to 'tram'"),
        (CLEAN + "RED,Yes,1,Less", r"row 4 \(RED\): each profile needs a name of its own"),
        (CLEAN + ",Yes,1,Less", r"row 4 \(no name\)"),
        (CLEAN + "Blue,Yes", r"row 4 \(Blue\) has 1 answers, and needs half of the 3"),
        (CLEAN + "Blue,Yes,4,5,Less", r"row 4 \(Blue\) has a value in column 5"),
        (CLEAN.replace("park", "prak"), r"row 2 \(Red\) has a value in column 4, 'prak', which is not a question"),
        (CLEAN.replace("park", "TAX"), "two columns hold the question 'TAX'"),
        ("tax,tram,park\nYes,1,Less\nNo,2,More", "its first column is the question 'tax'"),
        ("question,Red,Blue\ntax,Yes,No\ntram,1,2", "no row names any of the survey's questions"),
        ("party,tax\nRed,Yes", "2 to 5,000 profiles, and it has 1"),
    ],
)
def test_bad_profiles_are_refused_by_row_and_question(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)


def test_the_surveys_other_columns_are_passed_over(tmp_path):
    assert read(tmp_path, "party,Age,tax\nRed,50,Yes\nBlue,40,No", others=["age"])["tax"].tolist() == [1, 0]


def test_codes_stay_codes_beside_labels_that_are_other_numbers():
    question = Question("cars", (1, 2, 3), ("0", "1", "2"))
    once = read_profiles(pd.DataFrame({"name": ["a", "b"], "cars": ["0", "1"]}), [question])
    assert once["cars"].tolist() == read_profiles(once, [question])["cars"].tolist() == [1, 2]


def test_agreement_is_the_average_over_every_way_of_finishing_the_questionnaire():
    levels = np.column_stack([simulate(200, 3, 1, n).responses.levels[:, j] for j, n in enumerate((2, 5, 3))])
    model = DRAL(1).fit(Responses(levels, QUESTIONS))
    profiles = pd.DataFrame([[1, 4.5, 3], [0, 2, np.nan]], ["Red", "Blue"], model.names_)
    p = model.condition(np.array([1, -1, -1])).probabilities
    expected = sum(
        p[1, tram] * p[2, park] * (1 - (profiles - [1, tram + 1, park + 1]).abs() / [1, 4, 2]).mean(axis=1)
        for tram, park in product(range(5), range(3))
    )
    assert np.allclose(match(model, pd.DataFrame({"tax": ["Yes"]}), profiles).iloc[0], expected)


def test_a_question_that_does_not_apply_counts_for_nobody():
    plain = simulate(200, 3).responses
    questions = (*plain.questions[:2], replace(plain.questions[2], asked_if=("sim1", (1,))))
    model = DRAL(1).fit(Responses(plain.levels, questions))
    profiles = pd.DataFrame([[0, 1, 1], [0, 0, 0]], ["a", "b"], plain.names)
    assert match(model, pd.DataFrame({"sim1": [0], "sim2": [1]}), profiles).iloc[0].tolist() == [1, 0.5]


def test_profiles_can_use_the_words_that_the_form_shows():
    boxes = [Question(f"Welche? Mehrfachnennung möglich [{each}]", (0, 1), ("No", "Yes")) for each in ("Bus", "ICE")]
    table = pd.DataFrame({"Name": ["a", "b"], "Welche? [Bus]": ["Ja", "nein"], "Welche? [ICE]": ["No", "Yes"]})
    assert read_profiles(table, boxes).to_numpy().tolist() == [[1, 0], [0, 1]]
