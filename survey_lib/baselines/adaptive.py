"""Rivals that adapt to the respondent, as DRAL does, without being Bayesian."""

import warnings

import numpy as np

from survey_lib.baselines.fixed_form import FixedFormBaseline, FixedGuess
from survey_lib.responses import Responses


class AdaptiveRegressionBaseline(FixedFormBaseline):
    """The fixed form's ridge regression, asking what explains the most of *this* respondent's remaining variance.

    A yes/no answer predicted at p has variance p (1 - p), so a question that is all but settled has little left to
    explain. On a longer scale, the variance is taken to be in proportion to (p - lowest) (highest - p).

    Parameters
    ----------
    ridge : float, default 0.1
        The regression's penalty, as a share of each question's variance. On a yes/no question, 0.1 is about 0.02.

    Examples
    --------
    Unlike a fixed form, it can ask two people different questions.

    >>> from survey_lib import AdaptiveRegressionBaseline, simulate
    >>> model = AdaptiveRegressionBaseline().fit(simulate(300, 20).responses)
    >>> first = model.names_[:4]
    >>> len({model.interview(answers=dict.fromkeys(first, code)).next_question() for code in (0, 1)})
    2
    """

    def condition(self, levels: np.ndarray) -> FixedGuess:
        levels = self._checked(levels)
        by_regression, training_error, cov = self._regress(levels)
        expected = self._expected(levels, by_regression)
        return FixedGuess(expected, training_error, self._rescaled(cov, expected))

    def _expected(self, levels: np.ndarray, by_regression: np.ndarray) -> np.ndarray:
        return by_regression

    def _rescaled(self, cov: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """The residual covariance, with each variance scaled by how near this respondent is to an end of the scale."""
        # The most variance that a mean allows is (mean - lowest) (highest - mean): the Bhatia-Davis bound.
        bound = (expected - self.lowest_) * (self.highest_ - expected)
        explained = self.covariance_.diagonal() - cov.diagonal()
        average_bound = (self.means_ - self.lowest_) * (self.highest_ - self.means_) - explained
        sd_ratio = np.sqrt((bound + 1e-9) / np.maximum(average_bound, cov.diagonal() + 1e-9))
        return cov * sd_ratio * sd_ratio[:, None]


class NeuralNetworkBaseline(AdaptiveRegressionBaseline):
    """scikit-learn's `MLPRegressor`, trained on masked answers. It chooses questions as adaptive regression does.

    Parameters
    ----------
    ridge : float, default 0.1
        The regression's penalty, as a share of each question's variance. On a yes/no question, 0.1 is about 0.02.
    random_state : int or None, default 0
        The seed of the masks, and of the network.

    Attributes
    ----------
    network_ : MLPRegressor
        From the standardised answers, and a mask of which are given, to all the answers.

    Examples
    --------
    >>> from survey_lib import NeuralNetworkBaseline, simulate
    >>> network = NeuralNetworkBaseline().fit(simulate(100, 8).responses).network_
    >>> network.n_features_in_, network.n_outputs_
    (16, 8)
    """

    def __init__(self, ridge: float = 0.1, *, random_state: int | None = 0) -> None:
        self.ridge = ridge
        self.random_state = random_state

    def learn(self, responses: Responses) -> None:
        from sklearn.neural_network import MLPRegressor

        super().learn(responses)
        self._sd = np.sqrt(self.covariance_.diagonal() + 1e-9)
        # Where an answer is missing, the network is taught regression's guess at it.
        guesses = [self.guess(levels).expected for levels in responses.levels]
        filled = np.where(self.observed_, self.data_, guesses)
        # Each training example is a respondent, with up to half of their answers shown.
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

    def _expected(self, levels: np.ndarray, by_regression: np.ndarray) -> np.ndarray:
        shown = levels >= 0
        standard = (self.codes_[self._columns, levels] - self.means_) / self._sd
        inputs = np.concatenate([standard * shown, shown])
        # This is the network's `predict`, whose checks would take ten times as long as its two layers.
        weights, biases = self.network_.coefs_, self.network_.intercepts_
        hidden = np.maximum(inputs @ weights[0] + biases[0], 0)
        outputs = hidden @ weights[1] + biases[1]
        return (self.means_ + self._sd * outputs).clip(self.lowest_, self.highest_)
