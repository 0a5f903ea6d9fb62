"""The appendix's PCA baseline."""

import numpy as np

from survey_lib._utils.arguments import require_count
from survey_lib._utils.linalg import principal_axes
from survey_lib.baselines.base import Baseline, Fit
from survey_lib.responses import Responses


class PCABaseline(Baseline):
    """Place the respondent in the space of the top `n_traits` components by least squares, and read off the rest."""

    def __init__(self, n_traits: int = 5) -> None:
        self.n_traits = n_traits

    def learn(self, responses: Responses) -> None:
        require_count("n_traits", self.n_traits, 1)
        super().learn(responses)
        self._centred = impute(np.where(self.observed_, self.data_ - self.means_, 0), self.observed_)
        self._scatter, self.components_ = principal_axes(self._centred.T @ self._centred, self.n_traits)

    def solve(self, asked: np.ndarray) -> Fit:
        # v = argmin sum over asked j of ((W v)_j - x_j)^2, the shortest such v; the prediction is W v.
        return self._fit(asked, (self.components_ @ np.linalg.pinv(self.components_[asked], rcond=1e-8)).T)

    def _fit(self, asked: np.ndarray, weights: np.ndarray) -> Fit:
        error = self.mean_squared(self.means_ + self._centred[:, asked] @ weights)
        return Fit(self.means_ - self.means_[asked] @ weights, weights, error)


class ProbabilisticPCABaseline(PCABaseline):
    """PCA with noise and a prior (Tipping and Bishop, 1999), which removes its overfitting near k = h."""

    def solve(self, asked: np.ndarray) -> Fit:
        # x = W v + N(0, noise I) with v ~ N(0, I), where the noise is the mean variance that the components leave.
        (n, d), h = self._centred.shape, len(self._scatter)
        noise = ((self._centred**2).sum() - self._scatter.sum()) / n / max(d - h, 1) + 1e-9
        w = self.components_ * np.sqrt(np.maximum(self._scatter / n - noise, 0))
        # E[v | x_O] = (W_O^T W_O + noise I)^-1 W_O^T x_O
        return self._fit(asked, (w @ np.linalg.solve(w[asked].T @ w[asked] + noise * np.eye(h), w[asked].T)).T)


def impute(centred: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Fill each gap by ridge regression on the other questions, whose own gaps stand at their means."""
    filled = centred.copy()
    for j in np.flatnonzero(~observed.all(axis=0)):
        others, rows = np.delete(centred, j, axis=1), observed[:, j]
        gram = others[rows].T @ others[rows]
        weights = np.linalg.solve(gram + np.diag(0.1 * gram.diagonal() + 1), others[rows].T @ centred[rows, j])
        filled[~rows, j] = others[~rows] @ weights
    return filled
