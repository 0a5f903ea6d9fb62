"""The best fixed list of questions, by forward selection."""

import math

import numpy as np

from survey_lib._utils.argmax import best
from survey_lib._utils.compiled import inline, kernel
from survey_lib._utils.linalg import Covariance
from survey_lib.constraints.objective import Objective, explained
from survey_lib.constraints.quota import Quota, within_quota


def fixed_list(
    cov: Covariance, objective: Objective, available: np.ndarray, length: int, first: np.ndarray, quota: Quota
) -> np.ndarray:
    """The questions `first`, and then each time the one that lowers the objective most, given those before it."""
    chosen = np.full(length, -1)
    chosen[: len(first)] = first[:length]
    _select(cov, objective, *explained(cov, objective), available.copy(), quota.members, quota.owed.copy(), chosen)
    return chosen[chosen >= 0]


@kernel
def _select(
    cov: Covariance, objective: Objective, total: np.ndarray, variance: np.ndarray, left: np.ndarray,
    members: np.ndarray, owed: np.ndarray, chosen: np.ndarray,
) -> None:  # fmt: skip
    """Fill in the places of `chosen` that are -1. It keeps `total`, `variance`, `left` and `owed` up to date.

    To know question j turns the covariance C into C - u u^T, with u = C_j / sd_j. This is a step of a Cholesky
    factorisation, and the rows u are kept so that no d x d matrix is needed.
    """
    d = len(left)
    rows = np.zeros((len(chosen), d))
    for k in range(len(chosen)):
        if chosen[k] < 0:
            chosen[k] = best(total / variance, within_quota(left, Quota(members, owed), len(chosen) - k))
        j = chosen[k]
        if j < 0:
            return
        left[j] = False
        for s in range(len(owed)):
            owed[s] -= members[s, j]

        unit = np.zeros(d)
        unit[j] = 1 / math.sqrt(variance[j])
        u = _times(cov.unique, cov.factors, rows[:k], unit)
        Mu = _times(objective.weights, objective.scores, rows[:0], u)
        CMu = _times(cov.unique, cov.factors, rows[:k], Mu)
        uMu = _dot(u, Mu)
        for n in range(d):
            total[n] += u[n] ** 2 * uMu - 2 * u[n] * CMu[n]  # the change in C_n^T M C_n
            variance[n] = max(variance[n] - u[n] ** 2, 1e-12)
            rows[k, n] = u[n]


@kernel
def _times(diagonal: np.ndarray, plus: np.ndarray, minus: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(diag(diagonal) + plus^T plus - minus^T minus) x"""
    result = diagonal * x
    for sign, matrix in ((1.0, plus), (-1.0, minus)):
        for k in range(len(matrix)):
            weight = sign * _dot(matrix[k], x)
            for n in range(len(x)):
                result[n] += weight * matrix[k, n]
    return result


@inline
def _dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for n in range(len(x)):
        total += x[n] * y[n]
    return total
