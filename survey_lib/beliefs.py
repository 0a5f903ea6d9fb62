"""What a model can say about one respondent, given their answers so far. Arrays have a row for every question.

Every belief predicts. Each acquisition rule needs something more, and a belief offers it by having these members.
"""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from survey_lib._utils.linalg import Covariance

ENTROPY, SQUARED_ERROR, TRAIT_VARIANCE = range(3)  # the losses that a Bayesian belief can look ahead on


class Belief(Protocol):
    @property
    def expected(self) -> np.ndarray:
        """Predict: each question's expected answer."""


@runtime_checkable
class WithTrainingError(Belief, Protocol):
    """The belief of the paper's baselines."""

    @property
    def training_error(self) -> np.ndarray:
        """How badly the questions asked so far predict each question in the training sample."""


@runtime_checkable
class WithCovariance(Belief, Protocol):
    """A belief that knows how the answers vary together."""

    def answer_covariance(self) -> np.ndarray:
        """The covariance of the unasked answers; zero where a question is answered."""


@runtime_checkable
class WithProbabilities(WithCovariance, Protocol):
    """The belief of a Bayesian model."""

    @property
    def probabilities(self) -> np.ndarray:
        """p_j(r), as questions x levels."""

    @property
    def entropy(self) -> np.ndarray:
        """Each answer's entropy."""

    @property
    def variance(self) -> np.ndarray:
        """Each prediction's expected squared error."""

    @property
    def traits(self) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean and covariance of the respondent's traits."""

    def covariance(self) -> Covariance:
        """`answer_covariance` in factors, which is cheaper."""

    def loss_after(self, candidates: np.ndarray, loss: int, weights: np.ndarray | None = None) -> np.ndarray:
        """The loss expected to remain after asking each candidate, with these weights on the questions."""


class Guess(NamedTuple):
    """The simplest belief: all that a method without probabilities has to give."""

    expected: np.ndarray
    training_error: np.ndarray
