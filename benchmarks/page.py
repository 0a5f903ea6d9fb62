"""How closely the page's network follows the model, in Chromium, for 400 people whom neither has seen.

python benchmarks/page.py                         ces2018, epi and bfi
python benchmarks/page.py FILE CODEBOOK LENGTH    your own survey

It needs the test tools. There are two sets of profiles: the average answers of a few groups, which are the first
background column's or else six clusters, and 300 single respondents, who stand in for candidates.
"""

import shutil
import sys
import time

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright
from sklearn.cluster import KMeans

from survey_lib import CalibratedDRAL, Form, Responses, match, sources

IN_THE_PAGE = """([rows, sets]) => rows.map(levels => {
  const completed = complete(new Map([...levels.entries()].filter(([, level]) => level >= 0)));
  const best = sets.map(profiles => likeliest(profiles.map(codes => agreement(completed, {codes}))));
  return [...best, ...completed.map((probabilities, j) => probabilities && expected(j, probabilities))];
})"""


def profile_sets(train: Responses) -> list[pd.DataFrame]:
    answers = train.to_frame().fillna(train.to_frame().mean())
    has_parties = "party" in train.people
    groups = train.people["party"] if has_parties else KMeans(6, n_init=3, random_state=0).fit_predict(answers)
    return [answers.groupby(groups).mean(), answers[:300]]


def measure(browser: Browser, survey: Responses, length: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    rows = rng.permutation(len(survey))
    train, test = survey.take(rows[400:]), survey.take(rows[:400])
    model, sets = CalibratedDRAL().fit(train), profile_sets(train)
    form, start = Form(model, length, purpose="people", profiles=sets[0]), time.perf_counter()
    html, seconds = form.page(), time.perf_counter() - start
    page = browser.new_page()
    page.set_content(html.decode())

    chance, found = rng.random(test.levels.shape), {}
    cases = {"as asked": (0, 0), "a third skipped": (1 / 3, 0), "a fifth corrected": (0, 0.2)}
    for case, (skipped, corrected) in cases.items():
        levels = np.where(chance < skipped, -1, test.levels)
        given = np.where(chance < corrected, levels, form.field(levels, rng).levels)
        shown = np.array(page.evaluate(IN_THE_PAGE, [given.tolist(), [s.to_numpy().tolist() for s in sets]]), float)
        errors = [(each - test.to_numpy())[given < 0] for each in (shown[:, 2:], model.expected(given))]
        found[case] = {"more error": np.nansum(errors[0] ** 2) / np.nansum(errors[1] ** 2) - 1}
        for name, profiles, best in zip(["groups", "candidates"], sets, shown.T.astype(int), strict=False):
            agreement = match(model, Responses(given, survey.questions), profiles).to_numpy()
            shortfall = agreement.max(axis=1) - agreement[np.arange(len(best)), best]
            found[case] |= {f"same of {name}": np.mean(shortfall < 1e-9), f"worst gap, {name}": shortfall.max()}
    return pd.DataFrame(found).T.assign(kB=len(html) // 1000, seconds=round(seconds, 1))


if __name__ == "__main__":
    surveys = [sys.argv[1:]] if sys.argv[1:] else [("ces2018", "", 20), ("epi", "", 20), ("bfi", "", 12)]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tables = {data: measure(browser, sources.load(data, declare), int(k)) for data, declare, k in surveys}
    print(pd.concat(tables).round(3).to_string())
