"""A *belief* is what a model makes of one respondent, given their answers so far.

Every belief predicts. Each acquisition rule needs something more, and the protocols here list what. A belief need
not inherit from them: it is enough to have their members. Throughout, d is the number of questions, L the number of
levels on the longest scale, and h the number of traits.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from survey_lib._utils.linalg import Covariance

ENTROPY, SQUARED_ERROR, TRAIT_VARIANCE = range(3)  # the losses that a Bayesian belief can look ahead on


class Belief(Protocol):
    """What every model gives."""

    @property
    def expected(self) -> np.ndarray:
        """(d,): each question's expected answer. This is Algorithm 1's Predict."""


class WithTrainingError(Belief, Protocol):
    """The belief of the paper's baselines."""

    @property
    def training_error(self) -> np.ndarray:
        """(d,): how badly the questions asked so far predict each question in the training sample."""


class WithCovariance(Belief, Protocol):
    """A belief that knows how the answers vary together."""

    def answer_covariance(self) -> np.ndarray:
        """(d, d): the covariance of the unasked answers, and zero where a question is answered."""


class WithProbabilities(WithCovariance, Protocol):
    """The belief of a Bayesian model. `dral.bayesian.Posterior` is the library's."""

    @property
    def probabilities(self) -> np.ndarray:
        """(d, L): p_j(r), the probability of level r of question j."""

    @property
    def entropy(self) -> np.ndarray:
        """(d,): each answer's entropy."""

    @property
    def variance(self) -> np.ndarray:
        """(d,): each answer's variance, which is its prediction's expected squared error."""

    @property
    def traits(self) -> tuple[np.ndarray, np.ndarray]:
        """(h,) and (h, h): the posterior mean and covariance of the respondent's traits."""

    def covariance(self) -> Covariance:
        """`answer_covariance` in factors, which is cheaper."""

    def loss_after(self, candidates: np.ndarray, loss: int, weights: np.ndarray | None = None) -> np.ndarray:
        """(d,): the loss expected to remain after asking each candidate, with these weights on the questions."""


def require_member(belief: Belief, member: str, model: object) -> Any:
    """The belief, or a clear error if this model's beliefs lack what the caller needs."""
    if not hasattr(belief, member):
        raise ValueError(f"this needs the {member.replace('_', ' ')}, which {type(model).__name__} lacks")
    return belief


class Guess(NamedTuple):
    """The simplest belief: all that a method without probabilities has to give.

    Parameters
    ----------
    expected : ndarray of shape (d,)
        The predicted code for each question.
    training_error : ndarray of shape (d,)
        How badly each question is predicted in the training sample. The default rule asks the worst.

    Examples
    --------
    >>> import numpy as np
    >>> from survey_lib import Guess
    >>> Guess(expected=np.array([0.9, 0.5]), training_error=np.array([0.09, 0.25])).expected
    array([0.9, 0.5])
    """

    expected: np.ndarray
    training_error: np.ndarray
