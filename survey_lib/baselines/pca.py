"""The appendix's PCA baseline."""

import numpy as np

from survey_lib._utils.arguments import require_count
from survey_lib._utils.linalg import principal_axes
from survey_lib.baselines.base import Baseline, Fit
from survey_lib.responses import Responses


class PCABaseline(Baseline):
    """Place the respondent among the top principal components by least squares, and read off the other answers.

    Gaps in the training answers are first filled in by regression.

    Parameters
    ----------
    n_traits : int, default 5
        The number of principal components, h.

    Attributes
    ----------
    components_ : ndarray of shape (d, h)
        The paper's W.

    Examples
    --------
    >>> from survey_lib import PCABaseline, simulate
    >>> PCABaseline(n_traits=2).fit(simulate(300, 8).responses).components_.shape
    (8, 2)
    """

    def __init__(self, n_traits: int = 5) -> None:
        self.n_traits = n_traits

    def learn(self, responses: Responses) -> None:
        require_count("n_traits", self.n_traits, 1)
        super().learn(responses)
        centred = np.where(self.observed_, self.data_ - self.means_, 0)
        self._centred = impute(centred, self.observed_)
        self._eigenvalues, self.components_ = principal_axes(self._centred.T @ self._centred, self.n_traits)

    def solve(self, asked: np.ndarray) -> Fit:
        # v = argmin sum over asked j of ((W v)_j - x_j)^2, the shortest such v. The prediction is W v.
        W = self.components_
        to_traits = np.linalg.pinv(W[asked], rcond=1e-8)
        return self._fit(asked, (W @ to_traits).T)

    def _fit(self, asked: np.ndarray, weights: np.ndarray) -> Fit:
        intercept = self.means_ - self.means_[asked] @ weights
        return Fit(intercept, weights, self._training_error(self.means_ + self._centred[:, asked] @ weights))


class ProbabilisticPCABaseline(PCABaseline):
    """PCA with noise and a prior (Tipping and Bishop 1999). Unlike plain PCA, it does not overfit near h answers.

    Parameters
    ----------
    n_traits : int, default 5
        The number of principal components, h.

    Examples
    --------
    After h answers, plain PCA fits them exactly, noise and all. The prior keeps the predictions nearer to the average.

    >>> from survey_lib import PCABaseline, ProbabilisticPCABaseline, simulate
    >>> past, answers = simulate(300, 8).responses, {"sim1": 1, "sim2": 0}
    >>> plain = PCABaseline(2).fit(past).interview(answers=answers).predict()
    >>> probabilistic = ProbabilisticPCABaseline(2).fit(past).interview(answers=answers).predict()
    >>> bool((probabilistic - past.means()).abs().sum() < (plain - past.means()).abs().sum())
    True
    """

    def solve(self, asked: np.ndarray) -> Fit:
        # x = W v + N(0, noise I) with v ~ N(0, I), where the noise is the mean variance that the components leave.
        n, d = self._centred.shape
        h = len(self._eigenvalues)
        noise = ((self._centred**2).sum() - self._eigenvalues.sum()) / n / max(d - h, 1) + 1e-9
        W = self.components_ * np.sqrt(np.maximum(self._eigenvalues / n - noise, 0))
        # E[v | x_O] = (W_O^T W_O + noise I)^-1 W_O^T x_O
        to_traits = np.linalg.solve(W[asked].T @ W[asked] + noise * np.eye(h), W[asked].T)
        return self._fit(asked, (W @ to_traits).T)


def impute(centred: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Fill each gap by ridge regression on the other questions, whose own gaps stand at their means."""
    filled = centred.copy()
    for j in np.flatnonzero(~observed.all(axis=0)):
        others = np.delete(centred, j, axis=1)
        rows = observed[:, j]
        gram = others[rows].T @ others[rows]
        ridge = np.diag(0.1 * gram.diagonal() + 1)
        weights = np.linalg.solve(gram + ridge, others[rows].T @ centred[rows, j])
        filled[~rows, j] = others[~rows] @ weights
    return filled
