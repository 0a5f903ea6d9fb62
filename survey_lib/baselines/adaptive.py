"""Rivals that adapt to the respondent, as DRAL does, without being Bayesian."""

import warnings

import numpy as np

from survey_lib.baselines.fixed_form import FixedFormBaseline, FixedGuess
from survey_lib.responses import Responses


class AdaptiveRegressionBaseline(FixedFormBaseline):
    """The fixed form's ridge regression, asking what explains the most of *this* respondent's remaining variance.

    A yes/no answer predicted at p has variance p (1 - p), so a question that is all but settled has little left to
    explain. On a longer scale, the variance is taken to be in proportion to (p - lowest) (highest - p).
    """

    def condition(self, levels: np.ndarray) -> FixedGuess:
        expected, training_error, cov = super().condition(levels)
        return FixedGuess(expected, training_error, self.rescaled(cov, expected))

    def rescaled(self, cov: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Everybody's residual covariance, with each variance times this respondent's room / the average room."""
        room = (expected - self.lowest_) * (self.highest_ - expected)
        explained = self.covariance_.diagonal() - cov.diagonal()
        average_room = (self.means_ - self.lowest_) * (self.highest_ - self.means_) - explained
        ratio = np.sqrt((room + 1e-9) / np.maximum(average_room, cov.diagonal() + 1e-9))
        return cov * np.outer(ratio, ratio)


class NeuralNetworkBaseline(AdaptiveRegressionBaseline):
    """scikit-learn's `MLPRegressor`, trained on masked answers. It chooses questions as adaptive regression does."""

    def __init__(self, ridge: float = 0.1, *, random_state: int | None = 0) -> None:
        self.ridge = ridge
        self.random_state = random_state

    def learn(self, responses: Responses) -> None:
        from sklearn.neural_network import MLPRegressor

        super().learn(responses)
        self._sd = np.sqrt(self.covariance_.diagonal() + 1e-9)
        # Where an answer is missing, the network is taught regression's guess at it.
        filled = np.where(self.observed_, self.data_, [self.guess(levels).expected for levels in responses.levels])
        rng = np.random.default_rng(self.random_state)
        rows = rng.integers(len(filled), size=min(40 * len(filled), 20_000))
        shown = self.observed_[rows] & (rng.random(filled[rows].shape) < rng.uniform(0, 0.5, (len(rows), 1)))
        # Keep float64. In float32, training magnifies rounding until the predictions depend on the processor.
        standard = (filled[rows] - self.means_) / self._sd
        self.network_ = MLPRegressor(
            hidden_layer_sizes=(256,), alpha=3, learning_rate_init=0.002, max_iter=8, random_state=self.random_state
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*Maximum iterations")  # longer training predicts no better
            self.network_.fit(np.hstack([standard * shown, shown]), standard)

    def condition(self, levels: np.ndarray) -> FixedGuess:
        _, training_error, cov = FixedFormBaseline.condition(self, levels)
        standard, shown = (self._codes[self._rows, levels] - self.means_) / self._sd, levels >= 0
        expected = self.means_ + self._sd * self.network_.predict(np.hstack([standard * shown, shown])[None])[0]
        expected = expected.clip(self.lowest_, self.highest_)
        return FixedGuess(expected, training_error, self.rescaled(cov, expected))
