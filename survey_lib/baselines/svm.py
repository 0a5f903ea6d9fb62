"""The appendix's SVM baseline."""

from typing import NamedTuple

import numpy as np
import sklearn

from survey_lib.baselines.base import Baseline
from survey_lib.checks import require_size
from survey_lib.responses import Responses


class Classifiers(NamedTuple):
    """score[j, r] = intercept[j, r] + weights[j, r] @ answers; the level with the top score is predicted."""

    intercept: np.ndarray
    weights: np.ndarray
    training_error: np.ndarray


class SVMBaseline(Baseline):
    """A `LinearSVC` for each unasked question: squared hinge loss, L2 penalty, one level against the rest."""

    needs_complete_rows = True

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def learn(self, responses: Responses) -> None:
        require_size("C", self.C, zero=False)
        super().learn(responses)

    def solve(self, asked: np.ndarray) -> Classifiers:
        from sklearn.svm import LinearSVC

        levels, answers = (self.data_[:, :, None] == self._codes).argmax(axis=2), self.data_[:, asked]
        intercept, weights = np.full(self._codes.shape, -np.inf), np.zeros((*self._codes.shape, len(asked)))
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            for j in np.setdiff1d(self._rows, asked):
                if not len(asked) or np.ptp(levels[:, j]) == 0:
                    intercept[j, np.bincount(levels[:, j]).argmax()] = 0
                    continue
                svm = LinearSVC(C=self.C, dual=False).fit(answers, levels[:, j])
                intercept[j, svm.classes_[0]] = 0  # two classes come with one score, for the second
                scored = svm.classes_[-len(svm.coef_) :]
                intercept[j, scored], weights[j, scored] = svm.intercept_, svm.coef_
        fit = Classifiers(intercept, weights, np.zeros(0))
        return fit._replace(training_error=self.mean_squared(self.apply(fit, answers)))

    def apply(self, fit: Classifiers, answers: np.ndarray) -> np.ndarray:
        scores = answers @ fit.weights.reshape(fit.intercept.size, -1).T + fit.intercept.ravel()
        return self._codes[self._rows, scores.reshape(*answers.shape[:-1], *fit.intercept.shape).argmax(axis=-1)]
