"""DRAL's priors: N(0, 1) for every trait and bias, and evenly spaced thresholds."""

from typing import NamedTuple

import numpy as np

from survey_lib.dral.ep import PRECISION, State

FIXED = 1e12  # the precision of a threshold that does not move


class ThresholdPriors(NamedTuple):
    """A respondent has one set of thresholds for each length of scale in the survey. The sets lie end to end."""

    first: np.ndarray  # (d,): where each question's set begins
    mean: np.ndarray  # (thresholds,)
    is_free: np.ndarray  # (thresholds,)


def threshold_priors(n_levels: np.ndarray) -> ThresholdPriors:
    """On a scale of L levels, theta_r ~ N(r - L / 2, 1) for r = 1 to L - 1.

    The middle one is fixed, because moving them all is the same as moving the respondent's bias. So a yes/no question
    has a single threshold, at 0.
    """
    lengths, which = np.unique(n_levels, return_inverse=True)
    r = np.concatenate([np.arange(1, length) for length in lengths])
    L = np.repeat(lengths, lengths - 1)
    return ThresholdPriors(first=np.flatnonzero(r == 1)[which], mean=r - L / 2, is_free=r != (L + 1) // 2)


def prior_state(n: int, d: int, h: int, n_answers: int, thresholds: ThresholdPriors) -> State:
    """Every variable at its prior, and every site flat."""

    def standard_gaussians(count: int) -> np.ndarray:
        natural = np.zeros((2, h + 1, count))
        natural[PRECISION] = 1.0
        return natural

    precision = np.where(thresholds.is_free, 1.0, FIXED)
    one_respondent = np.stack([precision, precision * thresholds.mean])
    return State(
        respondents=standard_gaussians(n),
        questions=standard_gaussians(d),
        thresholds=np.repeat(one_respondent[:, :, None], n, axis=2),
        respondent_sites=np.zeros((2, h + 1, n_answers)),
        question_sites=np.zeros((2, h + 1, n_answers)),
        threshold_sites=np.zeros((2, 2, n_answers)),
        margin_sites=np.zeros((2, n_answers)),
        ratings=np.zeros(n_answers),
    )
