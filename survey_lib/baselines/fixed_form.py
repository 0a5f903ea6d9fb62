"""The best fixed short form: the strongest simple rival to an adaptive interview."""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.arguments import require_size
from survey_lib.baselines.base import Baseline, Fit
from survey_lib.responses import Responses


class FixedGuess(NamedTuple):
    """A `Guess`, with the covariance of the residuals."""

    expected: np.ndarray
    training_error: np.ndarray
    cov: np.ndarray

    def answer_covariance(self) -> np.ndarray:
        return self.cov


class FixedFormBaseline(Baseline):
    """The best fixed short form: ridge regression, asking everyone what explains the most total variance next.

    Parameters
    ----------
    ridge : float, default 0.1
        The regression's penalty, as a share of each question's variance. On a yes/no question, 0.1 is about 0.02.

    Attributes
    ----------
    covariance_ : ndarray of shape (d, d)
        The covariance of the training answers.

    Examples
    --------
    Whatever the first answer is, the second question is the same.

    >>> from survey_lib import FixedFormBaseline, simulate
    >>> model = FixedFormBaseline().fit(simulate(300, 8).responses)
    >>> model.interview(answers={"sim1": 0}).next_question() == model.interview(answers={"sim1": 1}).next_question()
    True
    """

    default_rule = "total_variance"

    def __init__(self, ridge: float = 0.1) -> None:
        self.ridge = ridge

    def learn(self, responses: Responses) -> None:
        require_size("ridge", self.ridge)
        super().learn(responses)
        values, vectors = np.linalg.eigh(responses.covariance())  # pairwise estimates can have negative eigenvalues
        self.covariance_ = vectors * np.maximum(values, 0) @ vectors.T
        self._penalised = self.covariance_ + np.diag(self.ridge * self.covariance_.diagonal() + 1e-9)

    def solve(self, asked: np.ndarray) -> Fit:
        # w = (C_OO + ridge)^-1 C_Oj
        with_asked = self.covariance_[asked]
        weights = np.linalg.inv(self._penalised[asked][:, asked]) @ with_asked
        intercept = self.means_ - self.means_[asked] @ weights
        residual_variance = self.covariance_.diagonal() - (weights * with_asked).sum(axis=0)
        return Fit(intercept, weights, residual_variance)

    def condition(self, levels: np.ndarray) -> FixedGuess:
        return self._regress(self._checked(levels))

    def _regress(self, levels: np.ndarray) -> FixedGuess:
        asked = self._columns[levels >= 0]
        residual_cov = self.covariance_ - self.covariance_[asked].T @ self._solved(asked).weights
        residual_cov[asked] = residual_cov[:, asked] = 0
        return FixedGuess(*self.guess(levels), residual_cov)
