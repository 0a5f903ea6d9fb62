"""Do things given a 70% chance happen 70% of the time?"""

import numpy as np
import pandas as pd
from sklearn.calibration import calibration_curve

from survey_lib.dral.bayesian import BayesianModel
from survey_lib.experiment import reply
from survey_lib.responses import Responses


def forecasts(model: BayesianModel, held_out: Responses, k: int) -> pd.DataFrame:
    """After k questions: the probability given to each level of each unasked question, and whether it was chosen."""
    predicted, chosen = [], []
    for levels in held_out.levels:
        interview = model.interview(max_questions=k)
        while (question := interview.next_question()) is not None:
            reply(interview, question, levels)
        level = np.arange(interview.bayesian_belief.probabilities.shape[1])
        real = (interview.available & (levels >= 0))[:, None] & (level < np.diff(model.bank_.first)[:, None] + 1)
        predicted.append(interview.bayesian_belief.probabilities[real])
        chosen.append((level == levels[:, None])[real])
    return pd.DataFrame({"predicted": np.concatenate(predicted), "observed": np.concatenate(chosen)})


def reliability(forecast: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Predicted against observed frequency in ten equal bins, and their mean gap: the expected calibration error."""
    predicted = forecast["predicted"].to_numpy()
    if not len(predicted):
        return forecast, np.nan
    observed, mean = calibration_curve(forecast["observed"], predicted, n_bins=10)
    counts = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], predicted))
    gap = np.average(np.abs(mean - observed), weights=counts[counts > 0])
    return pd.DataFrame({"predicted": mean, "observed": observed}), float(gap)
