"""How one respondent's unasked answers vary together, to first order. The paper's rules do not need this."""

import math

import numpy as np

from survey_lib._utils.compiled import kernel
from survey_lib._utils.normal import cdf
from survey_lib.dral.respondent import ItemParameters, Mixture, PredictiveMoments


def answer_factors(
    items: ItemParameters, posterior: Mixture, moments: PredictiveMoments, unasked: np.ndarray
) -> np.ndarray:
    """F, such that F^T F is the covariance that the unasked answers have in common.

    Within a group it is J^T Cov(w) J, where J is the Jacobian of the expected answers in w (the delta method). To that
    is added the spread of the groups' expected answers.
    """
    expected, jacobian = _expected_and_jacobian(items, moments)
    within = np.linalg.cholesky(posterior.covs).mT @ jacobian
    between = expected - posterior.weights @ expected
    factors = np.concatenate([within, between[:, None]], axis=1)
    factors *= np.sqrt(posterior.weights)[:, None, None] * unasked
    return factors.reshape(-1, len(unasked))


@kernel
def _expected_and_jacobian(items: ItemParameters, moments: PredictiveMoments) -> tuple[np.ndarray, np.ndarray]:
    """For each group. With step_c the rise in the code at threshold c, and z_c its margin's mean / sd:

    E[x_j] = lowest code + sum_c step_c Phi(z_c),    dE[x_j] / dw = sum_c step_c phi(z_c) slope_c / sd_c
    """
    first, slope, _, _, codes = items
    n_groups, size, n_margins = moments.cross.shape
    expected = np.empty((n_groups, len(codes)))
    jacobian = np.empty((n_groups, size, len(codes)))
    density = np.empty(n_margins)
    for g in range(n_groups):
        for j in range(len(codes)):
            expected[g, j] = codes[j, 0]
            for r in range(first[j + 1] - first[j]):
                c = first[j] + r
                step = codes[j, r + 1] - codes[j, r]
                sd = math.sqrt(moments.variance[g, c])
                z = moments.mean[g, c] / sd
                expected[g, j] += step * cdf(z)
                density[c] = step * math.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * sd)
        for k in range(size):
            for j in range(len(codes)):
                total = 0.0
                for c in range(np.uint64(first[j]), np.uint64(first[j + 1])):  # unsigned indices are quicker
                    total += density[c] * slope[k, c]
                jacobian[g, k, j] = total
    return expected, jacobian
