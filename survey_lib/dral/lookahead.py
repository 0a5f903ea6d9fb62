"""What each possible next answer would teach, without a refit. Notebook 05 repeats it in NumPy.

A what-if answer is one EP update, so it moves every other margin along its covariance with the margin asked:
mean += cov * pull, variance -= cov^2 * bend. A step costs O(d^2 L^2) where the paper fits d * L models.
"""

import math

import numpy as np

from survey_lib.beliefs import ENTROPY, TRAIT_VARIANCE
from survey_lib.compiled import inline, kernel
from survey_lib.dral.belief import Bank, Mixture, chance, cuts_around, margins, untangle
from survey_lib.dral.gaussian import cdf, truncate, yes_no_entropy


@inline
def _answer_loss(beyond: np.ndarray, first: np.ndarray, codes: np.ndarray, j: int, loss: int) -> float:
    """The entropy (Equation 2) or the variance of question j's answer, from P(margin > 0) at each cut."""
    entropy, mean, square, at_least = 0.0, 0.0, 0.0, 1.0
    untangle(beyond, first[j], first[j + 1])
    for r in range(first[j + 1] - first[j] + 1):
        rest = beyond[first[j] + r] if first[j] + r < first[j + 1] else 0.0
        p, at_least = at_least - rest, rest
        if loss == ENTROPY and p > 0:
            entropy -= p * math.log(p)
        mean, square = mean + p * codes[j, r], square + p * codes[j, r] ** 2
    return entropy if loss == ENTROPY else square - mean**2


@kernel
def expected_loss(
    bank: Bank, posterior: Mixture, candidates: np.ndarray, unasked: np.ndarray, loss: int, n_traits: int
) -> np.ndarray:
    """For each candidate, sum_r p(r) * (the loss left after answer r); infinity for other questions.

    The loss is summed over the other unasked answers or, for TRAIT_VARIANCE, over x's first `n_traits` entries.
    """
    first, slope, _, noise, codes = bank
    mean, variance, cross = margins(bank, posterior)
    groups, size, count = cross.shape
    others, result = np.flatnonzero(unasked), np.full(len(noise), np.inf)
    cov = np.empty((groups, codes.shape[1] - 1, count))  # between the candidate's margins and all margins
    z, beyond, trait_mean = np.empty(count), np.empty(count), np.empty(n_traits)
    tabulated = loss == ENTROPY and groups == 1 and count == len(noise)  # yes/no entropy needs z alone

    for j in np.flatnonzero(candidates):
        cov[:] = 0.0
        for g in range(groups):
            for cut in range(first[j + 1] - first[j]):
                for k in range(size):
                    weight = slope[k, first[j] + cut]
                    for c in range(count):
                        cov[g, cut, c] += weight * cross[g, k, c]
        weighted = total = 0.0
        for level in range(first[j + 1] - first[j] + 1):
            lo, hi, has_below, has_above = cuts_around(first, j, level)
            below, above = lo - first[j], hi - first[j]
            p = left = 0.0
            beyond[:] = 0.0
            trait_mean[:] = 0.0
            for g in range(groups):
                m, v0, v1, shared = (mean[g, lo], mean[g, hi]), variance[g, lo], variance[g, hi], cov[g, below, hi]
                weight = posterior.weights[g] * chance(m[0] / math.sqrt(v0), m[1] / math.sqrt(v1), has_below, has_above)
                pull, bend = truncate(m, (v0, shared + noise[j], shared + noise[j], v1), has_below, has_above)
                p += weight
                if loss == TRAIT_VARIANCE:
                    for k in range(n_traits):
                        u, w = cross[g, k, lo], cross[g, k, hi]
                        moved = posterior.means[g, k] + u * pull[0] + w * pull[1]
                        shrunk = posterior.covs[g, k, k] - (u * u * bend[0] + 2 * u * w * bend[1] + w * w * bend[3])
                        trait_mean[k] += weight * moved
                        left += weight * (shrunk + moved**2)
                    continue
                for c in range(count):
                    u, w = cov[g, below, c], cov[g, above, c]
                    shrunk = variance[g, c] - (u * u * bend[0] + 2 * u * w * bend[1] + w * w * bend[3])
                    z[c] = (mean[g, c] + u * pull[0] + w * pull[1]) / math.sqrt(shrunk)
                for c in range(0 if tabulated else count):
                    beyond[c] += weight * cdf(z[c])

            if loss == TRAIT_VARIANCE:
                left /= p
                for k in range(n_traits):
                    left -= (trait_mean[k] / p) ** 2
            elif tabulated:
                for other in others:
                    left += yes_no_entropy(z[other])
                left -= yes_no_entropy(z[j])
            else:
                beyond /= p
                for other in others:
                    if other != j:
                        left += _answer_loss(beyond, first, codes, other, loss)
            weighted, total = weighted + p * left, total + p
        result[j] = weighted / total
    return result
