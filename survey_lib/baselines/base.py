"""What the baselines share: each is a linear map from the answers so far, and none adapts its order to them."""

from typing import Any, NamedTuple

import numpy as np

from survey_lib.beliefs import Guess, WithTrainingError
from survey_lib.model import SurveyModel
from survey_lib.responses import Responses

MIN_COMPLETE = 10


class Fit(NamedTuple):
    """prediction = intercept + (the asked answers) @ weights, for every question."""

    intercept: np.ndarray
    weights: np.ndarray  # (asked, questions)
    training_error: np.ndarray


class Baseline(SurveyModel):
    """Fits once for each set of asked questions, so all respondents share the work."""

    needs_complete_rows = False

    def learn(self, responses: Responses) -> None:
        if self.needs_complete_rows:
            everyone, responses = responses, responses.complete()
            if len(responses) < min(MIN_COMPLETE, len(everyone)):
                raise ValueError(
                    f"{type(self).__name__} learns from complete rows, and there are {len(responses)}: "
                    "use CompleteCaseBaseline or MissingIndicatorBaseline"
                )
        self.data_, self.means_ = responses.to_numpy(), responses.means()
        self.observed_ = responses.levels >= 0
        self._filled = np.nan_to_num(self.data_)
        self._shares = self.observed_ / np.maximum(self.observed_.sum(axis=0), 1)  # each answer's weight in a mean
        self.lowest_, self.highest_ = np.array([(q.codes[0], q.codes[-1]) for q in responses.questions], dtype=float).T
        self._rows = np.arange(len(self.means_))
        self._codes = np.array([np.resize(q.codes, responses.n_levels.max()) for q in responses.questions], dtype=float)
        self._fits: dict[bytes, Any] = {}

    def solve(self, asked: np.ndarray) -> Any:
        """The `Fit` for these asked questions (sorted column numbers)."""
        raise NotImplementedError

    def apply(self, fit: Any, answers: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(fit.intercept + answers @ fit.weights, self.lowest_), self.highest_)

    def solved(self, asked: np.ndarray) -> Any:
        key = asked.tobytes()
        if key not in self._fits:
            if len(self._fits) > 2 * len(self.means_):  # a table of partial rows has a new set in every row
                self._fits.clear()
            self._fits[key] = self.solve(asked)
        return self._fits[key]

    def condition(self, levels: np.ndarray) -> WithTrainingError:
        return self.guess(levels)

    def guess(self, levels: np.ndarray) -> Guess:
        asked = self._rows[levels >= 0]
        fit = self.solved(asked)
        return Guess(self.apply(fit, self._codes[asked, levels[asked]]), fit.training_error)

    def mean_squared(self, predictions: np.ndarray) -> np.ndarray:
        """Each question's training error, over those who answered it."""
        errors = predictions - self._filled
        return np.einsum("ij,ij,ij->j", errors, errors, self._shares)
