"""Time what users wait for, beside the peers, and print it as the table of docs/performance.md.

    python benchmarks/run.py [--mirt-python PYTHON] [--rscript RSCRIPT] [--only PART ...]

Each measurement runs in its own process, so peak memory is its own. A peer that is not installed is skipped.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pandas as pd

from survey_lib import CalibratedDRAL, Form, Study, plots, simulate

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
COMMAND = Path(sys.executable).with_name("survey-lib")
Rows = Iterator[tuple[str, float, str]]  # what, seconds, and a remark


def measure(*command: object) -> dict:
    done = subprocess.run(list(map(str, command)), env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if done.returncode:
        print(f"skipped {Path(str(command[1])).name}: {done.stderr.strip().splitlines()[-1]}")
        return {}
    return json.loads(done.stdout.splitlines()[-1])


def clock(*command: object, **environment: str) -> tuple[float, float]:
    """Elapsed and processor seconds."""
    before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(list(map(str, command)), env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def peers(folder: Path) -> Rows:
    for name, part in zip(("train", "test"), Study("epi", targets=300).draw(), strict=True):
        part.to_frame().astype(int).to_csv(folder / f"{name}.csv", index=False)
    commands = {f"`{name}`": (sys.executable, HERE / "race.py", folder, name) for name in ("DRAL", "CalibratedDRAL")}
    commands["PyPI mirt"] = (options.mirt_python, HERE / "race.py", folder, "mirt")
    if options.rscript:
        commands["R mirt and mirtCAT"] = (options.rscript, HERE / "race.R", folder)
    found = {name: result for name, command in commands.items() if (result := measure(*command))}
    for name, result in found.items():
        errors = " / ".join(f"{result[f'MSE {k}']:.3f}" for k in (5, 10, 20))
        for what, key, unit, remark in [
            ("fit", "fit s", 1, f"{result['peak MB']:.0f} MB"),
            ("a question", "question ms", 0.001, f"MSE {errors}"),
        ]:
            if name.startswith("`") and "PyPI mirt" in found:
                remark += f"; {found['PyPI mirt'][key] / result[key]:.0f} times as fast as PyPI mirt"
            yield f"{name}: {what}", unit * result[key], remark


def calls(folder: Path) -> Rows:
    for name, seconds in measure(sys.executable, HERE / "calls.py", folder).items():
        yield name, seconds, ""


def commands(folder: Path) -> Rows:
    def row(what: str, *arguments: object, repeats: int = 1, **environment: str) -> tuple[str, float, str]:
        runs = [
            clock(COMMAND, *arguments, "--out", tempfile.mkdtemp(dir=folder), **environment) for _ in range(repeats)
        ]
        elapsed, processor = map(median, zip(*runs, strict=True))
        return what, elapsed, f"{processor:.1f} s of processor time"

    def wave(n: int, d: int) -> Path:
        table = simulate(n, d, n_levels=5, random_state=7).responses.to_frame().astype("int8") + 1
        table.to_csv(folder / "wave.csv", index=False)
        return folder / "wave.csv"

    for code in ("import pandas", "import survey_lib", "from survey_lib import DRAL"):
        yield f"`{code}`", median(clock(sys.executable, "-c", code)[0] for _ in range(5)), ""
    yield "`survey-lib --help`", median(clock(COMMAND, "--help")[0] for _ in range(5)), ""
    yield row(
        "The first `shorten`, 500 x 30, compiling included", "shorten", wave(500, 30), NUMBA_CACHE_DIR=str(folder)
    )
    for n, d, repeats in [(500, 30, 3), (500, 300, 3), (5000, 300, 1), (60_000, 690, 1)]:
        yield row(f"`shorten`, {n:,} x {d}", "shorten", wave(n, d), repeats=repeats)
    for d in (30, 300):
        yield row(f"`shorten --for people`, 500 x {d}", "shorten", wave(500, d), "--for", "people")

    people = simulate(10_500, 300, n_levels=5, random_state=7).responses
    form = Form(CalibratedDRAL().fit(people.take(slice(500))), 20)
    form.model.save(folder / "model.json")
    (folder / "form.json").write_bytes(form.files()["form.json"])
    for n in (1000, 10_000):
        form.simulate(people.take(slice(500, 500 + n))).to_csv(folder / "answers.csv", index_label="_id")
        yield row(f"`estimate`, {n:,} x 300", "estimate", folder, folder / "answers.csv")


def reproduce(folder: Path) -> Rows:
    yield "`make reproduce`, after set-up", clock(COMMAND, "reproduce", "--out", folder)[0], ""


def protocol(folder: Path) -> Rows:
    command = (COMMAND, "reproduce", "--trials", 500, "--targets", 1, "--out", folder, "--only")
    yield "The ten figures at 500 trials, `epi`", sum(clock(*command, number)[0] for number in "135678"), ""


def scaling(folder: Path) -> Rows:
    sizes = [("DRAL", n, 200, 0.1) for n in (1000, 10_000, 100_000)]
    sizes += [("CalibratedDRAL", n, 200, 0.1) for n in (1000, 10_000)]
    sizes += [("DRAL", 2000, d, 1) for d in (60, 600)]
    rows = []
    for model, n, d, p in sizes:
        rows.append({"model": model, "n": n} | measure(sys.executable, HERE / "scale.py", model, n, d, p))
        yield f"`{model}().fit`, {n:,} x {d}, {p:.0%} observed", rows[-1]["fit s"], f"{rows[-1]['fit MB']:.0f} MB"
    draw_scaling(pd.DataFrame(rows))


def draw_scaling(table: pd.DataFrame) -> None:
    plots.use_style()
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


def duration(seconds: float) -> str:
    if seconds < 0.01:
        return f"{1000 * seconds:.2g} ms"
    return f"{seconds:#.2g} s" if seconds < 9.95 else f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, calls, scaling, commands, reproduce, protocol)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirt-python", default=sys.executable, help="a Python with mirt 1.2.0 and pandas")
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript with mirt and mirtCAT")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    print("| What | Time | |\n| --- | --- | --- |")
    for part in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            for what, seconds, remark in parts[part](Path(scratch)):
                print(f"| {what} | {duration(seconds)} | {remark} |", flush=True)
