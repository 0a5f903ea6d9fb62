"""Rewrite the committed notebooks' outputs, which nbval compares against, and the committed figures.

python tests/refresh.py           everything (`make refresh`)
python tests/refresh.py 04 05     these notebooks' outputs only
"""

import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
import pandas as pd

from survey_lib.commands import chain

ROOT = Path(__file__).parent.parent
DATA = ("epi", "ces2018")


def claims_table():
    """The README's table of verdicts, from the committed claims."""
    claims = [pd.read_csv(ROOT / "figures" / name / "claims.csv", index_col="claim") for name in DATA]
    lines = ["| The paper's claim | `epi` | `ces2018` |", "| --- | --- | --- |"]
    for claim in claims[0].index:
        cells = [f"{each.verdict[claim]}, {each.estimate[claim]:+.1%}" for each in claims]
        lines.append(f"| {claim} | {' | '.join(cells)} |")
    return "\n".join(lines)


def keep_figures(results, name):
    target = ROOT / "figures" / name
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(results / "figures", target, ignore=shutil.ignore_patterns("*.pdf"))
    for table in ("claims.csv", "comparisons.csv", "savings.csv"):
        shutil.copy(results / table, target)


def main(only):
    results = ROOT / "notebooks" / "results"
    for path in [chain.find(name) for name in only] or chain.notebooks():
        notebook, failure = chain.execute(path, {}, cwd=path.parent)
        if failure:
            sys.exit(failure)
        nbformat.write(notebook, path)
        print(path.name)
    if not only:
        keep_figures(results, "epi")
        with tempfile.TemporaryDirectory() as out:
            chain.reproduce(out, data="ces2018")
            keep_figures(Path(out), "ces2018")
        print(claims_table())


if __name__ == "__main__":
    main(sys.argv[1:])
