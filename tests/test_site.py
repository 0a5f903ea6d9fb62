"""The site, built as `make site` builds it, and read in a browser."""

import re
import subprocess
import sys
import zipfile
from urllib.parse import unquote, urlsplit

import pytest
from pages import press, visit
from tables import ROOT

from survey_lib.commands import chain
from survey_lib.study.stored import policy_model


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout") / "site"
    done = subprocess.run([sys.executable, ROOT / "docs/site/build.py", folder], capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return folder


def test_the_build_writes_nothing_beside_the_site(site):
    assert list(site.parent.iterdir()) == [site]


def test_no_link_is_dead_and_nothing_loads_from_elsewhere(site):
    pages = {path: path.read_text(encoding="utf-8") for path in site.rglob("*.html")}
    assert len(pages) > 30 and pages[site / "notebooks/04b_ep_for_dral.html"].count("<math") > 50
    for path, text in pages.items():
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="(https?:)?//', text), path
        for link in map(urlsplit, re.findall(r'(?:href|src)="([^"]*)"', text)):
            if not link.scheme:
                target = (path.parent / unquote(link.path)).resolve() if link.path else path
                assert target.is_file(), (path, link)
                assert not link.fragment or f'id="{link.fragment}"' in pages[target], (path, link)


def test_the_reference_shows_each_parameter_and_attribute_with_its_type(site):
    text = re.sub(r"<[^>]+>", "", (site / "api.html").read_text(encoding="utf-8"))
    for entry in ("beta (float, default 1.0)", "question_bias_, question_bias_var_ (ndarray of shape (d,))"):
        assert entry in text


def test_the_survey_is_the_page_that_shorten_writes(site, browser):
    model, page = policy_model(), visit(browser.new_context(), (site / "survey.html").as_uri())
    assert "Cooperative Congressional" in page.inner_text("main") and not (site / "_static/survey.js").exists()
    press(page, "Start")
    press(page, "Prefer not to answer")
    press(page, "Start again")
    interview, wording = model.interview(max_questions=10), {q.name: q.wording for q in model.questions_}
    for code in [1, 0, 0, 1, 1]:
        assert page.inner_text("#question") == wording[interview.next_question()]
        interview.answer(interview.next_question(), code)
        press(page, "Support" if code else "Oppose")
    page.click("text=Why this question?")
    page.locator("details li").first.wait_for()
    assert set(page.locator("details li").all_inner_texts()) < set(
        map(wording.get, interview.predict().drop(interview.asked).index)
    )
    for _ in range(5):
        press(page, "Support")
    assert [page.locator(f"#{part} li").count() for part in ("matches", "predictions", "answers")] == [3, 42, 10]


def test_search_finds_a_chapter_and_no_page_overflows_a_phone(site, browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((site / "search.html").as_uri() + "?q=cavity")
    page.locator("#search-results a[href*='04b_ep_for_dral']").first.wait_for()
    for path in site.rglob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path


@pytest.mark.parametrize("path", chain.notebooks(), ids=lambda path: path.stem)
def test_a_chapter_fits_a_laptop_and_gives_nothing_away(site, browser, path):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto((site / "notebooks" / f"{path.stem}.html").as_uri())
    text = page.inner_text("article")
    assert ": correct." not in text and "plots.use_style()" not in text
    assert text.count("...") >= text.count("\nExercise ")  # each shows its starter
    assert re.match(r"\d+[bc]?\. ", page.inner_text(".current-page"))

    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    wide = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.innerText)"
    assert page.locator("article :is(pre, .highlight, .output, .formula)").evaluate_all(wide) == []
    for figure in page.locator("article figure").all():
        alt = figure.locator("img, svg").evaluate("picture => picture.alt ?? picture.ariaLabel")
        assert len(alt) > 25 and figure.locator("figcaption").inner_text() not in ("", alt)

    for picture in page.locator(".movable").all():
        before = picture.locator("p").inner_text()
        picture.locator("input").press("End")
        drawn = picture.locator("[data-frame]:visible").evaluate_all("all => all.map(each => each.dataset.frame)")
        assert set(drawn) == {picture.locator("input").get_attribute("max")}
        assert picture.locator("p").inner_text() != before
    page.close()


def test_the_download_has_the_student_copies_and_their_library(site):
    names = zipfile.ZipFile(site / "course.zip").namelist()
    assert {"course/04c_ordinal_ep.ipynb", "course/glossary.ipynb", "course/library.zip"} <= set(names)


def test_every_slide_fits_the_screen_and_the_keys_turn_them(site, browser):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto((site / "slides.html").as_uri())
    heights = page.locator("section").evaluate_all("all => all.map(slide => slide.offsetHeight)")
    assert len(heights) > 25 and set(heights) == {720} and page.locator(".movable svg").count() >= 5
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert page.evaluate("scrollY") == 720 and not page.locator("aside").first.is_visible()
    page.keyboard.press("n")
    assert page.locator("aside").first.is_visible()
