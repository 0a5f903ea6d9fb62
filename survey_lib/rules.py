"""Acquisition rules. A rule scores every question, and the available one with the highest score is asked."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from survey_lib.beliefs import ENTROPY, SQUARED_ERROR, TRAIT_VARIANCE, WithCovariance, WithTrainingError
from survey_lib.constraints.objective import explained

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
    """Leave the least expected squared error in the other unasked answers, with every scale counting alike."""
    belief, candidates, objective = interview.bayesian_belief, interview.choices, interview.objective(at_scores=False)
    if candidates.sum() > WIDE:
        rough = np.where(candidates, np.divide(*explained(belief.covariance(), objective)), -np.inf)
        candidates = rough >= np.sort(rough)[-SHORTLIST]
    return -belief.loss_after(candidates, SQUARED_ERROR, objective.weights)


def score_error(interview: "Interview") -> np.ndarray:
    """Ask what explains the most of the scores' variance: sum_s Cov(score s, x_j)^2 / Var(x_j)."""
    if interview.aimed is None:
        raise ValueError("the rule score_error needs scores: pass scores= to interview()")
    cov = interview.belief_with(WithCovariance, "a covariance").answer_covariance()
    return ((interview.objective().scores @ cov) ** 2).sum(axis=0) / (cov.diagonal() + 1e-12)


def random(interview: "Interview") -> np.ndarray:
    """The control: a shuffled order."""
    return np.random.default_rng(interview.random_state).random(len(interview.levels))


def training_error(interview: "Interview") -> np.ndarray:
    """Algorithm 2: ask what the questions so far predict worst in the training sample."""
    return interview.belief_with(WithTrainingError, "a training error").training_error * interview.model.importance_


def total_variance(interview: "Interview") -> np.ndarray:
    """Ask what explains the most variance over the whole questionnaire, by linear regression."""
    cov = interview.belief_with(WithCovariance, "a covariance").answer_covariance()
    return variance_explained(cov, interview.objective(at_scores=False).weights)


RULES: dict[str, Rule] = {
    rule.__name__: rule
    for rule in (
        information_gain,
        greedy,
        min_variance,
        expected_error,
        score_error,
        random,
        training_error,
        total_variance,
    )
}


def variance_explained(cov: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """sum_l weight_l cov(j, l)^2 / var(j), for each question j."""
    return cov**2 @ (np.ones(len(cov)) if weights is None else weights) / (cov.diagonal() + 1e-12)
