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

    def solve(self, asked: np.ndarray) -> Fit:
        cov = self.covariance_
        # w = (C_OO + ridge)^-1 C_Oj
        penalty = np.diag(self.ridge * cov.diagonal()[asked] + 1e-9)
        weights = np.linalg.solve(cov[np.ix_(asked, asked)] + penalty, cov[asked])
        intercept = self.means_ - self.means_[asked] @ weights
        residual_variance = cov.diagonal() - (weights * cov[asked]).sum(axis=0)
        return Fit(intercept, weights, residual_variance)

    def condition(self, levels: np.ndarray) -> FixedGuess:
        levels = self._checked(levels)
        asked = self._columns[levels >= 0]
        residual_cov = self.covariance_ - self.covariance_[:, asked] @ self._solved(asked).weights
        unasked = levels < 0
        return FixedGuess(*self.guess(levels), residual_cov * np.outer(unasked, unasked))
