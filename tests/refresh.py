"""Rewrite what is committed but computed.

python tests/refresh.py           every notebook's outputs, which nbval compares against (`make refresh`)
python tests/refresh.py 04 05     these notebooks' only
python tests/refresh.py figures   figures/, by the paper's full protocol, and the docs' tables of it (`make figures`)
"""

import re
import shutil
import sys
from pathlib import Path

import nbformat
import pandas as pd

from survey_lib import CalibratedDRAL, load_dataset
from survey_lib.commands import chain
from survey_lib.commands.reproduce import reproduce

ROOT = Path(__file__).parent.parent
DATA = ("epi", "ces2018")
HEADLINE = [
    "DRAL beats regression", "DRAL beats CCM at every p", "DRAL beats MIM at every p", "DRAL beats PCA",
    "DRAL beats SVM", "DRAL degrades only slightly", "Information gain beats greedy at every p",
]  # fmt: skip


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def read(name):
    return [pd.read_csv(ROOT / "figures" / data / name, keep_default_na=False) for data in DATA]


def interval(row):
    return f"{row.estimate:+.1%} ({100 * row.low:+.1f} to {100 * row.high:+.1f})"


def claims_table(short):
    rows = []
    for each in zip(*(claims.itertuples() for claims in read("claims.csv")), strict=True):
        first, cells = each[0], []
        for row in each:
            gap = f"{row.estimate:+.1%}" if short else interval(row)
            cells.append(f"{row.verdict}, {gap}" + (f" at {row.part}" if row.part else ""))
        if first.claim in HEADLINE or not short:
            rows.append([first.claim if first.rival == "paper" else "… with a fair rival", first.compared, *cells])
    return table(["The paper's claim", "Compared", *(f"`{data}`" for data in DATA)], rows)


def savings_table():
    rows = []
    for each in zip(*(saved.itertuples() for saved in read("savings.csv")), strict=True):
        if each[0].length in (10, 20):
            cells = [f"{row.needed} ({row.low} to {row.high})" for row in each]
            rows.append([each[0].method, str(each[0].length), *cells])
    return table(["Method", "To match a fixed form of", *(f"`{data}`" for data in DATA)], rows)


def open_questions_table():
    answers = pd.concat(read("open_questions.csv")).drop_duplicates()
    rows = [[f"`{row.data}`", row.compared, interval(row)] for row in answers.itertuples()]
    return table(["Data", "Compared", "Gap in MSE"], rows)


def tables():
    """Each page's computed tables. A table replaces the one that has its header."""
    results = [claims_table(short=False), savings_table(), open_questions_table()]
    return {ROOT / "README.md": [claims_table(short=True)], ROOT / "docs" / "results.md": results}


def refresh_figures():
    for data in DATA:
        results, target = ROOT / "results" / data, ROOT / "figures" / data
        reproduce(str(results), data=data, trials=500, targets=1)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(results / "figures", target, ignore=shutil.ignore_patterns("*.pdf"))
        for file in results.glob("*.csv"):
            shutil.copy(file, target)
    refresh_tables()
    refresh_site_model()


def refresh_site_model():
    """For the site's survey page. The four budget plans have no wording that a reader could answer."""
    survey = load_dataset("ces2018")
    worded = [j for j, name in enumerate(survey.names) if not name.startswith("CC18_324")]
    CalibratedDRAL().fit(survey.select(worded)).save(ROOT / "docs" / "site" / "ces2018.json")


def refresh_tables():
    for page, computed in tables().items():
        text = page.read_text(encoding="utf-8")
        for new in computed:
            text = text.replace(re.search(rf"{re.escape(new.splitlines()[0])}(\n\|.*)*", text)[0], new)
        page.write_text(text, encoding="utf-8")


def refresh_notebooks(only):
    for path in [chain.find(name) for name in only] or chain.notebooks():
        with chain.Kernel() as kernel:  # a fresh one for each, as a reader has
            notebook, failure = chain.execute(path, {}, kernel, cwd=path.parent)
        if failure:
            sys.exit(failure)
        nbformat.write(notebook, path)
        print(path.name)


if __name__ == "__main__":
    if sys.argv[1:] == ["figures"]:
        refresh_figures()
    else:
        refresh_notebooks(sys.argv[1:])
