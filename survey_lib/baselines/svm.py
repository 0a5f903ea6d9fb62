"""The appendix's SVM baseline."""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.arguments import require_size
from survey_lib._utils.compiled import kernel
from survey_lib.baselines.base import Baseline
from survey_lib.responses import Responses


class Classifiers(NamedTuple):
    """score[j, r] = intercept[j, r] + weights[j, r] @ answers; the level with the top score is predicted."""

    intercept: np.ndarray
    weights: np.ndarray
    training_error: np.ndarray


@kernel
def linear_svm(x: np.ndarray, gram: np.ndarray, y: np.ndarray, c: float) -> np.ndarray:
    """argmin_w |w|^2 / 2 + c sum_i max(0, 1 - y_i x_i . w)^2, where gram = x^T x.

    This is scikit-learn's `LinearSVC`, without the set-up that would be most of the cost of our many small fits.
    """
    w, slack = np.zeros(x.shape[1]), np.ones(len(y))
    for _ in range(100):
        # Newton's step: ridge regression on the rows inside the margin. It is the answer if they stay the same.
        inside = slack > 0
        outside = x[~inside]
        step = np.linalg.solve(gram - outside.T @ outside + np.eye(len(w)) / (2 * c), (y * inside) @ x) - w
        loss, change = w @ w / 2 + c * (slack * inside) @ slack, y * (x @ step)
        if ((slack - change > 0) == inside).all():
            return w + step
        while (w + step) @ (w + step) / 2 + c * (np.maximum(slack - change, 0) ** 2).sum() > loss + 1e-9:
            step, change = step / 2, change / 2
        w, slack = w + step, slack - change
    return w


class SVMBaseline(Baseline):
    """A linear SVM for each unasked question: squared hinge loss, L2 penalty, one level against the rest."""

    needs_complete_rows = True

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def learn(self, responses: Responses) -> None:
        require_size("C", self.C, zero=False)
        super().learn(responses)
        self._levels = (self.data_[:, :, None] == self._codes).argmax(axis=2)

    def solve(self, asked: np.ndarray) -> Classifiers:
        levels, answers = self._levels, self.data_[:, asked]
        design = np.ascontiguousarray(np.column_stack([np.ones(len(answers)), answers]))
        intercept, weights = np.full(self._codes.shape, -np.inf), np.zeros((*self._codes.shape, len(asked)))
        gram = design.T @ design
        for j in np.setdiff1d(self._rows, asked):
            counts = np.bincount(levels[:, j])
            chosen = np.flatnonzero(counts)
            if not len(asked) or len(chosen) == 1:
                intercept[j, counts.argmax()] = 0
                continue
            if len(chosen) == 2:  # two levels need one score, for the second
                intercept[j, chosen[0]], chosen = 0, chosen[1:]
            for level in chosen:
                w = linear_svm(design, gram, np.where(levels[:, j] == level, 1.0, -1.0), float(self.C))
                intercept[j, level], weights[j, level] = w[0], w[1:]
        fit = Classifiers(intercept, weights, np.zeros(0))
        return fit._replace(training_error=self.mean_squared(self.apply(fit, answers)))

    def apply(self, fit: Classifiers, answers: np.ndarray) -> np.ndarray:
        scores = answers @ fit.weights.reshape(fit.intercept.size, -1).T + fit.intercept.ravel()
        return self._codes[self._rows, scores.reshape(*answers.shape[:-1], *fit.intercept.shape).argmax(axis=-1)]
