"""Time the library's public calls on simulated surveys, and print the median seconds of each."""

import json
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

from survey_lib import DRAL, CalibratedDRAL, Form, read_responses, simulate

folder, seconds = Path(sys.argv[1]), {}


def time(name: str, action: Callable, repeats: int = 3) -> None:
    seconds[name] = float(np.median(timeit.repeat(action, number=1, repeat=repeats)))


for levels, scale in [(2, "yes/no"), (5, "five levels")]:
    survey = simulate(500, 30, n_levels=levels, random_state=7).responses
    time(f"`DRAL().fit`, 500 x 30, {scale}", lambda survey=survey: DRAL().fit(survey), 15)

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
print(json.dumps(seconds))
