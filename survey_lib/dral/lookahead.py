"""What each possible next answer would teach, without a refit. Notebook 05 repeats it in NumPy.

A what-if answer is one EP update, so it moves every other margin along its covariance with the margin asked:
mean += cov * gradient, variance -= cov^2 * curvature. A step costs O(d^2 L^2) where the paper fits d * L models.
"""

import math
from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import inline, kernel
from survey_lib.beliefs import ENTROPY, SQUARED_ERROR
from survey_lib.dral.gaussian import Margins, cdf, truncate, yes_no_entropy
from survey_lib.dral.respondent import (
    ItemParameters,
    Mixture,
    PredictiveMoments,
    answer_probability,
    margins,
    rearrange,
    thresholds_around,
)


class Targets(NamedTuple):
    """The Gaussian quantities that a loss depends on, under each group: the margins, or the traits."""

    mean: np.ndarray  # (groups, targets)
    variance: np.ndarray


@inline
def _covariance_with_margins(items: ItemParameters, now: PredictiveMoments, j: int, cov: np.ndarray) -> None:
    """cov[g, threshold, c] = slope of question j's threshold . Cov(x, margin c), in group g"""
    groups, size, count = now.cross.shape
    cov[:] = 0.0
    for g in range(groups):
        for threshold in range(items.first[j + 1] - items.first[j]):
            for k in range(size):
                slope = items.slope[k, items.first[j] + threshold]
                for c in range(count):
                    cov[g, threshold, c] += slope * now.cross[g, k, c]


@inline
def _covariance_with_traits(items: ItemParameters, now: PredictiveMoments, j: int, cov: np.ndarray) -> None:
    """cov[g, threshold, k] = Cov(trait k, the margin of question j's threshold), in group g"""
    for g in range(len(cov)):
        for threshold in range(items.first[j + 1] - items.first[j]):
            for k in range(cov.shape[2]):
                cov[g, threshold, k] = now.cross[g, k, items.first[j] + threshold]


@inline
def _what_if(
    items: ItemParameters, posterior: Mixture, now: PredictiveMoments, j: int, level: int, cov: np.ndarray, before: Targets, after: Targets,
    weights: np.ndarray,
) -> float:  # fmt: skip
    """Imagine this answer to question j. Fills in the targets `after` it and the groups' `weights`; returns p_j(r)."""
    lo, hi, has_below, has_above = thresholds_around(items.first, j, level)
    below, above, total = lo - items.first[j], hi - items.first[j], 0.0
    for g in range(len(weights)):
        shared = items.noise[j]
        if has_below and has_above:
            for k in range(len(items.slope)):
                shared += items.slope[k, lo] * now.cross[g, k, hi]
        asked = Margins((now.mean[g, lo], now.mean[g, hi]), (now.variance[g, lo], shared, shared, now.variance[g, hi]))
        gradient, curvature = truncate(asked, has_below, has_above)
        # mean += cov . gradient,  variance -= cov . curvature cov
        for target in range(cov.shape[2]):
            u, w = cov[g, below, target], cov[g, above, target]
            after.mean[g, target] = before.mean[g, target] + u * gradient[0] + w * gradient[1]
            narrowing = u * u * curvature[0] + 2 * u * w * curvature[1] + w * w * curvature[3]
            after.variance[g, target] = before.variance[g, target] - narrowing
        # P(group | answer) is proportional to P(group) P(answer | group)
        weights[g] = posterior.weights[g] * answer_probability(asked, has_below, has_above)
        total += weights[g]
    for g in range(len(weights)):
        weights[g] /= total
    return total


@inline
def _beyond(weights: np.ndarray, after: Targets, z: np.ndarray, beyond: np.ndarray) -> None:
    """beyond[c] = P(margin c > 0) = sum over groups of weight * Phi(mean / sd)"""
    beyond[:] = 0.0
    for g in range(len(weights)):
        _z_scores(after, g, z)
        for c in range(len(z)):
            beyond[c] += weights[g] * cdf(z[c])


@inline
def _z_scores(after: Targets, g: int, z: np.ndarray) -> None:
    """A loop of its own, so that the square roots are vectorised."""
    for c in range(len(z)):
        z[c] = after.mean[g, c] / math.sqrt(after.variance[g, c])


@inline
def _entropy(first: np.ndarray, counts: np.ndarray, beyond: np.ndarray) -> float:
    """sum_j h(p_j), with h(p) = -sum_r p(r) log p(r): the paper's Equation 2."""
    total = 0.0
    for j in range(len(counts)):
        if counts[j]:
            rearrange(beyond, first[j], first[j + 1])
            at_least = 1.0
            for c in range(first[j], first[j + 1] + 1):
                more = beyond[c] if c < first[j + 1] else 0.0
                if at_least > more:
                    total -= counts[j] * (at_least - more) * math.log(at_least - more)
                at_least = more
    return total


@inline
def _yes_no_entropy(counts: np.ndarray, z: np.ndarray) -> float:
    """The same for yes/no questions and one group, from a table: the paper's own case needs no logarithms."""
    total = 0.0
    for j in range(len(counts)):
        if counts[j]:
            total += counts[j] * yes_no_entropy(z[j])
    return total


@inline
def _squared_error(first: np.ndarray, codes: np.ndarray, counts: np.ndarray, beyond: np.ndarray) -> float:
    """sum_j Var(x_j), with Var(x) = E[x^2] - E[x]^2."""
    total = 0.0
    for j in range(len(counts)):
        if counts[j]:
            rearrange(beyond, first[j], first[j + 1])
            mean, square = codes[j, 0], codes[j, 0] ** 2
            for r in range(first[j + 1] - first[j]):  # passing threshold r raises the code from r's to the next
                mean += beyond[first[j] + r] * (codes[j, r + 1] - codes[j, r])
                square += beyond[first[j] + r] * (codes[j, r + 1] ** 2 - codes[j, r] ** 2)
            total += counts[j] * (square - mean**2)
    return total


@inline
def _trait_variance(weights: np.ndarray, after: Targets) -> float:
    """sum_k Var(s_k): within the groups, plus between them."""
    total = 0.0
    for k in range(after.mean.shape[1]):
        mean = square = 0.0
        for g in range(len(weights)):
            mean += weights[g] * after.mean[g, k]
            square += weights[g] * (after.variance[g, k] + after.mean[g, k] ** 2)
        total += square - mean**2
    return total


@kernel
def _traits(posterior: Mixture, n_traits: int) -> Targets:
    variance = np.empty((len(posterior.weights), n_traits))
    for k in range(n_traits):
        variance[:, k] = posterior.covs[:, k, k]
    return Targets(posterior.means[:, :n_traits].copy(), variance)


@kernel
def expected_loss(
    items: ItemParameters, posterior: Mixture, candidates: np.ndarray, counts: np.ndarray, loss: int, n_traits: int
) -> np.ndarray:
    """For each candidate j, sum_r p_j(r) * (the loss left after answer r); infinity for other questions.

    In ENTROPY and SQUARED_ERROR, each other question has the weight `counts`, which is 0 once it is answered.
    TRAIT_VARIANCE is over x's first `n_traits` entries.
    """
    first, codes, now, counts = items.first, items.codes, margins(items, posterior), counts.copy()
    on_traits = loss not in (ENTROPY, SQUARED_ERROR)
    before = _traits(posterior, n_traits) if on_traits else Targets(now.mean, now.variance)
    after, (groups, n_targets) = Targets(before.mean.copy(), before.variance.copy()), before.mean.shape
    cov, weights = np.empty((groups, codes.shape[1] - 1, n_targets)), np.empty(groups)
    z, beyond, result = np.empty(n_targets), np.empty(n_targets), np.full(len(codes), np.inf)

    for j in np.flatnonzero(candidates):
        if on_traits:
            _covariance_with_traits(items, now, j, cov)
        else:
            _covariance_with_margins(items, now, j, cov)
        own_count, counts[j] = counts[j], 0.0  # once asked, it leaves the loss
        weighted = total = 0.0
        for level in range(first[j + 1] - first[j] + 1):
            p = _what_if(items, posterior, now, j, level, cov, before, after, weights)
            if on_traits:
                left = _trait_variance(weights, after)
            elif loss == ENTROPY and groups == 1 and codes.shape[1] == 2:
                _z_scores(after, 0, z)
                left = _yes_no_entropy(counts, z)
            elif loss == ENTROPY:
                _beyond(weights, after, z, beyond)
                left = _entropy(first, counts, beyond)
            else:
                _beyond(weights, after, z, beyond)
                left = _squared_error(first, codes, counts, beyond)
            weighted += p * left
            total += p
        result[j], counts[j] = weighted / total, own_count
    return result
