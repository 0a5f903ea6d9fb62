"""Draws from many Bayesian linear regressions at once, which is most of the Gibbs sampler's work."""

import math

import numpy as np

from survey_lib._utils.compiled import inline, kernel


@kernel
def draw_rows(
    start: np.ndarray,
    partner: np.ndarray,
    target: np.ndarray,
    features: np.ndarray,
    precision: np.ndarray,
    which: np.ndarray,
    shift: np.ndarray,
    normal: np.ndarray,
) -> np.ndarray:
    """Draw each row's weights w, given target ~ N(X w, 1) with X = features[partner].

    Row i has the answers start[i]:start[i + 1], and the prior (precision[which[i]], shift[i]). With the Cholesky
    factorisation R R^T = precision + X^T X, its draw is

        w = R^-T (R^-1 (shift + X^T target) + normal[i])
    """
    size = features.shape[1]
    draws = shift.copy()
    full_gram = features.T @ features
    scratch = np.empty((len(features), size))
    own_factor = np.empty((size, size))
    shared_factors = np.empty(precision.shape)  # complete rows with one prior have one factor
    is_ready = np.zeros(len(precision), dtype=np.bool_)
    for i in range(len(draws)):
        w, prior = draws[i], which[i]
        for a in range(start[i], start[i + 1]):
            row, y = partner[a], target[a]
            for k in range(size):
                w[k] += y * features[row, k]

        is_complete = start[i + 1] - start[i] == len(features)
        is_shared = is_complete and len(precision) < len(draws)  # not if every row has a prior of its own
        factor = shared_factors[prior] if is_shared else own_factor
        if not (is_shared and is_ready[prior]):
            gram = _gram(features, partner[start[i] : start[i + 1]], full_gram, scratch)
            _cholesky(precision[prior], gram, factor)
            is_ready[prior] |= is_shared

        _forward_substitute(factor, w)
        for k in range(size):
            w[k] += normal[i, k]
        _back_substitute(factor, w)
    return draws


@inline
def _gram(features: np.ndarray, rows: np.ndarray, full_gram: np.ndarray, scratch: np.ndarray) -> np.ndarray:
    """X^T X over these rows. If they are most of the rows, it is quicker to subtract the others from the whole."""
    subtract = 2 * len(rows) > len(features)
    if subtract:
        is_other = np.ones(len(features), dtype=np.bool_)
        is_other[rows] = False
        rows = np.flatnonzero(is_other).astype(rows.dtype)
    for a in range(len(rows)):
        for k in range(features.shape[1]):
            scratch[a, k] = features[rows[a], k]
    gram = scratch[: len(rows)].T @ scratch[: len(rows)]
    return full_gram - gram if subtract else gram


@inline
def _cholesky(prior: np.ndarray, gram: np.ndarray, factor: np.ndarray) -> None:
    """Fill in R, with R R^T = prior + gram. Its diagonal is stored inverted. LAPACK's overhead is too large here."""
    size = np.uint64(len(factor))  # unsigned indices need no test for counting from the end
    for n in range(size):  # a column at a time, since its entries do not wait for one another
        for k in range(n, size):
            value = prior[k, n] + gram[k, n]
            for m in range(n):
                value -= factor[k, m] * factor[n, m]
            factor[k, n] = value * factor[n, n] if n < k else 1 / math.sqrt(value)


@inline
def _forward_substitute(factor: np.ndarray, w: np.ndarray) -> None:
    """w = R^-1 w"""
    for k in range(len(w)):
        for n in range(k):
            w[k] -= factor[k, n] * w[n]
        w[k] *= factor[k, k]


@inline
def _back_substitute(factor: np.ndarray, w: np.ndarray) -> None:
    """w = R^-T w"""
    for k in range(len(w) - 1, -1, -1):
        w[k] *= factor[k, k]
        for n in range(k):
            w[n] -= factor[k, n] * w[k]
