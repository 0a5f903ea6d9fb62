"""The posterior over one new respondent, with the questions frozen. Both Bayesian models interview this way.

The respondent is a vector x: traits, bias, and whatever moves their threshold. Each margin (rating minus threshold)
is linear in x, and x has a Gaussian posterior with full covariance, one for each group in the population.
"""

import math
from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import inline, kernel
from survey_lib.dral.gaussian import (
    Margins,
    Site,
    Update,
    absorb,
    cdf,
    divide,
    site_of,
    times,
    truncate,
    updated,
    with_noise,
)

SWEEPS = 100  # at most; EP on one respondent needs about four
FLOOR = 1e-9  # no level is ever impossible


class ItemParameters(NamedTuple):
    """The frozen questions: margin c = slope[:, c] . x + offset[c] + N(0, noise[j]), one noise draw a question."""

    first: np.ndarray  # question j's margins are first[j]:first[j + 1]
    slope: np.ndarray
    offset: np.ndarray
    noise: np.ndarray
    codes: np.ndarray  # (questions, levels), padded with zeros


class Mixture(NamedTuple):
    """A distribution over x: each group's weight, mean and covariance."""

    weights: np.ndarray
    means: np.ndarray
    covs: np.ndarray

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The overall mean, and the covariance: within groups plus between them."""
        mean = self.weights @ self.means
        between = (self.means - mean).T * self.weights @ (self.means - mean)
        return mean, np.tensordot(self.weights, self.covs, 1) + between


class PredictiveMoments(NamedTuple):
    """Every margin under every group of a posterior."""

    mean: np.ndarray  # (groups, margins)
    variance: np.ndarray  # (groups, margins), noise included
    cross: np.ndarray  # (groups, size of x, margins): the covariance with x


@inline
def thresholds_around(first: np.ndarray, j: int, level: int) -> tuple[int, int, bool, bool]:
    """The margins below and above an answer, and whether each exists (if not, it repeats the other)."""
    above = first[j] + level
    return max(above - 1, first[j]), min(above, first[j + 1] - 1), level > 0, above < first[j + 1]


@inline
def answer_probability(noisy: Margins, has_below: bool, has_above: bool) -> float:
    """p(r) = P(margin below > 0) - P(margin above > 0)."""
    at_least = cdf(noisy.mean[0] / math.sqrt(noisy.cov[0])) if has_below else 1.0
    more = cdf(noisy.mean[1] / math.sqrt(noisy.cov[3])) if has_above else 0.0
    return max(at_least - more, FLOOR)


@inline
def _margin_pair(
    items: ItemParameters, lo: int, hi: int, mean: np.ndarray, cov: np.ndarray, cross: np.ndarray
) -> Margins:
    """Margins lo and hi without their noise, when x ~ N(mean, cov). Their covariance with x is left in `cross`."""
    # With A their two slopes: cross = A cov,  m = A mean + offset,  V = A cov A^T
    slope = items.slope
    cross[:] = 0.0
    for k in range(len(mean)):
        below, above = slope[k, lo], slope[k, hi]
        for n in range(len(mean)):
            cross[0, n] += cov[k, n] * below
            cross[1, n] += cov[k, n] * above
    m_below, m_above, v_below, shared, v_above = items.offset[lo], items.offset[hi], 0.0, 0.0, 0.0
    for k in range(len(mean)):
        m_below += slope[k, lo] * mean[k]
        m_above += slope[k, hi] * mean[k]
        v_below += slope[k, lo] * cross[0, k]
        shared += slope[k, lo] * cross[1, k]
        v_above += slope[k, hi] * cross[1, k]
    return Margins((m_below, m_above), (v_below, shared, shared, v_above))


@inline
def _move(mean: np.ndarray, cov: np.ndarray, cross: np.ndarray, update: Update) -> float:
    """Carry an update of two margins over to x, in place. Returns the largest change in its mean."""
    # mean += cross^T gradient,  cov -= cross^T curvature cross
    largest = 0.0
    for k in range(len(mean)):
        change = cross[0, k] * update.gradient[0] + cross[1, k] * update.gradient[1]
        mean[k] += change
        largest = max(largest, abs(change))
        below, above = times(update.curvature, (cross[0, k], cross[1, k]))
        for n in range(len(mean)):
            cov[k, n] -= below * cross[0, n] + above * cross[1, n]
    return largest


@kernel
def _refine(items: ItemParameters, levels: np.ndarray, mean: np.ndarray, cov: np.ndarray, sweeps: int) -> float:
    """Run EP over the answers, in place. Returns their log probability, as the first pass estimates it."""
    answered, flat = np.flatnonzero(levels >= 0), Site((0.0, 0.0, 0.0, 0.0), (0.0, 0.0))
    sites, cross, evidence = [flat] * len(answered), np.empty((2, len(mean))), 0.0
    for sweep in range(sweeps):
        moved = 0.0
        for a, j in enumerate(answered):
            lo, hi, has_below, has_above = thresholds_around(items.first, j, levels[j])
            posterior = _margin_pair(items, lo, hi, mean, cov, cross)

            # Cavity = posterior / site
            cavity = updated(posterior, absorb(posterior, divide(flat, sites[a])))

            # Tilt: new site = projection of (cavity * P(answer | margins)) / cavity
            noisy = with_noise(cavity, items.noise[j])
            new_site = site_of(cavity, truncate(noisy, has_below, has_above))
            if sweep == 0:
                evidence += math.log(answer_probability(noisy, has_below, has_above))

            # Replace the site: posterior *= new site / old site
            moved = max(moved, _move(mean, cov, cross, absorb(posterior, divide(new_site, sites[a]))))
            sites[a] = new_site
        if moved < 1e-3:
            break
    return evidence


@kernel
def condition(items: ItemParameters, prior: Mixture, levels: np.ndarray, sweeps: int) -> tuple[Mixture, float]:
    """The posterior given `levels` (-1 = no answer), and their log probability.

    It starts afresh each time, so the order of asking cannot matter.
    """
    means, covs, log_weights = prior.means.copy(), prior.covs.copy(), np.log(prior.weights)
    for g in range(len(means)):
        log_weights[g] += _refine(items, levels, means[g], covs[g], sweeps)
    weights = np.exp(log_weights - log_weights.max())
    return Mixture(weights / weights.sum(), means, covs), log_weights.max() + math.log(weights.sum())


@kernel
def margins(items: ItemParameters, posterior: Mixture) -> PredictiveMoments:
    """mean = slope . E[x] + offset,  cross = Cov(x) slope,  variance = slope . cross + noise"""
    first, slope, offset, noise, _ = items
    (groups, size), count = posterior.means.shape, len(offset)
    mean, variance, cross = np.empty((groups, count)), np.empty((groups, count)), np.empty((groups, size, count))
    for g in range(groups):
        np.dot(posterior.covs[g], slope, cross[g])
        for j in range(len(noise)):
            for c in range(first[j], first[j + 1]):
                mean[g, c], variance[g, c] = offset[c], noise[j]
        for k in range(size):
            x = posterior.means[g, k]
            for c in range(count):
                mean[g, c] += slope[k, c] * x
                variance[g, c] += slope[k, c] * cross[g, k, c]
    return PredictiveMoments(mean, variance, cross)


@inline
def rearrange(beyond: np.ndarray, start: int, stop: int) -> None:
    """Sort one question's P(margin > 0), largest first: Gaussian thresholds can cross, and no level may go negative."""
    for c in range(start + 1, stop):
        while c > start and beyond[c] > beyond[c - 1]:
            beyond[c - 1], beyond[c] = beyond[c], beyond[c - 1]
            c -= 1


@kernel
def predict(items: ItemParameters, posterior: Mixture) -> tuple[np.ndarray, np.ndarray]:
    """p_j(r) for every question and level, and E[r] = sum_r r p_j(r)."""
    first, codes = items.first, items.codes
    mean, variance, _ = margins(items, posterior)
    p, expected, beyond = np.zeros(codes.shape), np.zeros(len(codes)), np.zeros(first[-1])
    for g, weight in enumerate(posterior.weights):
        for c in range(len(beyond)):
            beyond[c] += weight * cdf(mean[g, c] / math.sqrt(variance[g, c]))
    for j in range(len(p)):
        rearrange(beyond, first[j], first[j + 1])
        n_levels, at_least = first[j + 1] - first[j] + 1, 1.0
        for r in range(n_levels):
            rest = beyond[first[j] + r] if r < n_levels - 1 else 0.0
            p[j, r], at_least = (at_least - rest + FLOOR) / (1 + n_levels * FLOOR), rest
            expected[j] += p[j, r] * codes[j, r]
    return p, expected


@kernel
def expect_each(items: ItemParameters, prior: Mixture, rows: np.ndarray, expected: np.ndarray) -> None:
    """Fill in `expected`, for a whole table."""
    for i in range(len(rows)):
        expected[i] = predict(items, condition(items, prior, rows[i], SWEEPS)[0])[1]


@kernel
def answer_factors(items: ItemParameters, posterior: Mixture, unasked: np.ndarray) -> np.ndarray:
    """F, such that F^T F is what the unasked answers share: through x within each group, and through the group."""
    first, codes, (groups, size) = items.first, items.codes, posterior.means.shape
    mean, variance, _ = margins(items, posterior)
    gradient, expected = np.zeros((size, len(codes))), np.zeros((groups, len(codes)))
    factors = np.zeros((groups, size + 1, len(codes)))
    for g in range(groups):
        # E[r] = lowest code + sum over thresholds of step * Phi(z), so its gradient in x is sum step * phi(z) / sd * slope.
        gradient[:] = 0.0
        for j in np.flatnonzero(unasked):
            for c in range(first[j], first[j + 1]):
                step, z = codes[j, c - first[j] + 1] - codes[j, c - first[j]], mean[g, c] / math.sqrt(variance[g, c])
                expected[g, j] += step * cdf(z)
                density = step * math.exp(-z * z / 2) / math.sqrt(2 * math.pi * variance[g, c])
                for k in range(size):
                    gradient[k, j] += density * items.slope[k, c]
        factors[g, :size] = np.linalg.cholesky(posterior.covs[g]).T @ gradient
    overall = posterior.weights @ expected
    for g in range(groups):
        factors[g, size] = expected[g] - overall
        factors[g] *= math.sqrt(posterior.weights[g])
    return factors.reshape(-1, len(codes))
