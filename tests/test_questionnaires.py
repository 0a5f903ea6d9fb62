"""An XLSForm or a REDCap data dictionary as the declaration. Every sample here is made up."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from survey_lib import read_responses
from survey_lib.commands.cli import main
from survey_lib.reading import branching
from survey_lib.reading.declarations import from_file
from survey_lib.responses.conditions import Several

pytestmark = pytest.mark.filterwarnings("ignore:Held back")
N, OFTEN = 80, ["Never", "Sometimes", "Often"]
rng = np.random.default_rng(0)
CAR, RIDES, WALKS, BOXES = (rng.integers(size, size=shape) for size, shape in [(2, N), (4, N), (3, N), (2, (N, 2))])
BOXES[~BOXES.any(axis=1), 0] = 1
AGE, JOB = rng.integers(10, 60, N), rng.integers(3, size=N)


def check(responses, names):
    """The one survey that every export here holds."""
    car, rides, bus, tram, walks = responses.questions
    assert [str(q.name).lower() for q in responses.questions] == names
    assert car.wording == "Do you have a car?" and tram.wording == "Which do you use? [Tram]"
    assert list(rides.options) == OFTEN and rides.dont_know == ("Does not apply",) and rides.instruction == "Last month"
    yes = car.codes[car.options.index("Yes")]
    assert rides.asked_if == (car.name, (yes,)) and walks.asked_if == Several(
        "any", (rides.asked_if, (tram.name, (1,)))
    )
    assert responses.levels[:, 1].tolist() == np.where(CAR, RIDES - 1, -1).tolist()
    assert (responses.levels[:, 2:4] == BOXES).all()
    assert list(responses.roles.values()).count("held back") == 2  # the jobs, and the question for adults
    assert sum("branching logic cannot be followed" in note for note in responses.notes.values()) == 1


@pytest.fixture
def dictionary(tmp_path):
    often = "0, Does not apply | 1, Never | 2, Sometimes | 3, Often"
    fields = [
        ("record_id", "text", "Record ID", "", "", ""),
        ("consent", "yesno", "Do you consent?", "", "", ""),
        ("years", "text", "Years", "", "", ""),
        ("job", "radio", "Your job?", "1, Cook | 2, Porter | 3, Clerk", "", ""),
        ("car", "yesno", '<div class="rich"><p>Do you have a <b>car</b>?</p></div>', "", "", "[consent] = '1'"),
        ("rides", "radio", "How often do you drive?", often, "Last month", '[consent]=1 AND [car] <> "0"'),
        ("ways", "checkbox", "Which do you use?", "1, Bus | 2, Tram", "", ""),
        ("walks", "radio", "How often do you walk?", often, "", "[car] = '1' or [ways(2)] = '1'"),
        ("votes", "yesno", "Do you vote?", "", "", "[years] >= 18"),
    ]
    rows = [
        [n, "f", "", kind, label, choices, note, *[""] * 4, logic, *[""] * 6]
        for n, kind, label, choices, note, logic in fields
    ]
    pd.DataFrame(rows, columns=["Variable / Field Name", *range(17)]).to_csv(tmp_path / "fields.csv", index=False)
    return tmp_path / "fields.csv"


def redcap_export():
    table = {"record_id": range(N), "consent": 1, "years": AGE, "job": JOB + 1, "car": CAR}
    table |= {"rides": np.where(CAR, RIDES, np.nan), "ways___1": BOXES[:, 0], "ways___2": BOXES[:, 1]}
    table |= {"walks": np.where(CAR | BOXES[:, 1], WALKS + 1, np.nan), "votes": np.where(AGE >= 18, JOB % 2, np.nan)}
    return pd.DataFrame(table).assign(f_complete=2)


def test_redcap_codes(dictionary):
    check(read_responses(redcap_export(), questionnaire=dictionary), ["car", "rides", "ways___1", "ways___2", "walks"])


def test_redcap_labels_and_a_dictionary_saved_by_a_spreadsheet(dictionary):
    table, often = redcap_export(), dict(enumerate(["Does not apply", *OFTEN]))
    labels = dict.fromkeys(["consent", "car", "votes"], {0: "No", 1: "Yes"}) | {"rides": often, "walks": often}
    labels |= dict.fromkeys(["ways___1", "ways___2"], {0: "Unchecked", 1: "Checked"})
    labels["job"] = {1: "Cook", 2: "Porter", 3: "Clerk"}
    table = table.assign(**{name: table[name].map(each) for name, each in labels.items()})
    asked = ["Do you have a car?", "How often do you drive?", "Which do you use? (choice=Bus)"]
    asked += ["Which do you use? (choice=Tram)", "How often do you walk?"]
    table.columns = ["Record ID", "Do you consent?", "Years", "Your job?", *asked, "Do you vote?", "Complete?"]
    pd.read_csv(dictionary).to_csv(dictionary, sep=";", index=False, encoding="utf-16")
    check(read_responses(table, questionnaire=dictionary), [name.lower() for name in asked])


def xlsform(path, **settings):
    survey = [
        ("integer", "years", "Years", "", ""),
        ("select_one jobs", "job", "Your job?", "", ""),
        ("select one yes_no", "car", "Do you have a car?", "", ""),
        ("begin group", "driving", "Driving", "", "${car} = 'y'"),
        ("select_one often", "rides", "How often do you drive?", "Last month", ""),
        ("end group", "", "", "", ""),
        ("select_multiple ways", "ways", "Which do you use?", "", ""),
        (
            "select_one often",
            "walks",
            "How often do you walk?",
            "",
            "not(${car} != 'y' and not(selected(${ways}, 'tram')))",
        ),
        ("select_one yes_no", "votes", "Do you vote?", "", "${years} >= 18"),
    ]
    lists = {"jobs": ["Cook", "Porter", "Clerk"], "often": [*OFTEN, "Does not apply"], "ways": ["Bus", "Tram"]}
    choices = [(name, label.split()[0].lower(), label) for name, labels in lists.items() for label in labels]
    sheets = {
        "survey": pd.DataFrame(survey, columns=["type", "name", "label::English (en)", "hint", "relevant"]),
        "choices": pd.DataFrame(
            [*choices, ("yes_no", "y", "Yes"), ("yes_no", "n", "No")],
            columns=["list_name", "name", "label::English (en)"],
        ),
    }
    with pd.ExcelWriter(path) as book:
        for name, sheet in sheets.items():
            sheet.assign(**{"label::Loud": sheet.iloc[:, 2].str.upper()}).to_excel(book, sheet_name=name, index=False)
        pd.DataFrame([settings]).to_excel(book, sheet_name="settings", index=False)
    return path


def kobo_export(group):
    often = np.array(["does", "never", "sometimes", "often"], dtype=object)
    table = {"years": AGE, "job": np.array(["cook", "porter", "clerk"])[JOB], "car": np.where(CAR, "y", "n")}
    table[f"driving{group}rides"] = np.where(CAR, often[RIDES], None)
    table["ways"] = [" ".join(np.array(["bus", "tram"])[row > 0]) for row in BOXES]
    table["walks"] = np.where(CAR | BOXES[:, 1], often[WALKS + 1], None)
    return pd.DataFrame(table).assign(votes=np.where(AGE >= 18, np.where(JOB, "y", "n"), None), _id=range(N))


def test_xlsform_with_kobos_export_and_with_centrals(tmp_path):
    form, kobo = xlsform(tmp_path / "form.xlsx"), kobo_export("/")
    kobo.insert(5, "ways/bus", BOXES[:, 0])
    kobo.insert(6, "ways/tram", BOXES[:, 1])
    check(read_responses(kobo, questionnaire=form), ["car", "driving/rides", "ways/bus", "ways/tram", "walks"])
    check(
        read_responses(kobo_export("-"), questionnaire=form), ["car", "driving-rides", "ways/bus", "ways/tram", "walks"]
    )


def test_the_form_speaks_the_questionnaires_main_language(tmp_path):
    responses = read_responses(kobo_export("/"), questionnaire=xlsform(tmp_path / "form.xlsx", default_language="Loud"))
    rides = responses.questions[1]
    assert (rides.wording, rides.labels[0], rides.dont_know) == (
        "HOW OFTEN DO YOU DRIVE?",
        "NEVER",
        ("DOES NOT APPLY",),
    )


def test_the_drafted_codebook_keeps_its_questionnaire(dictionary, tmp_path, monkeypatch):
    redcap_export().to_csv(data := tmp_path / "data.csv", index=False)
    assert main(["codebook", str(data), "--declare", str(dictionary), "--out", str(tmp_path / "a.toml")]) == 0
    assert tomllib.loads((tmp_path / "a.toml").read_text(encoding="utf-8"))["questionnaire"] == "fields.csv"
    check(read_responses(data, **from_file(tmp_path / "a.toml")), ["car", "rides", "ways___1", "ways___2", "walks"])


def test_the_wrong_file_is_refused(dictionary, tmp_path):
    redcap_export().to_csv(tmp_path / "data.csv", index=False)
    redcap_export().to_excel(tmp_path / "data.xlsx")
    for questionnaire, cause in [("data.csv", "no REDCap data dictionary"), ("data.xlsx", "no XLSForm")]:
        with pytest.raises(ValueError, match=cause):
            read_responses(redcap_export(), questionnaire=tmp_path / questionnaire)
    with pytest.raises(ValueError, match="none of its columns is in the questionnaire"):
        read_responses(pd.DataFrame({"x": [1, 2], "y": [2, 1]}), questionnaire=dictionary)


@pytest.mark.parametrize(
    "logic",
    ["[a] + [a] > 2", "[event_1][a] = 1", "[gone] = 1", "datediff([a], 'today') > 1", "[a] = [a]", "[a] =", "exit()"],
)
def test_other_logic_is_not_followed(logic):
    assert branching.parse([logic], {("a", None): ("a", {"1": "1", "2": "2"})}) is None


def test_options_keep_their_codes_and_the_order_in_which_they_were_shown(tmp_path):
    choices = "6, Skipped the class | 1, Disagree | 7, Neutral | 2, Agree"
    rows = [[name, "f", "", "radio", "Good?", choices, *[""] * 9, "matrix", "", ""] for name in "ab"]
    pd.DataFrame(rows, columns=["field_name", *range(17)]).to_csv(path := tmp_path / "fields.csv", index=False)
    table = pd.DataFrame({"a": [1, 2, 6, 7], "b": [7, 6, 2, 1]})
    responses = read_responses(table, questionnaire=path, missing=[6, 66])
    assert responses.questions[0].labels == ("Disagree", "Neutral", "Agree")
    assert responses.levels[:, 0].tolist() == [0, 2, -1, 1]
    assert "- 66 is listed as missing, but no cell holds it." in responses.remarks
    with pytest.raises(ValueError, match="answers to 'a' in words"):  # 1 is Disagree in the file, and Neutral here
        read_responses(table, questionnaire=path, conditions={"b": {"a": [1]}})


@pytest.mark.parametrize(("logic", "cells"), [("[a] = 1 or [a] = 3", ("1", "3")), ("[a] > 1 and [a] < 3", ("2",))])
def test_two_comparisons_of_one_question_make_one_filter(logic, cells):
    assert branching.parse([logic], {("a", None): ("a", {code: code for code in "123"})}) == ("a", cells)


def test_a_box_that_an_earlier_version_lacked_is_no_answer_there(dictionary):
    table = redcap_export().assign(ways___2=np.where(np.arange(N) < 3, np.nan, BOXES[:, 1]))
    table.loc[:2, "ways___1"] = 1
    assert read_responses(table, questionnaire=dictionary).to_frame()["ways___2"].equals(table["ways___2"])
