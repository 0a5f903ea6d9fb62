"""Time the library's public calls on simulated surveys, and print the median seconds of each."""

import json
import sys
import timeit
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from survey_lib import DRAL, CalibratedDRAL, Form, read_answers, read_responses, simulate
from survey_lib.experiment import interview_errors
from survey_lib.form.first_wave import first_wave_bytes

folder, seconds = Path(sys.argv[1]), {}


def time(name: str, action: Callable, repeats: int = 3) -> None:
    seconds[name] = float(np.median(timeit.repeat(action, number=1, repeat=repeats)))


for levels, scale in [(2, "yes/no"), (5, "five levels")]:
    survey = simulate(500, 30, n_levels=levels, random_state=7).responses
    time(f"`DRAL().fit`, 500 x 30, {scale}", lambda survey=survey: DRAL().fit(survey), 15)

rng = np.random.default_rng(7)
traits = 1.2 * rng.normal(size=(6, 5))[rng.integers(6, size=1500)] + 0.4 * rng.normal(size=(1500, 5))  # six camps
levels = np.digitize(0.6 * traits @ rng.normal(size=(5, 60)) + rng.normal(size=(1500, 60)), [-1.5, 0, 1.5])
model = CalibratedDRAL().fit(levels[50:])
name = f"A question, from 60 of four levels, with {model.n_groups_} groups"
time(name, lambda: [interview_errors(model, row, 20) for row in levels[:50]])
seconds[name] /= 50 * 20

for d in (100, 300, 1000):
    model = CalibratedDRAL().fit(simulate(500, d, random_state=7).responses)
    time(f"`Form` of 20, from {d:,} yes/no questions", lambda model=model: Form(model, 20).nodes)

table = simulate(100_000, 30, n_levels=5, random_state=7).responses.to_frame().astype(int) + 1
table[:10_000].to_excel(folder / "survey.xlsx", index=False)
table.to_csv(folder / "survey.csv", index=False)
time("`read_responses`, Excel, 10,000 x 30", lambda: read_responses(folder / "survey.xlsx"))
time("`read_responses`, CSV, 100,000 x 30", lambda: read_responses(folder / "survey.csv"))

form = Form(CalibratedDRAL().fit(table[:500]), 10)
answers = form.simulate(table)
time("`predict`, 10,000 interviews", lambda: form.model.predict(answers[:10_000]))
time("`form.estimate`, 100,000 interviews", lambda: form.estimate(answers), 1)

time(
    "`predict_scores`, 10,000 interviews",
    lambda: form.model.predict_scores(answers[:10_000], {"Two": {"sim1": 1, "sim2": -1}}),
    1,
)

began = pd.Timestamp("2026-01-01") + pd.to_timedelta(range(2000), "min")
saved = answers[:2000].assign(_started=began.strftime("%Y-%m-%dT%H:%M:%S.125Z"), _finished="yes")
for state, kind in [("yes", "overlapping saves"), ("no", "saves, each ending in an unfinished interview")]:
    paths = [folder / f"save{number}.csv" for number in range(200)]
    for size, path in zip(range(10, 2001, 10), paths, strict=True):
        saved[:size].assign(_finished=["yes"] * (size - 1) + [state]).to_csv(path, index_label="_id")
    time(f"`read_answers`, 200 {kind}", lambda paths=paths: read_answers(form, *paths), 1)

background = pd.DataFrame({f"by{k}": rng.integers(k, size=3000) for k in (2, 3, 4, 5, 6, 8, 10, 12, 16, 24)})
for p in (1, 0.97):
    wave = replace(simulate(3000, 500, n_levels=5, random_state=7).responses.thin(p, rng), people=background)
    start, size = timeit.default_timer(), len(first_wave_bytes(wave))
    name = f"first_wave.json, 3,000 x 500, {p:.0%} observed, ten background columns ({size / 1e6:.1f} MB)"
    seconds[name] = timeit.default_timer() - start
print(json.dumps(seconds))
