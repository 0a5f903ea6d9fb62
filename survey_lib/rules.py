"""Acquisition rules. A rule scores every question, and the available one with the highest score is asked."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from survey_lib.beliefs import ENTROPY, SQUARED_ERROR, TRAIT_VARIANCE, WithCovariance, WithTrainingError
from survey_lib.compiled import kernel

if TYPE_CHECKING:
    from survey_lib.interview import Interview

Rule = Callable[["Interview"], Any]
WIDE, SHORTLIST = 100, 20  # with more than 100 questions left, expected_error looks ahead on 20 of them


def information_gain(interview: "Interview") -> np.ndarray:
    """argmin_j sum_r p_j(r) h(x | x_j = r): leave the least entropy in the other unasked answers."""
    return -interview.bayesian_belief.loss_after(interview.available, ENTROPY)


def greedy(interview: "Interview") -> np.ndarray:
    """argmax_j h(p_j): ask what the model is least sure of."""
    return interview.bayesian_belief.entropy


def min_variance(interview: "Interview") -> np.ndarray:
    """Leave the least total variance in the respondent's traits."""
    return -interview.bayesian_belief.loss_after(interview.available, TRAIT_VARIANCE)


def expected_error(interview: "Interview") -> np.ndarray:
    """Leave the least expected squared error in the other unasked answers."""
    belief, candidates = interview.bayesian_belief, interview.available
    if candidates.sum() > WIDE:
        rough = np.where(candidates, variance_explained(belief.answer_covariance()), -np.inf)
        candidates = rough >= np.sort(rough)[-SHORTLIST]
    return -belief.loss_after(candidates, SQUARED_ERROR)


def random(interview: "Interview") -> np.ndarray:
    """The control: a shuffled order."""
    return np.random.default_rng(interview.random_state).random(len(interview.levels))


def training_error(interview: "Interview") -> np.ndarray:
    """Algorithm 2: ask what the questions so far predict worst in the training sample."""
    return interview.belief_with(WithTrainingError, "a training error").training_error


def total_variance(interview: "Interview") -> np.ndarray:
    """Ask what explains the most variance over the whole questionnaire, by linear regression."""
    return variance_explained(interview.belief_with(WithCovariance, "a covariance").answer_covariance())


RULES: dict[str, Rule] = {
    rule.__name__: rule
    for rule in (information_gain, greedy, min_variance, expected_error, random, training_error, total_variance)
}


def variance_explained(cov: np.ndarray) -> np.ndarray:
    """sum_l cov(j, l)^2 / var(j), for each question j."""
    return np.einsum("jl,jl->j", cov, cov) / (cov.diagonal() + 1e-12)


@kernel
def best(scores: np.ndarray, available: np.ndarray) -> int:
    """The first available question that ties for the top score, so that rounding never picks a question."""
    top = -np.inf
    for j in range(len(scores)):
        if available[j] and np.isnan(scores[j]):
            raise ValueError("the rule scored an available question as NaN")
        if available[j]:
            top = max(top, scores[j])
    for j in range(len(scores)):
        if available[j] and (scores[j] == top or scores[j] >= top - 1e-9 * (1 + abs(top))):
            return j
    return -1
