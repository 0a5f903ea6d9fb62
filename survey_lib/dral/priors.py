"""DRAL's priors: N(0, 1) for every trait and bias, and evenly spaced thresholds."""

from typing import NamedTuple

import numpy as np

from survey_lib.dral.ep import PRECISION, State

RESPONDENT_VARIANCE = 1.0  # the paper's sigma_s^2: the prior variance of s and b_s
QUESTION_VARIANCE = 1.0  # its sigma_t^2, of t and b_t
FIXED = 1e12  # the precision of a threshold that does not move


class ThresholdPriors(NamedTuple):
    """A respondent has one set of thresholds for each length of scale in the survey. The sets lie end to end."""

    first: np.ndarray  # (d,): where each question's set begins
    mean: np.ndarray  # (thresholds,)
    is_free: np.ndarray  # (thresholds,)


def threshold_priors(n_levels: np.ndarray) -> ThresholdPriors:
    """On a scale of L levels, theta_r ~ N(r - L / 2, 1) for r = 1 to L - 1.

    One is fixed, because moving them all is the same as moving the respondent's bias. It is the middle one, at 0, or if
    L is odd the upper of the middle two, at 0.5. So a yes/no question has nothing to learn.

    >>> threshold_priors(np.array([5, 2, 5]))  # doctest: +NORMALIZE_WHITESPACE
    ThresholdPriors(first=array([1, 0, 1]),
                    mean=array([ 0. , -1.5, -0.5,  0.5,  1.5]),
                    is_free=array([False,  True,  True, False,  True]))
    """
    lengths, which = np.unique(n_levels, return_inverse=True)
    r = np.concatenate([np.arange(1, length) for length in lengths])
    L = np.repeat(lengths, lengths - 1)
    return ThresholdPriors(first=np.flatnonzero(r == 1)[which], mean=r - L / 2, is_free=r != (L + 1) // 2)


def prior_state(n: int, d: int, h: int, n_answers: int, thresholds: ThresholdPriors) -> State:
    """Every variable at its prior, and every site flat."""

    def zero_mean(count: int, variance: float) -> np.ndarray:
        natural = np.zeros((2, h + 1, count))
        natural[PRECISION] = 1 / variance
        return natural

    precision = np.where(thresholds.is_free, 1.0, FIXED)
    one_respondent = np.stack([precision, precision * thresholds.mean])
    return State(
        respondents=zero_mean(n, RESPONDENT_VARIANCE),
        questions=zero_mean(d, QUESTION_VARIANCE),
        thresholds=np.repeat(one_respondent[:, :, None], n, axis=2),
        respondent_sites=np.zeros((2, h + 1, n_answers)),
        question_sites=np.zeros((2, h + 1, n_answers)),
        threshold_sites=np.zeros((2, 2, n_answers)),
        margin_sites=np.zeros((2, n_answers)),
        ratings=np.zeros(n_answers),
    )
