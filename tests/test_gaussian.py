"""Truncated moments against quadrature."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from survey_lib._utils import normal
from survey_lib.dral import gaussian, ordinal


@pytest.mark.parametrize("z", [-300, -40, -16.01, -15.99, -8, -1.234, 0, 0.5, 3, 9, 40])
@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_one_sided_moments(z, sign):
    variance = 2.5
    mean = sign * z * np.sqrt(variance)
    # The density of |margin| / sd, scaled to peak at 1 so that the far tail does not underflow.
    x = np.linspace(max(z - 12, 0), max(z, 0) + 40 / max(-z, 3), 20_001)
    weight = np.exp(-((x - z) ** 2) / 2 + min(z, 0) ** 2 / 2)
    first = integrate.simpson(x * weight) / integrate.simpson(weight)
    second = integrate.simpson((x - first) ** 2 * weight) / integrate.simpson(weight)

    gradient, curvature = gaussian.one_sided(mean, variance, sign)
    assert mean + variance * gradient == pytest.approx(sign * first * np.sqrt(variance), rel=1e-6)
    assert variance - variance**2 * curvature == pytest.approx(second * variance, rel=1e-5)


def test_tables():
    z = np.random.default_rng(0).uniform(-20, 20, 2000)
    assert np.allclose([normal.cdf(x) for x in z], special.ndtr(z), atol=1e-9, rtol=0)
    assert np.allclose([normal.yes_no_entropy(x) for x in z], stats.bernoulli(special.ndtr(z)).entropy(), atol=1e-8)


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (0, 0.3), (1, 2), (-9, -8), (30, 31)])
def test_between_known_thresholds(low, high):
    """Two one-sided sites approximate an interval: the mean closely, the variance less so."""
    gradient, curvature = ordinal.truncate(
        ordinal.Margins((-float(low), -float(high)), (1.0, 1.0, 1.0, 1.0)), True, True
    )
    mean, variance = stats.truncnorm.stats(low, high)
    assert sum(gradient) == pytest.approx(mean, abs=0.02)
    assert 1 - sum(curvature) == pytest.approx(variance, abs=0.07)


def test_between_uncertain_thresholds():
    mean, cov = np.array([0.8, -0.4]), np.array([[2.5, 1.5], [1.5, 2.0]])
    grid = np.stack(np.meshgrid(np.linspace(0.005, 10, 1000), -np.linspace(0.005, 10, 1000)), -1).reshape(-1, 2)
    weight = stats.multivariate_normal(mean, cov).pdf(grid)
    gradient, curvature = ordinal.truncate(ordinal.Margins(tuple(mean), tuple(cov.ravel())), True, True)
    assert np.allclose(mean + cov @ gradient, np.average(grid, 0, weight), atol=0.01)
    assert np.allclose(cov - cov @ np.reshape(curvature, (2, 2)) @ cov, np.cov(grid.T, aweights=weight), atol=0.03)


def test_the_quantile_inverts_the_distribution_function():
    p = np.concatenate([np.logspace(-15, -1, 50), np.linspace(0.1, 0.999999, 50)])
    assert np.allclose([normal.quantile(each) for each in p], stats.norm.ppf(p), atol=1e-6)
