"""What an interview aims at, and how much of it each question would explain."""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import kernel
from survey_lib._utils.linalg import Covariance


class Objective(NamedTuple):
    """What an interview tries to lower: sum_j weights_j error_j^2 + sum_s (scores_s . errors)^2."""

    weights: np.ndarray
    scores: np.ndarray  # (scores, questions)


@kernel
def explained(cov: Covariance, objective: Objective) -> tuple[np.ndarray, np.ndarray]:
    """Asking j lowers the objective by explained_j / variance_j, where explained_j = C_j^T M C_j and M = W + A^T A."""
    factors, extra = cov
    shared = (factors * factors).sum(axis=0)
    total = (((factors * objective.weights) @ factors.T @ factors) * factors).sum(axis=0)
    total += objective.weights * extra * (2 * shared + extra)
    for s in range(len(objective.scores)):
        total += ((factors @ objective.scores[s]) @ factors + objective.scores[s] * extra) ** 2
    return total, shared + extra + 1e-12
