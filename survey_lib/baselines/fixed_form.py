"""The best fixed short form: the strongest simple rival to an adaptive interview."""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.arguments import require_size
from survey_lib.baselines.base import Baseline, Fit
from survey_lib.responses import Responses


class FixedGuess(NamedTuple):
    expected: np.ndarray
    training_error: np.ndarray
    cov: np.ndarray

    def answer_covariance(self) -> np.ndarray:
        return self.cov


class FixedFormBaseline(Baseline):
    """Ridge regression, asking everyone the question that explains the most total variance next.

    `ridge` is a share of each question's variance: 0.1 is about 0.02 on a yes/no question.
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
        among = cov[np.ix_(asked, asked)] + np.diag(self.ridge * cov.diagonal()[asked] + 1e-9)
        weights = np.linalg.solve(among, cov[asked])
        return Fit(
            self.means_ - self.means_[asked] @ weights, weights, cov.diagonal() - (weights * cov[asked]).sum(axis=0)
        )

    def condition(self, levels: np.ndarray) -> FixedGuess:
        asked, unasked = self._rows[levels >= 0], levels < 0
        left = self.covariance_ - self.covariance_[:, asked] @ self.solved(asked).weights
        return FixedGuess(*self.guess(levels), left * np.outer(unasked, unasked))
