"""Principal axes whose signs agree between fits and between machines."""

import hashlib
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np


def principal_axes(cov: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues and their eigenvectors, with signs that do not depend on LAPACK."""
    values, vectors = np.linalg.eigh(cov)
    values, vectors = np.maximum(values[::-1][:count], 0), vectors[:, ::-1][:, :count]
    return values, vectors * np.where(vectors.sum(axis=0) < 0, -1.0, 1.0)


def orientation(traits: np.ndarray, names: Iterable[Hashable]) -> np.ndarray:
    """Signs that make each trait's (column's) weighted sum of loadings positive, so that fits agree.

    Equal weights would cancel on a scale with as many reversed questions as plain ones. Weights drawn from the
    questions' names do not, and they ignore the order of the columns.
    """
    weights = np.array([hashlib.sha256(str(name).encode()).digest()[0] for name in names], dtype=float) ** 2
    return np.where(weights @ traits < 0, -1.0, 1.0)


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
