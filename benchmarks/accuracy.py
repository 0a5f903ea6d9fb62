"""CalibratedDRAL against DRAL and each non-Bayesian rival: on full, sparse and small training samples."""

import sys

import numpy as np
import pandas as pd

from survey_lib import DRAL, AdaptiveRegressionBaseline, CalibratedDRAL, FixedFormBaseline, NeuralNetworkBaseline, Study
from survey_lib.claims import curve, gap
from survey_lib.validation import forecasts, reliability

BUDGETS = (5, 10, 20)
CASES = {"full": (499, 1.0), "75% missing": (499, 0.25), "50 respondents": (50, 1.0)}
RIVALS = {
    "fixed form": FixedFormBaseline(), "adaptive regression": AdaptiveRegressionBaseline(),
    "neural network": NeuralNetworkBaseline(),
}  # fmt: skip
METHODS = {"CalibratedDRAL": CalibratedDRAL(), "DRAL": DRAL(), **RIVALS}

if __name__ == "__main__":
    for data in sys.argv[1:] or ("epi", "ces2018", "bfi", "movielens", "simulated"):
        rows = {}
        for case, (train_size, p) in CASES.items():
            errors = Study(data, trials=10, targets=250, train_size=train_size).run(METHODS, p, up_to=max(BUDGETS))
            strongest = errors[errors["k"] > 0].groupby("method")["mse"].mean()[list(RIVALS)].idxmin()
            for rival in dict.fromkeys([strongest, "DRAL", *(["fixed form"] if case == "full" else [])]):
                ours, theirs = curve(errors, "CalibratedDRAL", p), curve(errors, rival, p)
                rows[f"{case}, against {rival}"] = [str(gap(ours, theirs, [k])) for k in BUDGETS]
        train, held_out = Study(data, targets=1000).draw()
        model = CalibratedDRAL().fit(train)
        rows["calibration error"] = np.round([reliability(forecasts(model, held_out, k))[1] for k in BUDGETS], 3)
        print(pd.DataFrame(rows, pd.Index(BUDGETS, name=data)).T.to_string(), flush=True)
