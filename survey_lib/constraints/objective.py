"""What an interview aims at, and how much of it each question would explain by linear regression."""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.linalg import Covariance


class Objective(NamedTuple):
    """The loss e^T M e of the prediction errors e, where M = diag(weights) + scores^T scores."""

    weights: np.ndarray  # (d,)
    scores: np.ndarray  # (scores, d)


def explained(cov: Covariance, objective: Objective) -> tuple[np.ndarray, np.ndarray]:
    """Asking j lowers the objective by C_j^T M C_j / C_jj, where C_j is a column of the answers' covariance.

    Returns the numerators and the denominators. Here C = F^T F + diag(unique).
    """
    factors, unique = cov
    weights, scores = objective
    common = (factors * factors).sum(axis=0)
    # sum_l weight_l C_lj^2: first for F^T F alone, and then with what the unique variance adds at l = j
    total = (np.linalg.multi_dot([factors * weights, factors.T, factors]) * factors).sum(axis=0)
    total += weights * unique * (2 * common + unique)
    covariance_with_scores = scores @ factors.T @ factors + scores * unique
    total += (covariance_with_scores**2).sum(axis=0)
    return total, common + unique + 1e-12
