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

    def loss(w: np.ndarray, slack: np.ndarray) -> float:
        return w @ w / 2 + c * (np.maximum(slack, 0) ** 2).sum()

    w = np.zeros(x.shape[1])
    slack = np.ones(len(y))  # 1 - y_i x_i . w
    for _ in range(100):
        # Newton's step is a ridge regression on the rows inside the margin. If those stay the same, it is the solution.
        inside = slack > 0
        outside = x[~inside]
        hessian = gram - outside.T @ outside + np.eye(len(w)) / (2 * c)
        step = np.linalg.solve(hessian, (y * inside) @ x) - w
        change = y * (x @ step)
        if ((slack - change > 0) == inside).all():
            return w + step
        before = loss(w, slack)
        while loss(w + step, slack - change) > before + 1e-9:  # backtrack
            step = step / 2
            change = change / 2
        w = w + step
        slack = slack - change
    return w


class SVMBaseline(Baseline):
    """A linear support vector machine for each unasked question, which predicts a level.

    It has a squared hinge loss and an L2 penalty, and sets each level against the rest. It learns from complete rows.

    Parameters
    ----------
    C : float, default 1.0
        The weight of the loss against the penalty, as in scikit-learn's `LinearSVC`.

    Examples
    --------
    >>> from survey_lib import SVMBaseline, simulate
    >>> interview = SVMBaseline().fit(simulate(300, 8).responses).interview(answers={"sim1": 1})
    >>> sorted(set(interview.predict()))
    [0.0, 1.0]
    """

    needs_complete_rows = True

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def learn(self, responses: Responses) -> None:
        require_size("C", self.C, zero=False)
        super().learn(responses)
        self._levels = responses.complete().levels

    def solve(self, asked: np.ndarray) -> Classifiers:
        answers = self.data_[:, asked]
        design = np.ascontiguousarray(np.column_stack([np.ones(len(answers)), answers]))
        gram = design.T @ design
        intercept = np.full(self.codes_.shape, -np.inf)  # so a level that nobody chose is never predicted
        weights = np.zeros((*self.codes_.shape, len(asked)))
        for j in np.setdiff1d(self._columns, asked):
            counts = np.bincount(self._levels[:, j])
            chosen = np.flatnonzero(counts)
            if not len(asked) or len(chosen) == 1:
                intercept[j, counts.argmax()] = 0
                continue
            if len(chosen) == 2:  # two levels need only one classifier, for the second
                intercept[j, chosen[0]] = 0
                chosen = chosen[1:]
            for level in chosen:
                y = np.where(self._levels[:, j] == level, 1.0, -1.0)
                w = linear_svm(design, gram, y, float(self.C))
                intercept[j, level] = w[0]
                weights[j, level] = w[1:]
        fit = Classifiers(intercept, weights, np.zeros(0))
        return fit._replace(training_error=self._training_error(self._apply(fit, answers)))

    def _apply(self, fit: Classifiers, answers: np.ndarray) -> np.ndarray:
        scores = answers @ fit.weights.reshape(fit.intercept.size, -1).T + fit.intercept.ravel()
        levels = scores.reshape(*answers.shape[:-1], *fit.intercept.shape).argmax(axis=-1)
        return self.codes_[self._columns, levels]
