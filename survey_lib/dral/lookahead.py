"""What each possible next answer would teach, without a refit. Read notebook 05 first: it has this in NumPy.

The paper fits a new model for every question and every answer to it. Here an imagined answer is one EP update. It gives
its own margins a gradient and a curvature C. Any other Gaussian quantity moves through `cross`, its covariance with
those margins:

    mean += cross . gradient          variance -= cross . C cross

So choosing among d questions of L levels costs O(d^2 L^2). As in respondent.py, DRAL has a single group.
"""

import math
from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import inline, kernel
from survey_lib._utils.normal import cdf, yes_no_entropy
from survey_lib.beliefs import ENTROPY, TRAIT_VARIANCE
from survey_lib.dral.ordinal import LL, LOWER, LU, UPPER, UU, Margins, truncate
from survey_lib.dral.respondent import (
    ItemParameters,
    Mixture,
    PredictiveMoments,
    answer_probability,
    margins_around,
    rearrange,
)


class Gaussians(NamedTuple):
    """The Gaussian quantities that a loss depends on: either all the margins, or the traits."""

    mean: np.ndarray  # (groups, quantities)
    variance: np.ndarray


@kernel
def expected_loss(
    items: ItemParameters, posterior: Mixture, now: PredictiveMoments, candidates: np.ndarray, weights: np.ndarray,
    loss: int, n_traits: int,
) -> np.ndarray:  # fmt: skip
    """For each candidate j, sum_r p_j(r) * (the loss left after the answer r). It is infinity for other questions.

    ENTROPY and SQUARED_ERROR are sums over the other questions, with `weights` that are 0 for those already answered.
    TRAIT_VARIANCE is a sum over the first `n_traits` entries of w.
    """
    first, codes = items.first, items.codes
    before = _traits(posterior, n_traits) if loss == TRAIT_VARIANCE else Gaussians(now.mean, now.variance)
    n_groups, n_quantities = before.mean.shape
    is_papers_case = n_groups == 1 and codes.shape[1] == 2  # one group, and yes/no answers

    # The steps below fill these in.
    after = Gaussians(before.mean.copy(), before.variance.copy())  # the quantities, given the answer
    cross = np.empty((n_groups, codes.shape[1] - 1, n_quantities))  # their covariance with j's margins
    group_weights = np.empty(n_groups)  # P(group | answer)
    z = np.empty(n_quantities)  # each margin's mean / sd
    above = np.empty(n_quantities)  # P(margin > 0)

    others = weights.copy()
    result = np.full(len(codes), np.inf)
    for j in np.flatnonzero(candidates):
        if loss == TRAIT_VARIANCE:
            _covariance_with_traits(items, now, j, cross)
        else:
            _covariance_with_margins(items, now, j, cross)
        others[j] = 0.0  # once asked, it leaves the loss
        weighted_loss = total_p = 0.0
        for r in range(first[j + 1] - first[j] + 1):
            p = _imagine_answer(items, posterior, now, j, r, cross, before, after, group_weights)
            if loss == TRAIT_VARIANCE:
                left = _trait_variance(group_weights, after)
            elif loss == ENTROPY and is_papers_case:
                _z_scores(after, 0, z)
                left = _yes_no_entropy(others, z)
            elif loss == ENTROPY:
                _probabilities_above(group_weights, after, z, above)
                left = _entropy(first, others, above)
            else:
                _probabilities_above(group_weights, after, z, above)
                left = _squared_error(first, codes, others, above)
            weighted_loss += p * left
            total_p += p  # a little over 1 where thresholds cross
        result[j] = weighted_loss / total_p
        others[j] = weights[j]
    return result


@inline
def _imagine_answer(
    items: ItemParameters, posterior: Mixture, now: PredictiveMoments, j: int, r: int, cross: np.ndarray,
    before: Gaussians, after: Gaussians, group_weights: np.ndarray,
) -> float:  # fmt: skip
    """Fill in `after` and `group_weights`, as they would be if question j got the answer r. Returns p_j(r)."""
    lower, upper, has_lower, has_upper = margins_around(items.first, j, r)
    lower_row, upper_row = lower - items.first[j], upper - items.first[j]
    p = 0.0
    for g in range(len(group_weights)):
        covariance = items.noise[j]  # of the answer's two margins
        if has_lower and has_upper:
            for k in range(len(items.slope)):
                covariance += items.slope[k, lower] * now.cross[g, k, upper]
        margins = Margins(
            (now.mean[g, lower], now.mean[g, upper]),
            (now.variance[g, lower], covariance, covariance, now.variance[g, upper]),
        )
        gradient, C = truncate(margins, has_lower, has_upper)

        for n in range(cross.shape[2]):
            cross_lower, cross_upper = cross[g, lower_row, n], cross[g, upper_row, n]
            after.mean[g, n] = before.mean[g, n] + cross_lower * gradient[LOWER] + cross_upper * gradient[UPPER]
            narrowing = cross_lower**2 * C[LL] + 2 * cross_lower * cross_upper * C[LU] + cross_upper**2 * C[UU]
            after.variance[g, n] = before.variance[g, n] - narrowing

        # P(group | answer) is proportional to P(group) P(answer | group)
        group_weights[g] = posterior.weights[g] * answer_probability(margins, has_lower, has_upper)
        p += group_weights[g]
    for g in range(len(group_weights)):
        group_weights[g] /= p
    return p


@inline
def _covariance_with_margins(items: ItemParameters, now: PredictiveMoments, j: int, cross: np.ndarray) -> None:
    """cross[g, row, c] = Cov(question j's margin number `row`, margin c) = its slope . Cov(w, margin c), in group g"""
    n_groups, size, n_margins = now.cross.shape
    cross[:] = 0.0
    for g in range(n_groups):
        for row in range(items.first[j + 1] - items.first[j]):
            for k in range(size):
                slope = items.slope[k, items.first[j] + row]
                for c in range(n_margins):
                    cross[g, row, c] += slope * now.cross[g, k, c]


@inline
def _covariance_with_traits(items: ItemParameters, now: PredictiveMoments, j: int, cross: np.ndarray) -> None:
    """cross[g, row, k] = Cov(question j's margin number `row`, trait k), in group g"""
    for g in range(len(cross)):
        for row in range(items.first[j + 1] - items.first[j]):
            for k in range(cross.shape[2]):
                cross[g, row, k] = now.cross[g, k, items.first[j] + row]


@inline
def _traits(posterior: Mixture, n_traits: int) -> Gaussians:
    mean = np.empty((len(posterior.weights), n_traits))
    variance = np.empty((len(posterior.weights), n_traits))
    for g in range(len(mean)):
        for k in range(n_traits):
            mean[g, k] = posterior.means[g, k]
            variance[g, k] = posterior.covs[g, k, k]
    return Gaussians(mean, variance)


@inline
def _z_scores(margins: Gaussians, g: int, z: np.ndarray) -> None:
    """z = mean / sd. It is a loop of its own, so that the square roots are vectorised."""
    for c in range(len(z)):
        z[c] = margins.mean[g, c] / math.sqrt(margins.variance[g, c])


@inline
def _probabilities_above(group_weights: np.ndarray, margins: Gaussians, z: np.ndarray, above: np.ndarray) -> None:
    """above[c] = P(margin c > 0) = sum_g weight_g Phi(z_gc)"""
    above[:] = 0.0
    for g in range(len(group_weights)):
        _z_scores(margins, g, z)
        for c in range(len(z)):
            above[c] += group_weights[g] * cdf(z[c])


# The losses


@inline
def _entropy(first: np.ndarray, weights: np.ndarray, above: np.ndarray) -> float:
    """sum_j weight_j h(p_j), with h(p) = -sum_r p(r) log p(r): the paper's Equation 2."""
    total = 0.0
    for j in range(len(weights)):
        if weights[j]:
            rearrange(above, first[j], first[j + 1])
            at_least = 1.0
            for c in range(first[j], first[j + 1] + 1):
                more = above[c] if c < first[j + 1] else 0.0
                p = at_least - more
                if p > 0:
                    total -= weights[j] * p * math.log(p)
                at_least = more
    return total


@inline
def _yes_no_entropy(weights: np.ndarray, z: np.ndarray) -> float:
    """Equation 2 again, for the paper's yes/no questions. It looks up h(Phi(z)) in a table, to save the logarithms."""
    total = 0.0
    for j in range(len(weights)):
        if weights[j]:
            total += weights[j] * yes_no_entropy(z[j])
    return total


@inline
def _squared_error(first: np.ndarray, codes: np.ndarray, weights: np.ndarray, above: np.ndarray) -> float:
    """sum_j weight_j Var(x_j), with Var(x) = E[x^2] - E[x]^2."""
    total = 0.0
    for j in range(len(weights)):
        if weights[j]:
            rearrange(above, first[j], first[j + 1])
            mean = codes[j, 0]
            mean_square = codes[j, 0] ** 2
            for r in range(first[j + 1] - first[j]):  # to pass a threshold raises the code from level r's to the next
                mean += above[first[j] + r] * (codes[j, r + 1] - codes[j, r])
                mean_square += above[first[j] + r] * (codes[j, r + 1] ** 2 - codes[j, r] ** 2)
            total += weights[j] * (mean_square - mean**2)
    return total


@inline
def _trait_variance(group_weights: np.ndarray, traits: Gaussians) -> float:
    """sum_k Var(s_k), within the groups and between them."""
    total = 0.0
    for k in range(traits.mean.shape[1]):
        mean = mean_square = 0.0
        for g in range(len(group_weights)):
            mean += group_weights[g] * traits.mean[g, k]
            mean_square += group_weights[g] * (traits.variance[g, k] + traits.mean[g, k] ** 2)
        total += mean_square - mean**2
    return total
