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
    """The questions `first`, and then each time the one that lowers the objective most, given those before it."""
    total, variance = explained(cov, objective)
    left, owed = available.copy(), quota.owed.copy()
    chosen, removed = np.full(length, -1), np.zeros((length, len(available)))  # C, less removed^T removed, is left

    def times(vector: np.ndarray) -> np.ndarray:
        return (cov.factors @ vector) @ cov.factors + cov.extra * vector - (removed @ vector) @ removed

    for k in range(length):
        allowed = within_quota(left, Quota(quota.members, owed), length - k)
        j = first[k] if k < len(first) else best(total / variance, allowed)
        if j < 0:
            return chosen[:k]
        chosen[k], left[j] = j, False
        owed -= quota.members[:, j]
        # Knowing j turns C into C - u u^T, with u = C_j / sd_j. Then `total` follows without a d x d matrix.
        unit = np.zeros(len(available))
        unit[j] = 1 / np.sqrt(variance[j])
        u = times(unit)
        weighted = objective.weights * u
        for s in range(len(objective.scores)):
            weighted += (objective.scores[s] @ u) * objective.scores[s]
        total += u * (u * (u @ weighted) - 2 * times(weighted))
        variance = np.maximum(variance - u * u, 1e-12)
        removed[k] = u
    return chosen
