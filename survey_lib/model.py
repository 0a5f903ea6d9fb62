"""The paper's Algorithm 1: the one interface behind every method."""

import warnings
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from survey_lib.interview import Interview
from survey_lib.labels import name_key
from survey_lib.reading.columns import as_frame, as_responses
from survey_lib.responses import Responses


class Guess(NamedTuple):
    """What a method without probabilities says about every question, given some answers."""

    expected: np.ndarray
    training_error: np.ndarray


class SurveyModel(BaseEstimator):
    """A new method fills in `learn` and `condition` (Predict), and names its `default_rule` (Acquire)."""

    default_rule = "training_error"

    def learn(self, responses: Responses) -> None:
        """Learn from the training answers."""
        raise NotImplementedError

    def condition(self, levels: np.ndarray) -> Any:
        """Given one respondent's levels (-1 = unasked), return a `Guess`, or anything else with `expected`."""
        raise NotImplementedError

    def fit(self, responses: Responses | pd.DataFrame | np.ndarray) -> Self:
        """Fit to respondents x questions, with NaN for no answer."""
        responses = as_responses(responses)
        if not (responses.levels >= 0).any():
            raise ValueError("there are no answers to learn from")
        self.set_questions(responses.questions)
        self.learn(responses)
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
        levels = np.full((len(frame), len(self.questions_)), -1, dtype=np.int8)
        for j, column in self._match(frame).items():
            which, values = pd.factorize(column, use_na_sentinel=False)
            for v, value in enumerate(values.tolist()):
                try:
                    levels[which == v, j] = self.questions_[j].level(value)
                except ValueError as error:
                    raise ValueError(f"row {frame.index[np.argmax(which == v)]}: {error}") from None
        completed = Responses(levels, self.questions_).to_numpy()
        for row, given in zip(completed, levels, strict=True):
            row[given < 0] = self.condition(given).expected[given < 0]
        return pd.DataFrame(completed, index=frame.index, columns=self.names_)

    def _match(self, frame: pd.DataFrame) -> dict[int, pd.Series]:
        """Each question's column, found by name whatever its case or spacing."""
        by_key = {name_key(name): j for name, j in self.positions_.items()}
        found, unknown = {}, []
        for name, column in frame.items():
            j = self.positions_.get(name, by_key.get(name_key(name)))
            if j is None:
                unknown.append(name)
            elif j in found:
                raise ValueError(f"two columns hold the question {self.names_[j]!r}")
            else:
                found[j] = column
        if unknown and not found:
            raise ValueError(f"no column is one of the model's questions: {unknown[0]!r} is not, for one")
        if unknown:
            warnings.warn(f"not questions of this model, so not used: {', '.join(map(repr, unknown))}", stacklevel=3)
        return found

    def save(self, path: str | Path) -> None:
        raise ValueError(f"{type(self).__name__} cannot be saved: only DRAL and CalibratedDRAL can")
