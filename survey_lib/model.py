"""The paper's Algorithm 1: the one interface behind every method."""

import copy
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from survey_lib.beliefs import Belief
from survey_lib.interview import Interview
from survey_lib.responses import Responses
from survey_lib.tables import as_frame, as_responses, levels_for


class SurveyModel(BaseEstimator):
    """A new method fills in `learn` and `condition` (Predict), and names its `default_rule` (Acquire)."""

    default_rule = "training_error"

    def learn(self, responses: Responses) -> None:
        """Learn from the training answers."""
        raise NotImplementedError

    def condition(self, levels: np.ndarray) -> Belief:
        """Given one respondent's levels (-1 = unasked), return a `Guess`, or another `Belief`."""
        raise NotImplementedError

    def fit(self, responses: Responses | pd.DataFrame | np.ndarray, y: Any = None) -> Self:
        """Fit to respondents x questions, with NaN for no answer. `y` is ignored: scikit-learn passes one."""
        responses = as_responses(responses)
        if not (responses.levels >= 0).any():
            raise ValueError("there are no answers to learn from")
        fitted = copy.copy(self)  # so that a fit that fails changes nothing
        fitted.set_questions(responses.questions)
        fitted.learn(responses)
        self.__dict__ = fitted.__dict__
        return self

    def set_questions(self, questions: tuple) -> None:
        self.questions_ = questions
        self.names_ = pd.Index([question.name for question in questions], tupleize_cols=False)
        self.positions_: dict[Hashable, int] = {question.name: j for j, question in enumerate(questions)}

    def require_fitted(self) -> None:
        if not hasattr(self, "questions_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted: call fit(responses) first")

    def interview(self, rule: Any = None, **options: Any) -> Interview:
        """Start or resume one respondent's interview. See `Interview` for the options."""
        self.require_fitted()
        return Interview(self, rule, **options)

    def predict(self, partial: Responses | pd.DataFrame | np.ndarray) -> pd.DataFrame:
        """Complete a table of answers: the same rows, a column for every question, given answers kept as codes."""
        self.require_fitted()
        frame = partial.to_frame(labels=True) if isinstance(partial, Responses) else as_frame(partial, self.names_)
        levels = levels_for(frame, self.questions_)
        completed = Responses(levels, self.questions_).to_numpy()
        for row, given in zip(completed, levels, strict=True):
            row[given < 0] = self.condition(given).expected[given < 0]
        return pd.DataFrame(completed, index=frame.index, columns=self.names_)

    def save(self, path: str | Path) -> None:
        raise ValueError(f"{type(self).__name__} cannot be saved: only DRAL and CalibratedDRAL can")
