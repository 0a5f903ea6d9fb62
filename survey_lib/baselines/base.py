"""What the baselines share: each fits one predictor for a set of asked questions, whatever the answers to them were."""

from typing import Any, NamedTuple

import numpy as np

from survey_lib.beliefs import Guess, WithTrainingError
from survey_lib.model import SurveyModel
from survey_lib.responses import Responses

MIN_COMPLETE = 10


class Fit(NamedTuple):
    """prediction = intercept + (the asked answers) @ weights, for every question."""

    intercept: np.ndarray  # (d,): the paper's b_j
    weights: np.ndarray  # (asked, d): its w_kj
    training_error: np.ndarray  # (d,): its e_j


class Baseline(SurveyModel):
    """A baseline fills in `solve`. The fits are kept, so all the respondents share the work."""

    needs_complete_rows = False

    def learn(self, responses: Responses) -> None:
        if self.needs_complete_rows:
            n_respondents = len(responses)
            responses = responses.complete()
            if len(responses) < min(MIN_COMPLETE, n_respondents):
                raise ValueError(
                    f"{type(self).__name__} learns from complete rows, and there are {len(responses)}: "
                    "use CompleteCaseBaseline or MissingIndicatorBaseline"
                )
        self.data_ = responses.to_numpy()  # D, as codes
        self.observed_ = responses.levels >= 0
        self.means_ = responses.means()
        self._columns = np.arange(len(self.means_))
        self.lowest_ = self.codes_[:, 0]
        self.highest_ = self.codes_[self._columns, self.n_levels_ - 1]
        self._zero_filled = np.nan_to_num(self.data_)
        self._weights_in_mean = self.observed_ / np.maximum(self.observed_.sum(axis=0), 1)
        self._fits: dict[bytes, Any] = {}

    def solve(self, asked: np.ndarray) -> Any:
        """The `Fit` for these asked questions, the paper's O, which are given as sorted positions."""
        raise NotImplementedError

    def condition(self, levels: np.ndarray) -> WithTrainingError:
        return self.guess(self._checked(levels))

    def guess(self, levels: np.ndarray) -> Guess:
        """Algorithm 2's Predict, for every question at once."""
        asked = self._columns[levels >= 0]
        fit = self._solved(asked)
        answers = self.codes_[asked, levels[asked]]
        return Guess(self._apply(fit, answers), fit.training_error)

    def _solved(self, asked: np.ndarray) -> Any:
        key = asked.tobytes()
        if key not in self._fits:
            if len(self._fits) > 2 * len(self.means_):  # a table of partial rows has a new set in every row
                self._fits.clear()
            self._fits[key] = self.solve(asked)
        return self._fits[key]

    def _apply(self, fit: Any, answers: np.ndarray) -> np.ndarray:
        """b_j + sum_k w_kj x_k, clipped to the scale"""
        linear = fit.intercept + answers @ fit.weights
        return np.minimum(np.maximum(linear, self.lowest_), self.highest_)

    def _training_error(self, predictions: np.ndarray) -> np.ndarray:
        """Each question's mean squared error, over those who answered it."""
        errors = predictions - self._zero_filled
        return np.einsum("ij,ij,ij->j", errors, errors, self._weights_in_mean)
