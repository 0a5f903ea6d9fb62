"""The posterior over one new respondent, and the paper's Predict. Both Bayesian models interview this way.

The paper adds the respondent to D and fits everything again. We hold the questions fixed, which is far quicker and
changes little. The respondent is then one short vector w: their traits, their bias, and whatever moves their
thresholds. Each *margin*, a noisy rating minus one threshold, is linear in w, so EP can keep a full covariance for w.

Notebook 05's `what_if` is one update of that mean and covariance. `condition` puts such updates inside notebook 04's
loop of cavity, tilt and project, so that every answer is redone in the light of the others.

The prior on w is a mixture of Gaussians, one for each *group* in the population. DRAL has a single group, so on a first
reading take every loop over groups to run once.
"""

import math
from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import inline, kernel
from survey_lib._utils.normal import cdf
from survey_lib._utils.two_by_two import mat_vec
from survey_lib.dral.ordinal import (
    FLAT,
    LL,
    LOWER,
    UPPER,
    UU,
    Margins,
    Update,
    divide,
    site_from,
    truncate,
    update_from,
    with_noise,
    without_site,
)

# At most; EP on one respondent needs about four. Kernels get it as an argument, since numba would compile `condition`
# afresh for a constant.
SWEEPS = 100
FLOOR = 1e-9  # no level is ever impossible


class ItemParameters(NamedTuple):
    """The fitted questions. Question j has a margin c for each threshold, and they share one draw of its noise:

    margin c = slope[:, c] . w + offset[c] + N(0, noise[j])
    """

    first: np.ndarray  # (d + 1,): question j's margins are first[j]:first[j + 1]
    slope: np.ndarray  # (size of w, margins)
    offset: np.ndarray  # (margins,)
    noise: np.ndarray  # (d,): a variance
    codes: np.ndarray  # (d, L), padded with zeros


class Mixture(NamedTuple):
    """A distribution over w."""

    weights: np.ndarray  # (groups,)
    means: np.ndarray  # (groups, size of w)
    covs: np.ndarray  # (groups, size of w, size of w)

    @classmethod
    def of_one(cls, mean: np.ndarray, cov: np.ndarray) -> "Mixture":
        return cls(np.ones(1), mean[None], cov[None])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The overall mean and covariance."""
        mean = self.weights @ self.means
        within = np.tensordot(self.weights, self.covs, 1)
        between = (self.means - mean).T * self.weights @ (self.means - mean)
        return mean, within + between


class PredictiveMoments(NamedTuple):
    """Of every margin, under each group of a posterior."""

    mean: np.ndarray  # (groups, margins)
    variance: np.ndarray  # (groups, margins), noise included
    cross: np.ndarray  # (groups, size of w, margins): the covariance with w


# The posterior


@kernel
def condition(items: ItemParameters, prior: Mixture, levels: np.ndarray, sweeps: int) -> tuple[Mixture, float]:
    """The posterior given `levels` (-1 = no answer), and the log of their marginal likelihood.

    It starts from the prior each time, so the order of asking cannot matter.
    """
    means, covs = prior.means.copy(), prior.covs.copy()
    log_joint = np.empty(len(means))
    log_evidence = -np.inf
    for g in range(len(means)):
        # P(group, answers) = P(group) P(answers | group)
        log_joint[g] = math.log(prior.weights[g]) + _run_ep(items, levels, means[g], covs[g], sweeps)
        log_evidence = np.logaddexp(log_evidence, log_joint[g])
    return Mixture(np.exp(log_joint - log_evidence), means, covs), log_evidence


@inline
def _run_ep(items: ItemParameters, levels: np.ndarray, mean: np.ndarray, cov: np.ndarray, sweeps: int) -> float:
    """Turn one group's prior into its posterior, in place. Returns log P(answers), as the first sweep estimates it.

    An answer depends on w only through its two margins, so its site is kept on those. A yes/no answer takes the same
    path, with its one margin in both places. One respondent's sites need no damping.
    """
    answered = np.flatnonzero(levels >= 0)
    sites = [FLAT] * len(answered)
    cross = np.empty((2, len(mean)))
    log_evidence = 0.0
    for sweep in range(sweeps):
        largest_change = 0.0
        for a, j in enumerate(answered):
            lower, upper, has_lower, has_upper = margins_around(items.first, j, levels[j])
            posterior = _two_margins(items, lower, upper, mean, cov, cross)

            # cavity = posterior / site
            cavity = without_site(posterior, sites[a])

            # new site = projection of (cavity * P(answer | margins)) / cavity
            noisy = with_noise(cavity, items.noise[j])
            new_site = site_from(cavity, truncate(noisy, has_lower, has_upper))
            if sweep == 0:
                log_evidence += math.log(answer_probability(noisy, has_lower, has_upper))

            # posterior *= new site / old site
            update = update_from(posterior, divide(new_site, sites[a]))
            largest_change = max(largest_change, _update_respondent(mean, cov, cross, update))
            sites[a] = new_site
        if largest_change < 1e-3:
            break
    return log_evidence


@inline
def margins_around(first: np.ndarray, j: int, level: int) -> tuple[int, int, bool, bool]:
    """An answer's lower and upper margin, and whether each exists. One that does not repeats the other."""
    upper = first[j] + level
    lower = upper - 1
    has_lower = level > 0
    has_upper = upper < first[j + 1]
    return (lower if has_lower else upper), (upper if has_upper else lower), has_lower, has_upper


@inline
def answer_probability(noisy: Margins, has_lower: bool, has_upper: bool) -> float:
    """p(r) = P(lower margin > 0) - P(upper margin > 0), which is exact if the two thresholds cannot cross."""
    at_least = cdf(noisy.mean[LOWER] / math.sqrt(noisy.cov[LL])) if has_lower else 1.0
    more = cdf(noisy.mean[UPPER] / math.sqrt(noisy.cov[UU])) if has_upper else 0.0
    return max(at_least - more, FLOOR)


@inline
def _two_margins(
    items: ItemParameters, lower: int, upper: int, mean: np.ndarray, cov: np.ndarray, cross: np.ndarray
) -> Margins:
    """Two margins without their noise, when w ~ N(mean, cov). It fills in `cross`, their covariance with w.

    With their two slopes as the rows of A:  cross = A cov,  m = A mean + offset,  V = A cov A^T.
    """
    slope = items.slope
    cross[:] = 0.0
    for k in range(len(mean)):
        a_lower, a_upper = slope[k, lower], slope[k, upper]
        for n in range(len(mean)):
            cross[LOWER, n] += cov[k, n] * a_lower
            cross[UPPER, n] += cov[k, n] * a_upper
    m_lower, m_upper = items.offset[lower], items.offset[upper]
    v_lower = v_upper = covariance = 0.0
    for k in range(len(mean)):
        m_lower += slope[k, lower] * mean[k]
        m_upper += slope[k, upper] * mean[k]
        v_lower += slope[k, lower] * cross[LOWER, k]
        covariance += slope[k, lower] * cross[UPPER, k]
        v_upper += slope[k, upper] * cross[UPPER, k]
    return Margins((m_lower, m_upper), (v_lower, covariance, covariance, v_upper))


@inline
def _update_respondent(mean: np.ndarray, cov: np.ndarray, cross: np.ndarray, update: Update) -> float:
    """Carry an update of two margins over to w, in place. Returns the largest change in its mean.

    mean += cross^T gradient,  cov -= cross^T curvature cross
    """
    largest = 0.0
    for k in range(len(mean)):
        change = cross[LOWER, k] * update.gradient[LOWER] + cross[UPPER, k] * update.gradient[UPPER]
        mean[k] += change
        largest = max(largest, abs(change))
        row = mat_vec(update.curvature, (cross[LOWER, k], cross[UPPER, k]))
        for n in range(len(mean)):
            cov[k, n] -= row[LOWER] * cross[LOWER, n] + row[UPPER] * cross[UPPER, n]
    return largest


# Predictions


@kernel
def predict(items: ItemParameters, posterior: Mixture) -> tuple[np.ndarray, np.ndarray, PredictiveMoments]:
    """The paper's Prediction: p_j(r) as (d, L), and E[r] = sum_r r p_j(r) as (d,), with each level r at its code.

    It also returns the moments that they came from, which the rules need.
    """
    first, codes = items.first, items.codes
    moments = _predictive_moments(items, posterior)

    # above[c] = P(margin c > 0): the probability of an answer above threshold c
    above = np.zeros(first[-1])
    for g, weight in enumerate(posterior.weights):
        for c in range(len(above)):
            above[c] += weight * cdf(moments.mean[g, c] / math.sqrt(moments.variance[g, c]))

    p = np.zeros(codes.shape)
    expected = np.zeros(len(codes))
    for j in range(len(p)):
        rearrange(above, first[j], first[j + 1])
        n_levels = first[j + 1] - first[j] + 1
        at_least = 1.0
        for r in range(n_levels):
            more = above[first[j] + r] if r < n_levels - 1 else 0.0
            p[j, r] = (at_least - more + FLOOR) / (1 + n_levels * FLOOR)  # P(x_j >= r) - P(x_j > r)
            expected[j] += p[j, r] * codes[j, r]
            at_least = more
    return p, expected, moments


@inline
def _predictive_moments(items: ItemParameters, posterior: Mixture) -> PredictiveMoments:
    """mean = slope . E[w] + offset,  cross = Cov(w) slope,  variance = slope . cross + noise"""
    first, slope, offset, noise, _ = items
    n_groups, size = posterior.means.shape
    n_margins = len(offset)
    mean = np.empty((n_groups, n_margins))
    variance = np.empty((n_groups, n_margins))
    cross = np.empty((n_groups, size, n_margins))
    for g in range(n_groups):
        np.dot(posterior.covs[g], slope, cross[g])
        for j in range(len(noise)):
            for c in range(first[j], first[j + 1]):
                mean[g, c] = offset[c]
                variance[g, c] = noise[j]
        for k in range(size):
            w = posterior.means[g, k]
            for c in range(n_margins):
                mean[g, c] += slope[k, c] * w
                variance[g, c] += slope[k, c] * cross[g, k, c]
    return PredictiveMoments(mean, variance, cross)


@inline
def rearrange(above: np.ndarray, start: int, stop: int) -> None:
    """Sort one question's P(margin > 0), largest first.

    Gaussian thresholds can cross, and a level between crossed ones would get a negative probability.
    """
    for c in range(start + 1, stop):
        while c > start and above[c] > above[c - 1]:
            above[c - 1], above[c] = above[c], above[c - 1]
            c -= 1


@kernel
def expect_each(items: ItemParameters, prior: Mixture, sweeps: int, rows: np.ndarray, expected: np.ndarray) -> None:
    """Fill in `expected`, for a whole table of levels."""
    for i in range(len(rows)):
        posterior, _ = condition(items, prior, rows[i], sweeps)
        _, row, _ = predict(items, posterior)
        for j in range(len(row)):
            expected[i, j] = row[j]
