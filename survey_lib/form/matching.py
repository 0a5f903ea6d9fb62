"""How far a respondent agrees with each profile, such as a party's answers to the same questions.

The closeness of an answer x to the profile's v is 1 - |x - v| / (the length of the scale). *Agreement* is its mean over
the questions that the profile answered. For an answer that is only predicted, we take the expected closeness.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from survey_lib.dral.bayesian import BayesianModel
from survey_lib.reading.profiles import read_profiles
from survey_lib.reading.read import Source
from survey_lib.responses import Question, Responses, code_table


def agreement(probabilities: np.ndarray, profiles: np.ndarray, questions: Sequence[Question]) -> np.ndarray:
    """(n, m), from probabilities (n, d, L) and the profiles' codes (m, d). NaN in either leaves a question out."""
    spans = np.array([question.codes[-1] - question.codes[0] for question in questions])
    closeness = 1 - np.abs(code_table(questions) - profiles[:, :, None]) / spans[:, None]  # (m, d, L)
    total = np.tensordot(np.nan_to_num(probabilities), np.nan_to_num(closeness), axes=([1, 2], [1, 2]))
    compared = np.isfinite(probabilities[:, :, 0]) * 1.0 @ np.isfinite(profiles).T
    return total / np.where(compared > 0, compared, np.nan)


def completed_probabilities(model: BayesianModel, levels: np.ndarray) -> np.ndarray:
    """(n, d, L): certain where a question was answered, predicted where not, and NaN where it does not apply."""
    return np.array([model.constraints_.completed_probabilities(row, model.condition(row)) for row in levels])


def match(model: BayesianModel, answers: pd.DataFrame | Responses, profiles: Source) -> pd.DataFrame:
    """Find how far each respondent agrees with each profile, over the whole questionnaire.

    Parameters
    ----------
    model : DRAL or CalibratedDRAL
        A fitted model, which predicts the answers that are missing.
    answers : DataFrame or Responses
        A row for each respondent, with whatever they have answered.
    profiles : str, Path or DataFrame
        A row for each profile, as `read_profiles` takes it.

    Returns
    -------
    DataFrame
        A row for each respondent and a column for each profile. Agreement runs from 0, for the opposite end of every
        scale, to 1. ``idxmax(axis=1)`` gives each person's best match.

    Examples
    --------
    >>> import pandas as pd
    >>> from survey_lib import DRAL, match, simulate
    >>> people = simulate(300, 8).responses
    >>> profiles = pd.DataFrame([[1] * 8, [0] * 8], ["Yes to all", "No to all"], people.names)
    >>> answers = pd.DataFrame([[1] * 6], columns=people.names[:6])
    >>> match(DRAL().fit(people), answers, profiles).idxmax(axis=1).item()
    'Yes to all'
    """
    if not isinstance(model, BayesianModel):
        raise ValueError(f"matching needs a fitted DRAL or CalibratedDRAL, not a {type(model).__name__}")
    index, levels = model._rows_of(answers)
    table = read_profiles(profiles, model.questions_)
    probabilities = completed_probabilities(model, levels)
    return pd.DataFrame(agreement(probabilities, table.to_numpy(), model.questions_), index, table.index)
