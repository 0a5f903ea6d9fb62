"""form.html in a browser, as an interviewer or a respondent uses it."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from conftest import CHROMIUM, routed_form, routed_to
from pages import answer, hosted, press, save, start, visit

from survey_lib import DRAL, Form, Responses, load_form, read_answers, simulate
from survey_lib.commands.cli import main

AWKWARD = ["</script><b>bold</b>", "=1+1", 'costs ${x}, or "{y}"', "Rate [Tea]", "Rate [Coffee]"]
PEOPLE = np.random.default_rng(1).integers(-1, 3, size=(6, 9))
PEOPLE[:, 1], PEOPLE[0, 0], PEOPLE[1, 0] = [0, 2, -1, 1, 1, 0], 0, 2


@pytest.fixture(scope="module")
def form():
    plain = simulate(200, 9, 2, 3).responses
    questions = [replace(q, name=name) for q, name in zip(plain.questions, [*AWKWARD, *"WXYZ"], strict=True)]
    questions[1] = replace(questions[1], labels=("Low", "1", "High"), instruction="Be <i>frank</i>")
    questions[8] = replace(questions[8], asked_if=(AWKWARD[0], (2,)))
    model = DRAL(2).fit(Responses(plain.levels, tuple(questions)))
    return Form(model, 7, probes=2, budget=100, required=[AWKWARD[1], AWKWARD[3]])


@pytest.fixture
def url(form, tmp_path):
    (tmp_path / "form.html").write_bytes(form.files()["form.html"])
    return (tmp_path / "form.html").as_uri()


def test_it_follows_several_filters_and_keeps_dont_know_apart_from_declining(browser, tmp_path):
    form, people = routed_form(probes=1), [(1, 1, 1), (0, 1, 0), (0, 1, 1), (1, -1, 0), (2, 0, 0), (3, 1, 0)]
    (tmp_path / "form.html").write_bytes(form.files()["form.html"])
    page = visit(browser.new_context(), (tmp_path / "form.html").as_uri())
    for number, filters in enumerate(people):
        start(page, f"p{number}")
        asked = answer(page, form, [*filters, 1, 1, 1])
        assert asked[:3] == [0, 1, 2] and set(form.model.names_[asked[3:]]) == routed_to(*filters)
        press(page, "Next respondent")
    path = save(page, tmp_path)
    assert pd.read_csv(path)["a"].tolist()[-2:] == ["Don't know", "Never heard of it"]
    assert form.read(read_answers(form, path)).work.levels[:, 0].tolist() == [1, 0, 0, 1, -1, -1]


def test_five_people_through_every_mishap(form, url, browser, tmp_path):
    def launch(**options):
        return browser.browser_type.launch_persistent_context(
            tmp_path / "profile",
            executable_path=CHROMIUM,
            offline=True,
            viewport={"width": 390, "height": 700},
            **options,
        )

    context, asked = launch(), {}
    page = visit(context, url)
    start(page, "007")
    asked["007"] = answer(page, form, PEOPLE[0], 3)
    page.reload()  # a reload
    page.wait_for_selector("#options button")
    asked["007"] += answer(page, form, PEOPLE[0])
    press(page, "Next respondent")
    files = [save(page, tmp_path)]

    start(page, "=B")
    asked["=B"] = answer(page, form, PEOPLE[1], 2)
    second = visit(context, f"{url}?id=linked")  # a second tab
    asked["linked"] = answer(second, form, PEOPLE[2], 4)
    asked["=B"] += answer(page, form, PEOPLE[1])
    asked["linked"] += answer(second, form, PEOPLE[2])
    press(page, "Next respondent")

    start(page, "left")
    asked["left"] = answer(page, form, PEOPLE[3], 2)
    press(page, "End early")  # a walk-out
    start(page, "crash")
    asked["crash"] = answer(page, form, PEOPLE[4], 6)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if str(tmp_path / "profile") in " ".join(process.cmdline()):
                process.kill()  # a killed browser

    context = launch(accept_downloads=False)  # and a refused download
    page = visit(context, url)
    press(page, "Resume crash, at question 7")
    asked["crash"] += answer(page, form, PEOPLE[4])
    press(page, "Save answers")
    assert (
        "saved" not in page.inner_text("#note")
        and page.inner_text("#held") == "This device holds 5 interviews, 1 unfinished."
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    context.close()
    context = launch()
    files.append(save(visit(context, url), tmp_path))
    context.close()

    answers = read_answers(form, *files)
    assert files[0] != files[1] and sorted(answers.index) == sorted(asked)
    for levels, (id, seen) in zip(PEOPLE, asked.items(), strict=False):
        row, core = answers.loc[id], form.walk(levels)
        assert row[form.model.names_].fillna(-1).tolist() == [levels[j] if j in seen else -1 for j in range(9)]
        assert seen[:5] == core[: len(seen)] and row["_finished"] == ("no" if id == "left" else "yes")
        assert row["_declined"] == " ".join(f"q{j + 1}" for j in sorted(seen) if levels[j] < 0)
        assert id == "left" or row["_probes"] == " ".join(f"q{j + 1}" for j in sorted(seen[5:]))
    assert len(form.read(answers).index) == 4


def test_two_tabs_on_one_interview_do_not_overwrite_each_other(form, url, browser, tmp_path):
    context = browser.new_context()
    first, second = (visit(context, f"{url}?id=same") for _ in range(2))
    answer(second, form, PEOPLE[1], 1)
    answer(first, form, PEOPLE[0], 1)
    assert "another tab" in first.inner_text("#note")
    [j] = form.walk(PEOPLE[1])[:1]
    assert read_answers(form, save(visit(context, url), tmp_path)).loc["same", form.model.names_[j]] == PEOPLE[1, j]

    (tmp_path / "other.html").write_bytes(Form(form.model, 4).files()["form.html"])
    assert "0 interviews" in visit(context, (tmp_path / "other.html").as_uri()).inner_text("#held")


def test_refused_storage_is_announced_first_and_saving_still_works(form, url, browser, tmp_path):
    context = browser.new_context()
    context.add_init_script("Object.defineProperty(window, 'indexedDB', {get() { throw new Error('refused'); }})")
    page = visit(context, url)
    assert "will not keep answers" in page.get_by_role("alert").inner_text()
    start(page, "")
    answer(page, form, PEOPLE[0])
    assert read_answers(form, save(page, tmp_path))["_finished"].tolist() == ["yes"]


def test_wording_keyboard_double_clicks_and_discarding(form, url, browser):
    page = visit(browser.new_context(), url)
    page.locator("#id").press("Enter")
    page.wait_for_selector("text=Question 1 of 7")
    assert page.inner_text("#instruction") == "Be <i>frank</i>" and page.inner_text("#question") == "=1+1"
    assert page.locator("#options button").all_inner_texts() == ["0 – Low", "1", "2 – High"]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("text=Question 2 of 7")
    assert (page.inner_text("#stem"), page.inner_text("#question")) == ("Rate", "Tea")
    page.locator("#options button").first.dblclick()
    page.wait_for_selector("text=Question 3 of 7")
    press(page, "Back")
    assert page.inner_text("#progress") == "Question 2 of 7"
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Discard")
    assert "0 interviews" in page.inner_text("#held")


def test_typing_a_used_id_asks_before_it_resumes(form, url, browser, tmp_path):
    page = visit(browser.new_context(), url)
    start(page, "a-007")
    answer(page, form, PEOPLE[0], 2)
    press(page, "End early")
    start(page, "A-007")
    assert "already been used" in page.inner_text("h1") and not page.inner_text("#progress")
    press(page, "Start a new interview with this id")
    assert len(answer(page, form, PEOPLE[1])) == 7
    press(page, "Next respondent")
    start(page, "a-007")
    press(page, "Resume a-007, at question 3")
    answers = read_answers(form, save(page, tmp_path))
    assert answers["_finished"].to_dict() == {"A-007": "yes", "a-007 (2)": "no"}


def test_interviews_held_in_the_released_page_carry_on_and_merge_with_its_saves(browser, tmp_path):
    folder = Path(__file__).parent / "form_v2"
    form = load_form(folder)
    (tmp_path / "form.html").write_bytes(form.files()["form.html"])
    page = visit(browser.new_context(), (tmp_path / "form.html").as_uri())
    held = json.loads((folder / "store.json").read_text())
    page.evaluate("held => transact('readwrite', store => held.map(each => store.put(each)).at(-1))", held)
    page.reload()
    page.wait_for_selector("#options button")
    press(page, "Resume open, at question 2")
    answer(page, form, [0] * 5)
    finished = save(page, tmp_path)
    assert read_answers(form, folder / "page.csv", finished)["_finished"].tolist() == ["yes"] * 13

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Discard")
    discarded = save(page, tmp_path)
    assert "open" not in discarded.read_text("utf-8")
    assert read_answers(form, folder / "page.csv", discarded, finished).index.tolist() == [f"{i:03}" for i in range(12)]


def test_a_link_shows_nobody_else_and_ends_by_asking_for_the_file(form, browser, tmp_path):
    page = hosted(browser, form.page(), "?interviewer")
    start(page, "neighbour")
    answer(page, form, PEOPLE[0], 2)

    for address in ("?id=mine", ""):
        mine = visit(page.context, f"https://survey.test/{address}")
        seen = mine.inner_text("body")
        if not address:
            press(mine, "Start")
        answer(mine, form, PEOPLE[1], 2)
        mine.reload()
        mine.wait_for_selector("text=Question 3 of 7")
        seen += mine.inner_text("body")
        answer(mine, form, PEOPLE[1])
        seen += mine.inner_text("body")
        assert not re.search("neighbour|Discard|End early|Clear|device|Next respondent|Thank you|Respondent's id", seen)
        assert "send that file" in mine.inner_text("#step")
        assert read_answers(form, save(mine, tmp_path))["_finished"].tolist() == ["yes"]

    again = visit(page.context, "https://survey.test/?id=MINE")  # they closed it before saving
    assert read_answers(form, save(again, tmp_path)).index.tolist() == ["mine"]
    assert read_answers(form, save(page, tmp_path)).index.tolist() == ["mine", "neighbour"]  # a visitor leaves nothing


def test_a_link_shows_the_introduction_first(form, browser, tmp_path):
    page = hosted(browser, Form(form.model, 1, words={"introduction": "You may stop at any time."}).page(), "?id=7")
    assert "You may stop at any time." in page.inner_text("main")
    press(page, "Start")
    press(page, "Prefer not to answer")
    assert pd.read_csv(save(page, tmp_path))["_id"].tolist() == [7]


def test_back_marks_the_earlier_answers_but_never_somebody_elses(form, url, browser):
    page = visit(browser.new_context(), url)
    start(page, "")
    for choice in ("2 – High", "Prefer not to answer"):
        assert not page.locator("[aria-current]").count()
        press(page, choice)
    for choice in ("Prefer not to answer", "2 – High"):
        press(page, "Back")
        assert page.locator("[aria-current]").all_inner_texts() == [choice]
    press(page, "End early")
    start(page, "")
    assert not page.locator("[aria-current]").count()


def test_a_hebrew_survey_has_hebrew_buttons_and_runs_from_the_right(browser):
    plain = simulate(100, 4).responses
    questions = tuple(
        replace(q, wording=f"Google האם אתה מסכים {q.name[-1]}?", labels=("לא", "כן")) for q in plain.questions
    )
    form = Form(DRAL(2).fit(Responses(plain.levels, questions)), 2, words={"decline": "<i>דלג</i>"})
    page = hosted(browser, form.page(), "?id=1")
    assert page.inner_text("#progress") == "שאלה 1 מתוך 2" and page.get_attribute("html", "lang") == "he"
    assert page.locator("#question").evaluate("element => getComputedStyle(element).direction") == "rtl"
    assert page.get_by_role("button", name="<i>דלג</i>").bounding_box()["x"] > 195


def test_from_shorten_through_the_page_to_published_estimates(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = simulate(130, 4, 1, 3).responses.to_frame().astype(int)
    table[:100].to_csv("wave.csv", index=False)
    assert main(["shorten", "wave.csv", "--questions", "3", "--probes", "all"]) == 0
    form, page = load_form("shortened"), visit(browser.new_context(), (tmp_path / "shortened/form.html").as_uri())
    given = table[100:].astype(float)
    for id, levels in table[100:].iterrows():
        start(page, f"0{id}")
        given.loc[id, ~np.isin(range(4), answer(page, form, levels.to_numpy()))] = np.nan
        press(page, "Next respondent")
        if id in (110, 129):
            save(page, tmp_path)
    people = pd.DataFrame({"W": 1 + given.index % 2, "Id": given.index, "Town": "North"})
    people.to_excel("people.xlsx", index=False)
    saves = [file.name for file in tmp_path.glob("answers-*.csv")]
    options = ["--people", "people.xlsx", "--id", "id", "--weight", "w", "--by", "town"]
    assert len(saves) == 2 and main(["estimate", "shortened", *saves, *options]) == 0

    expected = form.estimate(given, people.set_index("Id")["W"])
    for name in ("toplines", "crosstabs"):
        published = pd.read_csv(f"estimates/{name}.csv").query("what == 'mean'")
        assert np.allclose(published[["estimate", "low", "high"]], expected[["estimate", "low", "high"]], atol=1e-4)
    completed = pd.read_csv("estimates/completed.csv", index_col="_id")
    assert np.allclose(completed[given.columns], form.model.predict(given), atol=1e-3)
    assert ((completed["sim1 (source)"] == "asked") == given["sim1"].notna()).all()
    assert "30 finished interviews" in (tmp_path / "estimates/report.html").read_text(encoding="utf-8")
