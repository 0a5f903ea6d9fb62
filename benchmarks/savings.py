"""The questions saved by live interviews, and by the form that `shorten` writes. It writes figures/savings.*."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import survey_lib as sl
from survey_lib import diagrams, plots
from survey_lib.claims import savings
from survey_lib.experiment import Protocol
from survey_lib.form.probes import count_probes
from survey_lib.outputs import csv_bytes
from survey_lib.validation.folds import Fold

ROOT = Path(__file__).parents[1]
LENGTHS = {"epi": (5, 10, 15, 20), "ces2018": (5, 10, 15, 20), "bfi": (6, 12)}
LIVE = {
    "CalibratedDRAL": sl.CalibratedDRAL(), "Gaussian copula": sl.GaussianCopulaBaseline(),
    "Adaptive regression": sl.AdaptiveRegressionBaseline(), "DRAL": sl.DRAL(),
}  # fmt: skip
FORMS = {"Form with no probes": 0, "Default form": None}
PICTURED = {
    "CalibratedDRAL": "CalibratedDRAL, choosing each question live",
    "Gaussian copula": "Gaussian copula, its best rival",
    "Default form": "Default form, with its random questions",
    "DRAL": "DRAL, the paper's model",
}


def fielded(protocol: Protocol, trial: int, longest: int) -> pd.DataFrame:
    """Each form's error at every length. As in `Validation`, a shorter core is the start of the longest one."""
    train, held_out = protocol.draw(trial)
    fold, rows = Fold(sl.CalibratedDRAL().fit(train), train, held_out, {"probes": None}), []
    for name, wanted in FORMS.items():
        for k in range(longest + 1):
            probes = count_probes(wanted, k, 0)
            errors = fold.take_start(longest, k - probes, probes, seed=trial).errors
            rows.append((name, 1.0, trial, k, np.mean(errors**2), protocol.interviewed))
    return pd.DataFrame(rows, columns=["method", "p", "trial", "k", "whole", "interviewed"])


def saved(data: str) -> pd.DataFrame:
    study = sl.Study(data, trials=50, targets=50, cache=ROOT / "results" / data / "cache")  # as in notebook 10
    live = study.run(LIVE | {"Best fixed form": sl.FixedFormBaseline()}, up_to=30)
    tasks = (joblib.delayed(fielded)(study.protocol, t, max(LENGTHS[data]) + 3) for t in range(study.trials))
    errors = pd.concat([live, *joblib.Parallel(-1)(tasks)])
    return savings(errors, [*LIVE, *FORMS], "Best fixed form", LENGTHS[data])


if __name__ == "__main__":
    table = pd.concat({data: saved(data) for data in LENGTHS}, names=["data"]).reset_index("data").round(1)
    (ROOT / "figures" / "savings.csv").write_bytes(csv_bytes(table))
    plots.use_style()
    shown = table[table["data"] == "ces2018"].set_index("method").loc[list(PICTURED)].rename(PICTURED).reset_index()
    figure = plots.name_data(diagrams.saving(shown, "Best fixed form"), "ces2018")
    figure.axes[0].set_ylim(top=5)
    figure.axes[0].legend(loc="upper left", fontsize="small")
    (ROOT / "figures" / "savings.png").write_bytes(plots.picture(figure))
