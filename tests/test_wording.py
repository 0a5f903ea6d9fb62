"""What a respondent reads: the form's own words, and questions that can be answered."""

import io
import json
import re
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from survey_lib import DRAL, Form, Question, Responses, simulate
from survey_lib.form.answerable import unanswerable
from survey_lib.labels import page_words

LANGUAGES = {
    path.stem: tomllib.loads(path.read_text("utf-8"))["words"]
    for path in Path(page_words.__file__).with_name("page").glob("*.toml")
}
TRAINS = "Which trains do you use? (Select all that apply)"


def form_of(*questions, **options):
    levels = simulate(60, len(questions)).responses.levels
    return Form(DRAL(1).fit(Responses(levels, questions)), 1, **options)


def trains(read, name=TRAINS, **declared):
    chosen = np.random.default_rng(0).random((90, 3)) < 0.6
    cells = [", ".join(np.array(["S-Bahn", "ICE", "iTram"])[row][:: 1 - i % 2 * 2]) for i, row in enumerate(chosen)]
    return Form(DRAL(1).fit(read({name: cells}, **declared)), 2)


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_every_language_has_every_word_with_its_blanks(language):
    def blanks(words):
        return {key: set(re.findall(r"\{\w+\}", str(text))) for key, text in words.items() if key != "introduction"}

    assert blanks(LANGUAGES[language]) == blanks(LANGUAGES["en"]) and len(LANGUAGES) == 7


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Should the old die in hospital?", "en"), ("Wie oft fahren Sie Bus?", "de"), ("Q1 Nein Ja", "de"),
        ("¿Está usted de acuerdo?", "es"), ("Êtes-vous satisfait ?", "fr"), ("Você usa o metrô?", "pt"),
        ("هل تستخدم الحافلة؟", "ar"), ("Jak často jezdíte?", "en"), ("Non sono soddisfatto del servizio", "en"),
    ],
)  # fmt: skip
def test_the_words_follow_the_questions(text, language):
    assert page_words.words_for([text, text, "Q3"], {})["language"] == language


def test_declared_words_reach_every_platform(read):
    form = trains(read, "Welche Züge nutzen Sie? Mehrfachnennungen möglich")
    assert form.questions[0]["options"] == ["Nein", "Ja"] and form.questions[0]["stem"] == "Welche Züge nutzen Sie?"
    words = read({"a": ["Yes", "No"] * 9}, words={"language": "pt-BR", "title": "Trens"}).words
    files = Form(form.model, 2, words=words).files()
    book, surveyjs = openpyxl.load_workbook(io.BytesIO(files["form.xlsx"])), json.loads(files["form.surveyjs.json"])
    assert book["settings"]["A2"].value == surveyjs["title"] == "Trens" and b"<title>Trens" in files["form.html"]
    assert "Prefiro não responder" in str(list(book["choices"].values)) and "Prefiro não responder" in str(surveyjs)
    for wrong, cause in (({"bak": "x"}, "unknown setting 'bak'"), ({"language": "German"}, "a code such as")):
        with pytest.raises(ValueError, match=cause):
            read({"a": ["Yes", "No"] * 9}, words=wrong)


def test_select_all_options_keep_their_spelling_and_lose_the_instruction(read):
    assert [each["text"] for each in trains(read).questions] == [
        f"Which trains do you use? [{option}]" for option in ("ICE", "iTram", "S-Bahn")
    ]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Which films have you seen? Please select all that apply.", "Which films have you seen?"),
        ("Your tools - check all that apply", "Your tools"),
        ("Select all", ""),
        ("Do you check all your bills?", "Do you check all your bills?"),
    ],
)
def test_only_the_instruction_is_dropped(text, left):
    assert page_words.without_select_all(text) == left


@pytest.mark.parametrize("labels", [{"ice": "Fast train"}, ["Fast train", "iTram", "S-Bahn"]])
def test_select_all_options_can_be_relabelled(read, labels):
    entry = {"columns": ["Q4"], "options": ["ICE", "iTram", "S-Bahn"], "labels": labels}
    for declared in ({"labels": {"Q4": labels}}, {"questions": [entry]}):
        assert [each["item"] for each in trains(read, "Q4", **declared).questions] == ["Fast train", "iTram", "S-Bahn"]


@pytest.mark.parametrize(
    ("labels", "cause"), [(["a", "b"], r"3 options \(ICE, .* but 2"), ({"Bus": "x"}, "rename 'Bus'")]
)
def test_labels_that_do_not_fit_the_options(read, labels, cause):
    with pytest.raises(ValueError, match=cause):
        trains(read, "Q4", labels={"Q4": labels})


def test_questions_that_cannot_be_answered_are_named():
    good = Question("a", (0, 1), ("No", "Yes"), "Do you cycle?")
    fine = [good, Question("b", (0, 10), (), "How safe is it, from 0 to 10?"), replace(good, name="Happy?", wording="")]
    fine.append(replace(good, name="自転車に乗りますか", wording=""))
    bad = [replace(good, name=name, wording="") for name in ("Q4_2", "Q5 [Bus]")]
    bad.append(Question("c", (3, 5), (), "How good is route 3?"))
    assert unanswerable(form_of(*fine, bad[0], excluded=["Q4_2"])) == ""
    said = unanswerable(form_of(*fine, *bad))
    assert "No wording (2): Q4_2, Q5 [Bus]." in said and "bare numbers (1): c." in said
