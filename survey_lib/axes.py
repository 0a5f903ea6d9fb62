"""Principal axes whose signs agree between fits and between machines."""

import hashlib
from collections.abc import Hashable, Iterable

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
