"""The best fixed list of questions, by forward selection."""

import numpy as np

from survey_lib._utils.argmax import best
from survey_lib._utils.compiled import kernel
from survey_lib._utils.linalg import Covariance
from survey_lib.constraints.objective import Objective, explained
from survey_lib.constraints.quota import Quota, within_quota


@kernel
def fixed_list(
    cov: Covariance, objective: Objective, available: np.ndarray, length: int, first: np.ndarray, quota: Quota
) -> np.ndarray:
    """The questions `first`, and then each time the one that lowers the objective most, given those before it.

    To know question j turns the covariance C into C - u u^T, with u = C_j / sd_j. This is a step of a Cholesky
    factorisation, and the rows u are kept so that no d x d matrix is needed.
    """
    total, variance = explained(cov, objective)
    left = available.copy()
    owed = quota.owed.copy()
    chosen = np.full(length, -1)
    rows = np.zeros((length, len(available)))

    def residual_cov_times(vector: np.ndarray) -> np.ndarray:
        return (cov.factors @ vector) @ cov.factors + cov.unique * vector - (rows @ vector) @ rows

    for k in range(length):
        allowed = within_quota(left, Quota(quota.members, owed), length - k)
        j = first[k] if k < len(first) else best(total / variance, allowed)
        if j < 0:
            return chosen[:k]
        chosen[k] = j
        left[j] = False
        owed -= quota.members[:, j]

        unit = np.zeros(len(available))
        unit[j] = 1 / np.sqrt(variance[j])
        u = residual_cov_times(unit)
        Mu = objective.weights * u
        for s in range(len(objective.scores)):
            Mu += (objective.scores[s] @ u) * objective.scores[s]
        # C_l^T M C_l gains u_l^2 u^T M u - 2 u_l C_l^T M u
        total += u * (u * (u @ Mu) - 2 * residual_cov_times(Mu))
        variance = np.maximum(variance - u * u, 1e-12)
        rows[k] = u
    return chosen
