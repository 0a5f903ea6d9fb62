"""The posterior over one new respondent, with the questions frozen. Both Bayesian models interview this way.

The respondent is a vector x: traits, bias, and whatever moves their cut points. Each margin (rating minus cut)
is linear in x, and x has a Gaussian posterior with full covariance, one for each group in the population.
"""

import math
from typing import NamedTuple

import numpy as np

from survey_lib.compiled import inline, kernel
from survey_lib.dral.gaussian import absorb, cdf, minus, product, times, truncate

FLOOR = 1e-9  # no level is ever impossible


class Bank(NamedTuple):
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


@inline
def cuts_around(first: np.ndarray, j: int, level: int) -> tuple[int, int, bool, bool]:
    """The margins below and above an answer, and whether each exists (if not, it repeats the other)."""
    above = first[j] + level
    return max(above - 1, first[j]), min(above, first[j + 1] - 1), level > 0, above < first[j + 1]


@inline
def chance(below: float, above: float, has_below: bool, has_above: bool) -> float:
    """p(r) = P(margin below > 0) - P(margin above > 0), from the two margins' z-scores."""
    return max((cdf(below) if has_below else 1.0) - (cdf(above) if has_above else 0.0), FLOOR)


@kernel
def _refine(bank: Bank, levels: np.ndarray, mean: np.ndarray, cov: np.ndarray) -> float:
    """Run EP over the answers, in place. Returns their log probability, as the first pass estimates it."""
    first, slope, offset, noise, _ = bank
    answered, size = np.flatnonzero(levels >= 0), len(mean)
    sites, u, w = np.zeros((len(answered), 6)), np.empty(size), np.empty(size)
    evidence = 0.0
    for sweep in range(100):
        moved = 0.0
        for a, j in enumerate(answered):
            lo, hi, has_below, has_above = cuts_around(first, j, levels[j])
            # The posterior of the two noise-free margins; u and w are their covariances with x.
            u[:] = 0.0
            w[:] = 0.0
            for k in range(size):
                below, above = slope[k, lo], slope[k, hi]
                for n in range(size):
                    u[n] += cov[k, n] * below
                    w[n] += cov[k, n] * above
            m0, m1, v00, v01, v11 = offset[lo], offset[hi], 0.0, 0.0, 0.0
            for k in range(size):
                m0, m1 = m0 + slope[k, lo] * mean[k], m1 + slope[k, hi] * mean[k]
                v00, v01, v11 = v00 + slope[k, lo] * u[k], v01 + slope[k, lo] * w[k], v11 + slope[k, hi] * w[k]
            m, v = (m0, m1), (v00, v01, v01, v11)

            # Cavity = posterior / site.
            old, zero = (sites[a, 0], sites[a, 1], sites[a, 2], sites[a, 3]), (0.0, 0.0, 0.0, 0.0)
            pull, bend = absorb(m, v, minus(zero, old), (-sites[a, 4], -sites[a, 5]))
            step = times(v, pull)
            cavity_m, cavity_v = (m0 + step[0], m1 + step[1]), minus(v, product(v, product(bend, v)))

            # Add the noise, truncate, and divide by the cavity again: site = (I - bend V)^-1 (bend, pull + bend m).
            noisy = minus(cavity_v, (-noise[j], -noise[j], -noise[j], -noise[j]))
            pull, bend = truncate(cavity_m, noisy, has_below, has_above)
            shift, new = absorb((-cavity_m[0], -cavity_m[1]), minus(zero, cavity_v), bend, pull)
            if sweep == 0:
                z0, z1 = m0 / math.sqrt(noisy[0]), m1 / math.sqrt(noisy[3])
                evidence += math.log(chance(z0, z1, has_below, has_above))

            # Swap the old site for the new: a rank-two update, or rank one at a scale's end.
            pull, bend = absorb(m, v, minus(new, old), (shift[0] - sites[a, 4], shift[1] - sites[a, 5]))
            sites[a, 0], sites[a, 1], sites[a, 2], sites[a, 3] = new
            sites[a, 4], sites[a, 5] = shift
            for k in range(size):
                change = u[k] * pull[0] + w[k] * pull[1]
                mean[k] += change
                moved = max(moved, abs(change))
                along_u, along_w = times(bend, (u[k], w[k]))
                for n in range(size):
                    cov[k, n] -= along_u * u[n] + along_w * w[n]
        if moved < 1e-3:
            break
    return evidence


@kernel
def condition(bank: Bank, prior: Mixture, levels: np.ndarray) -> tuple[Mixture, float]:
    """The posterior given `levels` (-1 = no answer), and their log probability.

    It starts afresh each time, so the order of asking cannot matter.
    """
    means, covs, log_weights = prior.means.copy(), prior.covs.copy(), np.log(prior.weights)
    for g in range(len(means)):
        log_weights[g] += _refine(bank, levels, means[g], covs[g])
    weights = np.exp(log_weights - log_weights.max())
    return Mixture(weights / weights.sum(), means, covs), log_weights.max() + math.log(weights.sum())


@kernel
def margins(bank: Bank, posterior: Mixture) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each group: every margin's mean, its variance, and its covariance with x."""
    first, slope, offset, noise, _ = bank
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
    return mean, variance, cross


@inline
def untangle(beyond: np.ndarray, start: int, stop: int) -> None:
    """Sort one question's P(margin > 0), largest first: Gaussian cuts can cross, and no level may go negative."""
    for c in range(start + 1, stop):
        while c > start and beyond[c] > beyond[c - 1]:
            beyond[c - 1], beyond[c] = beyond[c], beyond[c - 1]
            c -= 1


@kernel
def predict(bank: Bank, posterior: Mixture) -> tuple[np.ndarray, np.ndarray]:
    """p_j(r) for every question and level, and E[r] = sum_r r p_j(r)."""
    first, codes = bank.first, bank.codes
    mean, variance, _ = margins(bank, posterior)
    p, expected, beyond = np.zeros(codes.shape), np.zeros(len(codes)), np.zeros(first[-1])
    for g, weight in enumerate(posterior.weights):
        for c in range(len(beyond)):
            beyond[c] += weight * cdf(mean[g, c] / math.sqrt(variance[g, c]))
    for j in range(len(p)):
        untangle(beyond, first[j], first[j + 1])
        n_levels, at_least = first[j + 1] - first[j] + 1, 1.0
        for r in range(n_levels):
            rest = beyond[first[j] + r] if r < n_levels - 1 else 0.0
            p[j, r], at_least = (at_least - rest + FLOOR) / (1 + n_levels * FLOOR), rest
            expected[j] += p[j, r] * codes[j, r]
    return p, expected
