"""Do things given a 70% chance happen 70% of the time?"""

import numpy as np
import pandas as pd

from survey_lib.dral.bayesian import BayesianModel
from survey_lib.experiment import reply
from survey_lib.responses import Responses


def forecasts(model: BayesianModel, held_out: Responses, k: int) -> pd.DataFrame:
    """Interview some respondents, and set each predicted probability beside what happened.

    Parameters
    ----------
    model : DRAL or CalibratedDRAL
        A fitted model.
    held_out : Responses
        Respondents whom it has not seen.
    k : int
        How many questions to ask each.

    Returns
    -------
    DataFrame
        A row for each level of each unasked question: its `predicted` probability, and whether it was `observed`.

    Examples
    --------
    >>> from survey_lib import DRAL, simulate
    >>> from survey_lib.validation import forecasts
    >>> people = simulate(310, 8).responses
    >>> forecasts(DRAL().fit(people.take(slice(300))), people.take(slice(300, None)), k=3).shape
    (100, 2)
    """
    predicted, chosen = [], []
    for levels in held_out.levels:
        interview = model.interview(max_questions=k)
        while (question := interview.next_question()) is not None:
            reply(interview, question, levels)
        level = np.arange(interview.bayesian_belief.probabilities.shape[1])
        real = (interview.available & (levels >= 0))[:, None] & (level < model.n_levels_[:, None])
        predicted.append(interview.bayesian_belief.probabilities[real])
        chosen.append((level == levels[:, None])[real])
    return pd.DataFrame({"predicted": np.concatenate(predicted), "observed": np.concatenate(chosen)})


def reliability(forecast: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Compare predicted with observed frequency, in ten equal bins.

    Parameters
    ----------
    forecast : DataFrame
        From `forecasts`.

    Returns
    -------
    table, gap : DataFrame and float
        The mean `predicted` and `observed` in each bin, and their mean gap: the expected calibration error.

    Examples
    --------
    >>> import pandas as pd
    >>> from survey_lib.validation import reliability
    >>> table, gap = reliability(pd.DataFrame({"predicted": [0.75] * 4, "observed": [True, True, False, False]}))
    >>> gap
    0.25
    """
    from sklearn.calibration import calibration_curve  # slow to import, and `shorten` never needs it

    predicted = forecast["predicted"].to_numpy()
    if not len(predicted):
        return forecast, np.nan
    observed, mean = calibration_curve(forecast["observed"], predicted, n_bins=10)
    counts = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], predicted))
    gap = np.average(np.abs(mean - observed), weights=counts[counts > 0])
    return pd.DataFrame({"predicted": mean, "observed": observed}), float(gap)
