"""The result screen, held to what Python says."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import routed_form
from pages import answer, hosted, press, save, visit

from survey_lib import CalibratedDRAL, Form, load_dataset, load_form, match, read_answers, simulate
from survey_lib.commands.cli import main
from survey_lib.datasets import BIG_FIVE
from survey_lib.form.completed import completed
from survey_lib.form.distillation import draw
from survey_lib.scores import Scores

IN_THE_PAGE = """rows => rows.map(levels => {
  const completed = complete(new Map([...levels.entries()].filter(([, level]) => level >= 0)));
  return [
    completed.map((probabilities, j) => expected(j, probabilities)),
    form.result.profiles.map(profile => agreement(completed, profile)),
    form.result.scores.map(score => Object.values(scoreOf(completed, score))),
  ];
})"""


def correct(page, name, level):
    page.evaluate("document.getElementById('tools').append(document.createElement('hr'))")
    page.get_by_label(name, exact=True).select_option(index=level)
    page.wait_for_selector("#tools hr", state="detached")


def ranking(page):
    rows = page.locator("#matches li > details > summary").all_inner_texts()
    return {name: int(share.strip("%")) / 100 for name, share in (row.strip().split("\n") for row in rows)}


def test_drawn_respondents_answer_as_the_model_says(mixed):
    model = CalibratedDRAL(4, n_sweeps=100).fit(mixed)
    levels = draw(model, 20_000, np.random.default_rng(0))
    shares = (levels[:, :, None] == np.arange(5)).mean(axis=0)
    assert np.allclose(shares, model.condition(np.full(10, -1)).probabilities, atol=0.03)
    given = model.condition(np.array([-1] * 9 + [1])).expected[:6] - 1
    assert np.allclose(levels[levels[:, 9] == 1, :6].mean(axis=0), given, atol=0.1)


def test_on_real_people_the_page_predicts_matches_and_scores_as_the_model_does(browser):
    survey = load_dataset("bfi").complete()
    train, test = survey.take(slice(1000)), survey.take(slice(1000, 1600))
    model, profiles = CalibratedDRAL().fit(train), train.to_frame()[:6].set_axis([*"abcdef"])
    form = Form(model, 12, purpose="people", profiles=profiles, scores=BIG_FIVE)
    given = form.field(test.levels, np.random.default_rng(0)).levels
    shown = hosted(browser, form.page()).evaluate(IN_THE_PAGE, given.tolist())
    expected, agreement, scores = (np.array(part) for part in zip(*shown, strict=True))

    page, python = (((each - test.to_numpy())[given < 0] ** 2).mean() for each in (expected, model.expected(given)))
    assert page / python == pytest.approx(1, abs=0.02)
    right = match(model, form.simulate(test), profiles).to_numpy()
    assert np.abs(agreement - right).mean() < 0.003 and (agreement.argmax(1) == right.argmax(1)).mean() > 0.95
    misses = np.abs(scores[:, :, 0] - Scores(BIG_FIVE, survey.questions).of(test.to_numpy()))
    assert (misses <= 1.96 * scores[:, :, 1] + 1e-9).mean() == pytest.approx(0.95, abs=0.02)


def test_from_shorten_to_a_corrected_result_on_a_phone(browser, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = simulate(200, 8, 2, 4).responses.to_frame().astype(int)
    table.to_csv("wave.csv", index=False)
    (tmp_path / "wave.toml").write_text('[scores]\nCalm = { sim1 = 1, sim2 = -1, sim3 = 1 }\n[words]\ntitle = "Vote"')
    parties = pd.DataFrame([[3] * 8, [0] * 8, [0, 3] * 4], ["<b>High</b>", "Low", "Mixed" * 20], table.columns)
    parties.to_csv("parties.csv", sep=";")
    options = ["--for", "people", "--match", "parties.csv", "--declare", "wave.toml", "--questions", "3"]
    assert main(["shorten", "wave.csv", *options, "--out", "my site"]) == 0
    assert "finds the full questionnaire's best match for" in capsys.readouterr().out
    report = (tmp_path / "my site/report.html").read_text("utf-8")
    assert "Best match found" in report and 'href="form.html"' in report and "estimate &#39;my site&#39;" in report

    form, context = load_form("my site"), browser.new_context(viewport={"width": 390, "height": 800})
    assert form.probes == 0 and form.page() == (tmp_path / "my site/form.html").read_bytes()
    requests = []
    context.on("request", lambda request: requests.append(request.url))
    page = visit(context, (tmp_path / "my site/form.html").as_uri())
    assert page.inner_text("h1").strip() == "Vote"
    press(page, "Start")
    said = {f"sim{j + 1}": 3 for j in answer(page, form, [3] * 8)}
    python = match(form.model, pd.DataFrame([said]), form.profiles).iloc[0].sort_values(ascending=False)
    assert ranking(page) == pytest.approx(python.to_dict(), abs=0.025) and list(ranking(page)) == list(python.index)
    calm = (table["sim1"] + 3 - table["sim2"] + table["sim3"]) / 3
    assert f"averaged {round(calm.mean(), 2):g}." in page.inner_text("#scores")
    assert page.locator(".predicted").count() == 5 and page.evaluate("document.documentElement.scrollWidth") == 390

    unasked = [name for name in table if name not in said]
    for name in unasked:
        correct(page, name, 1)
        correct(page, name, 0)
    whole = pd.Series(dict.fromkeys(unasked, 0) | said)
    assert ranking(page) == pytest.approx((1 - (parties - whole).abs() / 3).mean(axis=1).to_dict(), abs=0.006)
    assert page.inner_text("#scores b") == f"{round((whole['sim1'] + 3 - whole['sim2'] + whole['sim3']) / 3, 2):g}"
    page.get_by_text("Low", exact=True).click()
    page.click("text=Where you differ (3)")
    page.wait_for_selector("#matches .rows")
    assert {item.split()[0] for item in page.locator("#matches .rows li").all_inner_texts()} == set(said)

    page.reload()
    page.wait_for_selector(".corrected")
    page.get_by_role("button", name="Undo").first.click()
    page.wait_for_selector(".predicted")
    answers = read_answers(form, save(page, tmp_path))
    assert answers[table.columns].iloc[0].dropna().to_dict() == said
    assert answers["_corrections"].item() == " ".join(f"q{name[-1]}=0" for name in unasked[1:])
    sources = completed(form, answers).iloc[0]
    assert [sources[f"{name} (source)"] for name in unasked] == ["predicted"] + ["corrected"] * 4
    assert {url.partition(":")[0] for url in requests} <= {"file", "blob"}


def test_predictions_follow_the_skip_logic_and_a_correction_can_lapse(browser, tmp_path):
    form = Form(routed_form().model, 2, purpose="people", required=["b", "c"])
    page = hosted(browser, form.page(), "?id=7")
    answer(page, form, [0, 0, 1])
    correct(page, "a", 1)
    assert page.locator("#predictions label").all_inner_texts() == ["a", "any", "mixed"]
    correct(page, "any", 0)
    correct(page, "any", 1)
    correct(page, "a", 0)
    assert page.locator("#predictions label").all_inner_texts() == ["a"]
    assert read_answers(form, save(page, tmp_path))["_corrections"].tolist() == ["q1=0"]

    for name in ("Back", "Back", "Prefer not to answer", "Prefer not to answer"):
        press(page, name)
    assert page.locator(".corrected").count()  # it still has the corrections to go by

    page = visit(page.context, "https://survey.test/?id=8")
    answer(page, form, [-1] * 6)
    assert "You gave no answers" in page.inner_text("main") and not page.inner_text("#result")


def test_the_first_waves_scores_are_weighted(model):
    survey = replace(simulate(200, 10, 2, 5).responses, roles={"w": "weight"})
    high = survey.levels[:, 0] >= 3
    survey = replace(survey, people=pd.DataFrame({"w": high * 1.0}))
    form = Form(model, 3, purpose="people", scores={"One": {"sim1": 1}}, first_wave=survey)
    norm = form._result["norms"]["One"]
    assert norm["mean"] == pytest.approx(survey.levels[high, 0].mean(), abs=1e-3) and norm["quartiles"][0] >= 3
