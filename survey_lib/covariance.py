"""Choosing questions by linear regression: what an answer explains, given how the answers vary together."""

from typing import NamedTuple

import numpy as np

from survey_lib.compiled import kernel


class Covariance(NamedTuple):
    """C = factors^T factors + diag(extra). With few factors, nothing here grows as the square of the questions."""

    factors: np.ndarray  # (factors, questions)
    extra: np.ndarray

    @classmethod
    def of(cls, cov: np.ndarray) -> "Covariance":
        values, vectors = np.linalg.eigh(cov)
        return cls(np.ascontiguousarray((vectors * np.sqrt(values.clip(0))).T), np.zeros(len(cov)))

    def dense(self) -> np.ndarray:
        return self.factors.T @ self.factors + np.diag(self.extra)

    def variance_of(self, sums: np.ndarray) -> np.ndarray:
        """The variance of each weighted sum of the answers: the diagonal of A C A^T."""
        return ((sums @ self.factors.T) ** 2).sum(axis=1) + sums**2 @ self.extra


class Aim(NamedTuple):
    """What an interview tries to lower: sum_j weights_j error_j^2 + sum_s (scores_s . errors)^2."""

    weights: np.ndarray
    scores: np.ndarray  # (scores, questions)


class Quota(NamedTuple):
    """A minimum number of questions for each score."""

    members: np.ndarray  # (scores, questions), 1 where a question belongs to a score
    owed: np.ndarray  # how many more each score needs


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


@kernel
def within_quota(available: np.ndarray, quota: Quota, turns: int) -> np.ndarray:
    """Once the turns left are all owed to scores, only those scores' questions may be asked."""
    wanted, owed = np.zeros(len(available), dtype=np.bool_), 0
    for s in range(len(quota.owed)):
        if quota.owed[s] > 0:
            owed += quota.owed[s]
            wanted |= available & (quota.members[s] > 0)
    return wanted if owed >= turns and wanted.any() else available


@kernel
def explained(cov: Covariance, aim: Aim) -> tuple[np.ndarray, np.ndarray]:
    """Asking j lowers the aim by explained_j / variance_j, where explained_j = C_j^T M C_j and M = W + A^T A."""
    factors, extra = cov
    shared = (factors * factors).sum(axis=0)
    total = (((factors * aim.weights) @ factors.T @ factors) * factors).sum(axis=0)
    total += aim.weights * extra * (2 * shared + extra)
    for s in range(len(aim.scores)):
        total += ((factors @ aim.scores[s]) @ factors + aim.scores[s] * extra) ** 2
    return total, shared + extra + 1e-12


@kernel
def fixed_list(
    cov: Covariance, aim: Aim, available: np.ndarray, length: int, first: np.ndarray, quota: Quota
) -> np.ndarray:
    """The questions `first`, and then each time the one that lowers the aim most, given those before it."""
    total, variance = explained(cov, aim)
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
        weighted = aim.weights * u
        for s in range(len(aim.scores)):
            weighted += (aim.scores[s] @ u) * aim.scores[s]
        total += u * (u * (u @ weighted) - 2 * times(weighted))
        variance = np.maximum(variance - u * u, 1e-12)
        removed[k] = u
    return chosen
