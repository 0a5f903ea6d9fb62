"""One Python contestant: fit on train.csv, interview test.csv for 20 questions, and print the measurements."""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

folder, name = sys.argv[1:]
train, test = (pd.read_csv(f"{folder}/{part}.csv") for part in ("train", "test"))

if name == "mirt":
    import mirt.cat

    def fit() -> Any:
        options = {"n_factors": 5, "estimation": "MHRM", "n_quadpts": 5, "compute_standard_errors": False}
        return mirt.fit_mirt(train.to_numpy(), "2PL", **options).model

    def begin(model: Any, row: list[int]) -> tuple[Callable, Callable]:
        engine = mirt.cat.MCATEngine(model, n_quadpts=5, min_items=20, max_items=20)

        def step() -> int:
            engine.administer_item(row[j := engine.select_next_item()])
            return j

        return step, lambda: model.probability(engine.get_current_state().theta[None])[0]
else:
    import survey_lib

    def fit() -> Any:
        return getattr(survey_lib, name)().fit(train)

    def begin(model: Any, row: list[int]) -> tuple[Callable, Callable]:
        interview, positions = model.interview(), model.positions_

        def step() -> int:
            question = interview.next_question()
            interview.answer(question, row[positions[question]])
            return positions[question]

        return step, lambda: interview.predict().to_numpy()


def timed(action: Callable) -> tuple[Any, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


fits = [timed(fit) for _ in range(3 if name == "mirt" else 9)]  # the median leaves out loading compiled code
model, steps, errors = fits[0][0], [], {5: [], 10: [], 20: []}
for row in test.to_numpy():
    step, _ = begin(model, row.tolist())
    steps += [timed(step)[1] for _ in range(20)]
    step, predict = begin(model, row.tolist())  # again, untimed: predicting would do some of the next step's work
    asked = []
    for k in range(1, 21):
        asked.append(step())
        if k in errors:
            errors[k].append(np.delete((predict() - row) ** 2, asked).mean())

result = {"fit s": np.median([seconds for _, seconds in fits]), "question ms": 1000 * np.mean(steps[20:])}
result |= {f"MSE {k}": np.mean(each) for k, each in errors.items()}
print(json.dumps(result | {"peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
