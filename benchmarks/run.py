"""Measure survey_lib beside its peers, on the same split and one thread, and check that cost is linear.

    python benchmarks/run.py [--mirt-python PYTHON] [--rscript RSCRIPT] [--only peers|scaling]

Each measurement runs in its own process, so peak memory is its own. A peer that is not installed is skipped.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from survey_lib import Study, plots

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


def measure(*command: object) -> dict:
    done = subprocess.run(list(map(str, command)), env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if done.returncode:
        print(f"skipped {Path(str(command[1])).name}: {done.stderr.strip().splitlines()[-1]}")
        return {}
    return json.loads(done.stdout.splitlines()[-1])


def peers(mirt_python: str, rscript: str | None) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        for name, part in zip(("train", "test"), Study("epi", targets=300).draw(), strict=True):
            part.to_frame().astype(int).to_csv(Path(folder) / f"{name}.csv", index=False)
        commands = {name: (sys.executable, HERE / "race.py", folder, name) for name in ("DRAL", "CalibratedDRAL")}
        commands["PyPI mirt"] = (mirt_python, HERE / "race.py", folder, "mirt")
        if rscript:
            commands["R mirt + mirtCAT"] = (rscript, HERE / "race.R", folder)
        return pd.DataFrame({name: measure(*command) for name, command in commands.items()}).T.dropna(how="all")


def scaling() -> pd.DataFrame:
    sizes = [("DRAL", n, 200, 0.1) for n in (1000, 3000, 10_000, 30_000, 100_000)]
    sizes += [("CalibratedDRAL", n, 200, 0.1) for n in (1000, 3000, 10_000)]
    sizes += [("DRAL", 2000, d, 1) for d in (20, 60, 200, 600)]
    rows = [
        {"model": size[0], "n": size[1], "d": size[2]} | measure(sys.executable, HERE / "scale.py", *size)
        for size in sizes
    ]
    table = pd.DataFrame(rows)
    figure, (ax,) = plots.panels(height=4.2)
    for (name, wider), line in table.groupby(["model", table["n"] == 2000]):
        label = f"{name}, more {'questions' if wider else 'respondents'}"
        ax.loglog(line["answers"], line["fit s"], "s--" if wider else "o-", color=plots.COLOURS[name], label=label)
    ends = table["answers"].agg(["min", "max"])
    ax.loglog(ends, ends * 2e-5, ":", color=plots.GREY, label="slope 1: linear cost")
    ax.set(xlabel="Observed answers", ylabel="Seconds to fit")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:,.12g}")
    ax.legend(fontsize="small")
    (HERE.parent / "docs" / "scaling.png").write_bytes(plots.picture(figure))
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirt-python", default=sys.executable, help="a Python with mirt 1.2.0 and pandas")
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript with mirt and mirtCAT")
    parser.add_argument("--only", choices=["peers", "scaling"])
    options = parser.parse_args()
    if options.only != "scaling":
        print(peers(options.mirt_python, options.rscript).round(4).to_string())
    if options.only != "peers":
        print(scaling().round(2).to_string(index=False))
