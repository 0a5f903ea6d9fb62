"""The tables that `estimate` publishes."""

import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from survey_lib import DRAL, Form, Responses, simulate, toplines
from survey_lib.commands.cli import main
from survey_lib.form.banner import above
from survey_lib.form.first_wave import first_wave_bytes
from survey_lib.form.wave import Wave
from survey_lib.storage import model_bytes

LABELS = ("=1+1", "<b>Poor</b>", "Fair", "Good\x07", "Great")
PLAIN = simulate(600, 4, 2, 5).responses
QUESTIONS = [replace(q, labels=LABELS, wording=f"=How is {q.name} <i>?") for q in PLAIN.questions]
QUESTIONS[3] = replace(QUESTIONS[3], asked_if=("sim1", (2, 4)))
LEVELS = np.where((np.arange(4) == 3) & ~np.isin(PLAIN.levels[:, :1], (2, 4)), -1, PLAIN.levels)
SURVEY = Responses(LEVELS, tuple(QUESTIONS))
PEOPLE = pd.DataFrame({"side": np.where(LEVELS[:, 1] > 2, "=Up", "Down"), "w": np.resize([100, 300], 600)})
PEOPLE["rare"] = ["Few"] * 6 + ["Many"] * 594


def field(folder, length=4, **options):
    form = Form(DRAL(2).fit(SURVEY), length, **options)
    first = first_wave_bytes(SURVEY, "spring.sav")
    for name, content in {"model.json": model_bytes(form.model), "first_wave.json": first, **form.files()}.items():
        (folder / name).write_bytes(content)
    form.simulate(SURVEY).to_csv(folder / "answers.csv", index_label="_id")
    PEOPLE.to_csv(folder / "people.csv", index_label="id")
    return folder, [folder / "answers.csv"], folder / "people.csv"


def test_with_everything_asked_a_table_is_a_weighted_crosstab(tmp_path):
    tables = Wave(*field(tmp_path, probes=0), weight="w", by=["side"]).tables
    assert tables.about[0] == "Survey: spring.sav" and tables.about[2] == "Weight: w" and not tables.has_change
    assert [(column.group, column.letter) for column in tables.columns] == [("All", ""), ("=Up", "A"), ("Down", "B")]
    for levels, table in zip(LEVELS.T, tables.tables, strict=True):
        counts = pd.crosstab(np.where(levels >= 0, levels, np.nan), PEOPLE["side"], PEOPLE["w"] / 200, aggfunc="sum")
        counts = np.c_[counts.sum(axis=1), counts.fillna(0)]
        counts = np.r_[counts, [counts[3:].sum(axis=0), counts[:2].sum(axis=0)]]
        shown = np.array([[cell[:3] for cell in row.cells] for row in table.rows[:7]])
        assert np.allclose(table.sizes, counts[:5].sum(axis=0)) and table.asked[0] == (levels >= 0).sum()
        assert np.allclose(shown[:, :, 0], counts / table.sizes) and np.allclose(shown[:, :, 2], counts)
    second, filtered = tables.tables[1].rows, tables.tables[3]
    assert second[5].label.startswith("Top two: Good") and [cell.above for cell in second[5].cells] == ["", "B", ""]
    assert [cell.above for cell in second[6].cells] == ["", "", "A"] and "sim1 was Fair or Great" in filtered.base


def test_a_net_has_the_interval_of_the_question_recoded():
    recoded = Responses((PLAIN.levels >= 3).astype(int), simulate(1, 4).responses.questions)
    nets = toplines(PLAIN, what="nets").query("label == 'Top two'")
    assert np.allclose(nets[["estimate", "low", "high"]], toplines(recoded)[["estimate", "low", "high"]])


@pytest.mark.parametrize(("groups", "least"), [(2, 0.03), (6, 0.015)])
def test_groups_that_do_not_differ_are_seldom_marked(groups, least):
    survey = simulate(1200, 300, 1).responses
    rng = np.random.default_rng(0)
    survey = replace(survey, levels=(rng.random((1200, 300)) < 0.4).astype(int))
    tables = [toplines(survey, by=pd.Series(rng.integers(groups, size=1200))) for _ in range(5)]
    ends = (pd.concat(tables)[key].to_numpy().reshape(-1, groups) for key in ("estimate", "low", "high"))
    assert least < above(*ends).any(axis=(1, 2)).mean() < 0.06


def test_an_empty_cell_says_why(tmp_path):
    tables = Wave(*field(tmp_path, 2, probes=0, required=["sim1", "sim2"]), by=["rare"]).tables.tables
    assert tables[0].notes[0].startswith("No figures for Few, because too few of the group") and np.isnan(
        tables[0].asked[1]
    )
    assert not tables[2].rows and "no chance of being asked" in tables[2].notes[0]


def test_the_report_and_the_workbook_agree_and_keep_text_as_text(tmp_path, browser, monkeypatch):
    monkeypatch.chdir(tmp_path)
    field(tmp_path, 3, purpose="population", words={"title": "=Buses"})
    assert main(["estimate", ".", "answers.csv", "--people", "people.csv", "--by", "side", "--out", "for us"]) == 0
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "for us/report.html").as_uri())
    text = page.inner_text("body")
    assert "Survey: =Buses" in text and "sim2. =How is sim2 <i>?" in text and "--pool 'for us/interviews.csv'" in text
    links = page.locator("a").evaluate_all("all => all.map(link => link.getAttribute('href'))")
    assert "tables.xlsx" in links and all((tmp_path / "for us" / link).is_file() for link in links)
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    book = openpyxl.load_workbook(io.BytesIO((tmp_path / "for us/tables.xlsx").read_bytes()))
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    rows = [row for row in book["Tables"].values if row[0] == "<b>Poor</b>"]
    in_page = page.locator("tr.share", has_text="<b>Poor</b>").locator("td b").all_inner_texts()
    published = pd.read_csv("for us/toplines.csv").query("what == 'share' and code == 1")
    assert [row[1] for row in rows] == pytest.approx(published["estimate"].tolist(), abs=1e-4)
    assert [100 * share for row in rows for share in row[1:4] if share != "–"] == pytest.approx(
        [int(s[:-1]) for s in in_page], abs=0.51
    )
