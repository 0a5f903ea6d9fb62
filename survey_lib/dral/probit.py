"""The ordinal probit likelihood, answer by answer, for the Gibbs sampler.

`thresholds[j, r]` and `thresholds[j, r + 1]` lie either side of question j's level r. Respondent i multiplies them both
by 1 + style[i].
"""

import math
from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import inline, kernel
from survey_lib._utils.normal import cdf, quantile


class Entries(NamedTuple):
    """The observed entries of D, sorted by respondent."""

    row: np.ndarray
    column: np.ndarray
    level: np.ndarray


@kernel
def ratings(entries: Entries, s: np.ndarray, t: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """s_i . t_j + b_j"""
    row, column, _ = entries
    result = np.empty(len(row))
    for a in range(len(row)):
        total = bias[column[a]]
        for k in range(s.shape[1]):
            total += s[row[a], k] * t[column[a], k]
        result[a] = total
    return result


@kernel
def probabilities(entries: Entries, ratings: np.ndarray, thresholds: np.ndarray, style: np.ndarray) -> np.ndarray:
    """Phi(upper threshold - rating) - Phi(lower threshold - rating)"""
    row, column, level = entries
    p = np.empty(len(ratings))
    for a in range(len(p)):
        j, r, stretch = column[a], level[a], 1 + style[row[a]]
        _, _, p[a] = _interval(ratings[a], thresholds[j, r] * stretch, thresholds[j, r + 1] * stretch)
    return p


@kernel
def noisy_ratings(
    entries: Entries, ratings: np.ndarray, thresholds: np.ndarray, style: np.ndarray, uniform: np.ndarray
) -> np.ndarray:
    """Draw each N(rating, 1), truncated to lie between its thresholds, by inverting its distribution function."""
    row, column, level = entries
    sign = np.empty(len(ratings))
    area = np.empty(len(ratings))
    for a in range(len(ratings)):
        j, r, stretch = column[a], level[a], 1 + style[row[a]]
        sign[a], start, p = _interval(ratings[a], thresholds[j, r] * stretch, thresholds[j, r + 1] * stretch)
        area[a] = min(start + p * uniform[a], 1 - 1e-16)
    noisy = uniform  # which is not needed again
    for a in range(len(ratings)):
        noisy[a] = ratings[a] + sign[a] * quantile(area[a])
    return noisy


@inline
def _interval(rating: float, lower: float, upper: float) -> tuple[float, float, float]:
    """The interval of noise that puts a rating between two thresholds: a sign, Phi at its start, and its probability.

    The sign mirrors the interval into the lower tail, where Phi loses nothing to rounding.
    """
    sign = math.copysign(1.0, 2 * rating - lower - upper)
    ends = sign * (lower - rating), sign * (upper - rating)
    start = cdf(min(ends))
    return sign, start, max(cdf(max(ends)) - start, 1e-50)
