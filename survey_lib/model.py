"""The paper's Algorithm 1: the one interface behind every method."""

import copy
import warnings
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, Self, TypeAlias, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from survey_lib.beliefs import Belief, WithProbabilities
from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.interview import Interview
from survey_lib.responses import Responses, as_responses, code_table, levels_for
from survey_lib.responses.frames import as_frame
from survey_lib.scores import Keys, Scores

Table: TypeAlias = Responses | pd.DataFrame | np.ndarray


class SurveyModel(BaseEstimator):
    """A new method fills in `learn` and `condition` (Predict), and names its `default_rule` (Acquire)."""

    default_rule = "training_error"

    def learn(self, responses: Responses) -> None:
        """Learn from the training answers."""
        raise NotImplementedError

    def condition(self, levels: np.ndarray) -> Belief:
        """Given one respondent's levels (-1 = unasked), return a `Guess`, or another `Belief`."""
        raise NotImplementedError

    def fit(self, responses: Table, y: Any = None) -> Self:
        """Fit to respondents x questions, with NaN for no answer. `y` is ignored: scikit-learn passes one."""
        responses = as_responses(responses)
        if not (responses.levels >= 0).any():
            raise ValueError("there are no answers to learn from")
        fitted = copy.copy(self)  # so that a fit that fails changes nothing
        fitted.set_questions(responses.questions)
        fitted.importance_, fitted.n_answers_ = responses.importance(), (responses.levels >= 0).sum(axis=0)
        fitted.learn(responses)
        self.__dict__ = fitted.__dict__
        if few := responses.seldom_answered():
            warnings.warn(few, stacklevel=2)
        return self

    def set_questions(self, questions: tuple) -> None:
        self.questions_, self.codes_, self.skips_ = questions, code_table(questions), SkipLogic(questions)
        self.names_ = pd.Index([question.name for question in questions], tupleize_cols=False)
        self.positions_: dict[Hashable, int] = {question.name: j for j, question in enumerate(questions)}

    def require_fitted(self) -> None:
        if not hasattr(self, "questions_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted: call fit(responses) first")

    def interview(self, rule: Any = None, **options: Any) -> Interview:
        """Start or resume one respondent's interview. See `Interview` for the options."""
        self.require_fitted()
        return Interview(self, rule, **options)

    def predict(self, partial: Table) -> pd.DataFrame:
        """Complete a table of answers: the same rows, a column for every question, given answers kept as codes."""
        index, rows = self._rows_of(partial)
        return pd.DataFrame(self.completed(rows, self.expected(rows)), index, self.names_)

    def expected(self, rows: np.ndarray) -> np.ndarray:
        """Each row's expected answers."""
        return np.reshape([self.condition(levels).expected for levels in rows], rows.shape)

    def predict_proba(self, partial: Table) -> pd.DataFrame:
        """The same rows, with the probability of each level. The columns are (question, code)."""
        index, rows = self._rows_of(partial)
        real = np.arange(self.codes_.shape[1]) < np.array([[len(question.codes)] for question in self.questions_])
        columns = pd.MultiIndex.from_tuples([(q.name, code) for q in self.questions_ for code in q.codes])
        table = [self.chances(levels, belief)[real] for levels, belief in self._bayesian(rows)]
        return pd.DataFrame(
            np.reshape(table, (len(rows), len(columns))), index, columns.set_names(["question", "code"])
        )

    def predict_scores(self, partial: Table, scores: Keys) -> pd.DataFrame:
        """The same rows, with the columns (score, "estimate") and (score, "standard_error")."""
        (index, rows), aimed = self._rows_of(partial), Scores(scores, self.questions_)
        columns = pd.MultiIndex.from_product([aimed.names, ["estimate", "standard_error"]])
        table = [self.scored(levels, belief, aimed) for levels, belief in self._bayesian(rows)]
        return pd.DataFrame(np.reshape(table, (len(rows), len(columns))), index, columns)

    def _rows_of(self, partial: Table) -> tuple[pd.Index, np.ndarray]:
        self.require_fitted()
        frame = partial.to_frame(labels=True) if isinstance(partial, Responses) else as_frame(partial, self.names_)
        return frame.index, levels_for(frame, self.questions_)

    def _bayesian(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, WithProbabilities]]:
        _ = self.interview().bayesian_belief  # refuses a model that has no probabilities
        return ((levels, cast(WithProbabilities, self.condition(levels))) for levels in rows)

    def completed(self, levels: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Codes, for one respondent or many: as given, or as expected, or NaN where a question is unlikely to apply."""
        codes = np.where(levels >= 0, self.codes_[np.arange(len(self.codes_)), levels], expected)
        likely = levels.copy()
        for j in self.skips_.filters:  # an unanswered filter stands at the level nearest to its prediction
            likely[..., j] = np.abs(np.array(self.questions_[j].codes) - codes[..., j, None]).argmin(axis=-1)
        for j in self.skips_.filtered:
            shut = (levels[..., j] < 0) & ~self.skips_.is_open(j, likely)
            codes[..., j], likely[..., j] = np.where(shut, np.nan, codes[..., j]), np.where(shut, -1, likely[..., j])
        return codes

    def chances(self, levels: np.ndarray, belief: WithProbabilities) -> np.ndarray:
        """`completed`, as the probability of each level."""
        table = np.where(levels[:, None] >= 0, levels[:, None] == np.arange(self.codes_.shape[1]), belief.probabilities)
        return np.where(np.isnan(self.completed(levels, belief.expected))[:, None], np.nan, table)

    def scored(self, levels: np.ndarray, belief: WithProbabilities, scores: Scores) -> np.ndarray:
        """One respondent's scores, as rows of (estimate, standard error)."""
        estimates = scores.of(self.completed(levels, belief.expected))
        errors = np.sqrt(belief.covariance().variance_of(scores.matrix))
        return np.column_stack([estimates, np.where(np.isnan(estimates), np.nan, errors)])

    def save(self, path: str | Path) -> None:
        raise ValueError(f"{type(self).__name__} cannot be saved: only DRAL and CalibratedDRAL can")
