"""The interface behind every method. As in Algorithm 1, a method is a way to Predict and a way to Acquire."""

import copy
import warnings
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from survey_lib.beliefs import Belief, WithProbabilities, require_member
from survey_lib.constraints import Constraints
from survey_lib.interview import Interview, Rule
from survey_lib.responses import Question, Responses, as_responses, levels_for
from survey_lib.responses.frames import as_frame
from survey_lib.responses.question import checked_levels
from survey_lib.rules import RULES
from survey_lib.scores import Keys

Table: TypeAlias = Responses | pd.DataFrame | np.ndarray


class SurveyModel(BaseEstimator):
    """The base of every model. A new method fills in `learn` and `condition`, and may name its `default_rule`.

    Attributes
    ----------
    default_rule : str
        The name of the rule in `survey_lib.rules` by which it chooses questions.
    questions_ : tuple of Question
        The d questions, after `fit`.
    names_ : Index
        Their names.
    codes_ : ndarray of shape (d, L)
        Each question's codes, padded with zeros to the length of the longest scale.
    importance_ : ndarray of shape (d,)
        What each question's squared error is multiplied by, so that every scale counts alike.
    n_answers_ : ndarray of shape (d,)
        How many training answers each question had.

    Examples
    --------
    A whole method: predict the average, and ask first what varies most.

    >>> from survey_lib import Guess, SurveyModel
    >>> class Average(SurveyModel):
    ...     def learn(self, responses):
    ...         self.guess_ = Guess(responses.means(), responses.covariance().diagonal())
    ...     def condition(self, levels):
    ...         return self.guess_
    >>> import pandas as pd
    >>> past = pd.DataFrame({"tea": [1, 1, 1, 0], "coffee": [1, 0, 1, 0]})
    >>> interview = Average().fit(past).interview()
    >>> interview.next_question()
    'coffee'
    >>> interview.predict().round(2).to_dict()
    {'tea': 0.75, 'coffee': 0.5}
    """

    default_rule = "training_error"

    def learn(self, responses: Responses) -> None:
        """Learn from the training answers. Users call `fit`, which calls this.

        Parameters
        ----------
        responses : Responses
            The paper's D.
        """
        raise NotImplementedError

    def condition(self, levels: np.ndarray) -> Belief:
        """Work out what to believe about one respondent.

        Parameters
        ----------
        levels : ndarray of shape (d,)
            The paper's x: the level given to each question, counting from 0, or -1 for no answer.

        Returns
        -------
        Belief
            A `Guess`, or anything else with an `expected` answer for each question.
        """
        raise NotImplementedError

    def fit(self, responses: Table, y: Any = None) -> Self:
        """Fit the model to past answers. A fit that fails leaves the model as it was.

        Parameters
        ----------
        responses : Responses, DataFrame or 2-D array
            A row for each respondent and a column for each question, with NaN for no answer.
        y : None
            Ignored. It is here because scikit-learn passes one.

        Returns
        -------
        self
            The fitted model.
        """
        responses = as_responses(responses)
        n_answers = (responses.levels >= 0).sum(axis=0)
        if not n_answers.any():
            raise ValueError("there are no answers to learn from")
        fitted = copy.copy(self)  # so that a fit that fails changes nothing
        fitted._set_questions(responses.questions, responses.importance(), n_answers)
        fitted.learn(responses)
        self.__dict__.update(fitted.__dict__)
        if few := responses.seldom_answered():
            warnings.warn(few, stacklevel=2)
        return self

    def interview(self, rule: str | Rule | None = None, **options: Any) -> Interview:
        """Start or resume one respondent's interview.

        Parameters
        ----------
        rule : str or callable, optional
            How to choose each question.
        **options
            The other parameters of `Interview`, such as `max_questions` and `answers`.

        Returns
        -------
        Interview
            Ready for `next_question`.
        """
        self._require_fitted()
        return Interview(self, rule, **options)

    def find_rule(self, rule: str | Rule | None, has_scores: bool) -> Rule:
        """Decide how an interview will Acquire.

        Parameters
        ----------
        rule : str, callable or None
            What the user asked for.
        has_scores : bool
            Whether the interview aims at scores, which changes the default.

        Returns
        -------
        callable
            The rule.
        """
        if rule is None:
            rule = "score_error" if has_scores else self.default_rule
        if callable(rule):
            return rule
        if rule not in RULES:
            raise ValueError(f"unknown rule {rule!r}: choose from {', '.join(RULES)}, or pass a function")
        return RULES[rule]

    def predict(self, partial: Table) -> pd.DataFrame:
        """Complete a table of answers.

        Parameters
        ----------
        partial : Responses, DataFrame or 2-D array
            Any of the questions, as codes or labels, with NaN for no answer. An array needs all the columns.

        Returns
        -------
        DataFrame
            The same rows, with the expected code for every question. Given answers stay as given.

        Examples
        --------
        >>> from survey_lib import DRAL, simulate
        >>> past = simulate(300, 8).responses.to_frame()
        >>> DRAL().fit(past).predict(past.loc[:4, ["sim1", "sim2"]]).shape
        (5, 8)
        """
        index, rows = self._rows_of(partial)
        codes = self.constraints_.completed(rows, self.expected(rows))
        return pd.DataFrame(codes, index, self.names_)

    def expected(self, rows: np.ndarray) -> np.ndarray:
        """Find the expected answers of many respondents. A model may do this faster than one row at a time.

        Parameters
        ----------
        rows : ndarray of shape (n, d)
            Each respondent's levels, as for `condition`.

        Returns
        -------
        ndarray of shape (n, d)
            Each belief's `expected`.
        """
        return np.reshape([self.condition(levels).expected for levels in rows], np.shape(rows))

    def predict_proba(self, partial: Table) -> pd.DataFrame:
        """Complete a table with the probability of each level. Only a Bayesian model can.

        Parameters
        ----------
        partial : Responses, DataFrame or 2-D array
            As for `predict`.

        Returns
        -------
        DataFrame
            The same rows, with a column for each (question, code).

        Examples
        --------
        >>> from survey_lib import DRAL, simulate
        >>> past = simulate(300, 8).responses.to_frame()
        >>> probabilities = DRAL().fit(past).predict_proba(past.loc[:1, ["sim1"]])
        >>> probabilities["sim2"].sum(axis=1).round(6).tolist()
        [1.0, 1.0]
        """
        index, rows = self._rows_of(partial)
        pairs = [(question.name, code) for question in self.questions_ for code in question.codes]
        columns = pd.MultiIndex.from_tuples(pairs, names=["question", "code"])
        on_scale = np.arange(self.codes_.shape[1]) < self.n_levels_[:, None]
        table = np.empty((len(rows), len(columns)))
        for i, levels in enumerate(rows):
            table[i] = self.constraints_.completed_probabilities(levels, self._posterior(levels))[on_scale]
        return pd.DataFrame(table, index, columns)

    def predict_scores(self, partial: Table, scores: Keys) -> pd.DataFrame:
        """Predict the scale scores that the full questionnaire would give. Only a Bayesian model can.

        Parameters
        ----------
        partial : Responses, DataFrame or 2-D array
            As for `predict`.
        scores : dict
            For each score's name, its questions, each with 1, or -1 to reverse it. A score is their mean.

        Returns
        -------
        DataFrame
            The same rows, with the columns (score, "estimate") and (score, "standard_error").

        Examples
        --------
        >>> from survey_lib import DRAL, simulate
        >>> past = simulate(300, 8).responses.to_frame()
        >>> found = DRAL().fit(past).predict_scores(past.loc[:1, ["sim1"]], {"Calm": {"sim1": 1, "sim2": -1}})
        >>> found.columns.tolist()
        [('Calm', 'estimate'), ('Calm', 'standard_error')]
        """
        index, rows = self._rows_of(partial)
        constraints = self.constraints_.narrowed(scores=scores)
        columns = pd.MultiIndex.from_product([list(scores), ["estimate", "standard_error"]])
        table = constraints.estimate_scores(rows, map(self._posterior, rows)) if scores else np.empty(0)
        return pd.DataFrame(table.reshape(len(rows), len(columns)), index, columns)

    def save(self, path: str | Path) -> None:
        """Write the model as JSON, for `load_model`. Only `DRAL` and `CalibratedDRAL` can be saved.

        The file describes the questions and the population, and says nothing about any one respondent.

        Parameters
        ----------
        path : str or Path
            Where to write. An earlier model is replaced, but no other file is.
        """
        raise ValueError(f"{type(self).__name__} cannot be saved: only DRAL and CalibratedDRAL can")

    def _set_questions(self, questions: tuple[Question, ...], importance: np.ndarray, n_answers: np.ndarray) -> None:
        self.questions_ = questions
        self.names_ = pd.Index([question.name for question in questions], tupleize_cols=False)
        self.positions_: dict[Hashable, int] = {question.name: j for j, question in enumerate(questions)}
        self.n_levels_ = np.array([len(question.codes) for question in questions])
        self.importance_ = importance
        self.n_answers_ = n_answers
        # The model knows nothing of a question that nobody has answered, so it does not ask it.
        self.constraints_ = Constraints(questions, importance, askable=n_answers > 0)
        self.codes_ = self.constraints_.codes

    def _require_fitted(self) -> None:
        if not hasattr(self, "questions_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted: call fit(responses) first")

    def _checked(self, levels: np.ndarray, ndim: int = 1) -> np.ndarray:
        """Compiled code checks no bounds, so all levels pass through here first."""
        self._require_fitted()
        return checked_levels(levels, self.questions_, self.n_levels_, ndim)

    def _rows_of(self, partial: Table) -> tuple[pd.Index, np.ndarray]:
        self._require_fitted()
        frame = partial.to_frame(labels=True) if isinstance(partial, Responses) else as_frame(partial, self.names_)
        return frame.index, levels_for(frame, self.questions_)

    def _posterior(self, levels: np.ndarray) -> WithProbabilities:
        return require_member(self.condition(levels), "probabilities", self)
