"""The appendix's PCA baseline."""

import numpy as np

from survey_lib.axes import principal_axes
from survey_lib.baselines.base import Baseline, Fit
from survey_lib.checks import require_count
from survey_lib.responses import Responses


class PCABaseline(Baseline):
    """Place the respondent in the space of the top `n_traits` components by least squares, and read off the rest."""

    def __init__(self, n_traits: int = 5) -> None:
        self.n_traits = n_traits

    def learn(self, responses: Responses) -> None:
        require_count("n_traits", self.n_traits, 1)
        super().learn(responses)
        self._centred = impute(np.where(self.observed_, self.data_ - self.means_, 0), self.observed_)
        _, self.components_ = principal_axes(self._centred.T @ self._centred, self.n_traits)

    def solve(self, asked: np.ndarray) -> Fit:
        # v = argmin sum over asked j of ((W v)_j - x_j)^2, the shortest such v; the prediction is W v.
        weights = (self.components_ @ np.linalg.pinv(self.components_[asked], rcond=1e-8)).T
        error = self.mean_squared(self.means_ + self._centred[:, asked] @ weights)
        return Fit(self.means_ - self.means_[asked] @ weights, weights, error)


def impute(centred: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Fill each gap by ridge regression on the other questions, whose own gaps stand at their means."""
    filled = centred.copy()
    for j in np.flatnonzero(~observed.all(axis=0)):
        others, rows = np.delete(centred, j, axis=1), observed[:, j]
        gram = others[rows].T @ others[rows]
        weights = np.linalg.solve(gram + np.diag(0.1 * gram.diagonal() + 1), others[rows].T @ centred[rows, j])
        filled[~rows, j] = others[~rows] @ weights
    return filled
