"""Truncated Gaussians: what one answer says about a rating.

A *margin* is a noisy rating minus a threshold. An answer says that the margin to the threshold below is positive
and the margin to the threshold above is negative. Every update is reported through two derivatives of the answer's
log probability with respect to the margin's mean m:

    gradient = d log Z / dm          new mean     = m + v * gradient
    curvature = -d^2 log Z / dm^2     new variance = v - v^2 * curvature
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.interpolate import CubicHermiteSpline

from survey_lib._utils.compiled import inline, kernel

Pair = tuple[float, float]
Square = tuple[float, float, float, float]  # a 2 x 2 matrix, row by row; tuples cost no allocation


class Margins(NamedTuple):
    """A Gaussian over the two margins around an answer: to the threshold below it, and to the threshold above."""

    mean: Pair
    cov: Square


class Site(NamedTuple):
    """A Gaussian-shaped factor on the two margins, in natural parameters."""

    precision: Square
    shift: Pair  # precision * mean


class Update(NamedTuple):
    """What an answer, or a site, does to the two margins."""

    gradient: Pair
    curvature: Square


_REACH, _STEPS = 16, 64  # the tables cover |z| <= 16, with 64 pieces to a unit


def _cubic_pieces(value: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """A row of coefficients for each piece: good to about 1e-10, and ten times as fast as the functions themselves."""
    return CubicHermiteSpline(np.arange(len(value)), value, slope / _STEPS).c[::-1].T.copy()


_z = np.arange(-_REACH * _STEPS, _REACH * _STEPS + 2) / _STEPS
_pdf = np.exp(-(_z**2) / 2) / math.sqrt(2 * math.pi)
_ratio = math.sqrt(2 / math.pi) / special.erfcx(-_z / math.sqrt(2))  # pdf / cdf, with no 0 / 0 in the tail
_RATIO = _cubic_pieces(_ratio, -_ratio * (_ratio + _z))
_CDF = _cubic_pieces(special.ndtr(_z), _pdf)
_ENTROPY = _cubic_pieces(
    special.entr(special.ndtr(_z)) + special.entr(special.ndtr(-_z)),
    _pdf * (special.log_ndtr(-_z) - special.log_ndtr(_z)),
)
# Phi's inverse is tabled against the eighth root of the probability, which spreads out the tail and is quick to take.
_root = (_z / _REACH).clip(1e-3, 0.99)
_quantile = special.ndtri(_root**8)
_QUANTILE = _cubic_pieces(_quantile, 8 * _root**7 / _REACH * math.sqrt(2 * math.pi) * np.exp(_quantile**2 / 2))


@inline
def _locate(z: float) -> tuple[np.uint32, float]:
    position = ((min(z, _REACH) if z > -_REACH else -_REACH) + _REACH) * _STEPS
    piece = np.uint32(position)
    return piece, position - float(piece)


@inline
def cdf(z: float) -> float:
    """Phi(z), the standard Gaussian's distribution function."""
    i, u = _locate(z)
    return _CDF[i, 0] + u * (_CDF[i, 1] + u * (_CDF[i, 2] + u * _CDF[i, 3]))


@inline
def quantile(p: float) -> float:
    """The inverse of Phi, out to about 9 standard deviations."""
    i, u = _locate(_REACH * math.sqrt(math.sqrt(math.sqrt(max(min(p, 1 - p), 1e-20)))))
    z = _QUANTILE[i, 0] + u * (_QUANTILE[i, 1] + u * (_QUANTILE[i, 2] + u * _QUANTILE[i, 3]))
    return math.copysign(z, p - 0.5)


@inline
def yes_no_entropy(z: float) -> float:
    """The entropy, in nats, of an answer that is yes with probability Phi(z)."""
    i, u = _locate(z)
    return _ENTROPY[i, 0] + u * (_ENTROPY[i, 1] + u * (_ENTROPY[i, 2] + u * _ENTROPY[i, 3]))


@inline
def one_sided(mean: float, variance: float, sign: float) -> Pair:
    """(gradient, curvature) for a margin N(mean, variance) known to have this sign."""
    scale = 1 / math.sqrt(variance)
    z = sign * mean * scale
    if z > -_REACH:
        i, u = _locate(z)
        ratio = _RATIO[i, 0] + u * (_RATIO[i, 1] + u * (_RATIO[i, 2] + u * _RATIO[i, 3]))
        excess = ratio + z
    else:  # Laplace's continued fraction gives pdf / cdf + z without cancellation
        excess = 1 / (-z + 2 / (-z + 3 / (-z + 4 / (-z + 5 / (-z + 6 / (-z + 7 / -z))))))
        ratio = excess - z
    return sign * ratio * scale, ratio * excess * scale * scale


@inline
def site(mean: float, variance: float, gradient: float, curvature: float) -> Pair:
    """Projection divided by cavity: the (precision, precision * mean) of the site that makes this update."""
    gain = 1 / (1 - variance * curvature)
    return curvature * gain, (gradient + mean * curvature) * gain


@inline
def times(a: Square, x: Pair) -> Pair:
    return a[0] * x[0] + a[1] * x[1], a[2] * x[0] + a[3] * x[1]


@inline
def product(a: Square, b: Square) -> Square:
    return a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]


@inline
def minus(a: Square, b: Square) -> Square:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]


@inline
def _gain(a: Square, b: Square) -> Square:
    """(I - a b)^-1"""
    m = minus((1.0, 0.0, 0.0, 1.0), product(a, b))
    scale = 1 / (m[0] * m[3] - m[1] * m[2])
    return m[3] * scale, -m[1] * scale, -m[2] * scale, m[0] * scale


@inline
def divide(a: Site, b: Site) -> Site:
    return Site(minus(a.precision, b.precision), (a.shift[0] - b.shift[0], a.shift[1] - b.shift[1]))


@inline
def absorb(margins: Margins, factor: Site) -> Update:
    """The update that multiplies the margins by a site. Their covariance V may be singular."""
    # gradient = (I + P V)^-1 (shift - P m),  curvature = (I + P V)^-1 P
    gain = _gain(minus((0.0, 0.0, 0.0, 0.0), factor.precision), margins.cov)
    expected = times(factor.precision, margins.mean)
    residual = factor.shift[0] - expected[0], factor.shift[1] - expected[1]
    return Update(times(gain, residual), product(gain, factor.precision))


@inline
def site_of(margins: Margins, update: Update) -> Site:
    """The reverse of `absorb`, and `site` for two margins: the site that makes this update."""
    # P = (I - curvature V)^-1 curvature,  shift = (I - curvature V)^-1 (gradient + curvature m)
    gain, curved = _gain(update.curvature, margins.cov), times(update.curvature, margins.mean)
    return Site(
        product(gain, update.curvature), times(gain, (update.gradient[0] + curved[0], update.gradient[1] + curved[1]))
    )


@inline
def updated(margins: Margins, update: Update) -> Margins:
    """m' = m + V gradient,  V' = V - V curvature V"""
    mean, cov = margins
    step = times(cov, update.gradient)
    return Margins((mean[0] + step[0], mean[1] + step[1]), minus(cov, product(cov, product(update.curvature, cov))))


@inline
def with_noise(margins: Margins, noise: float) -> Margins:
    """Both margins hold the same rating, so they share one draw of its noise."""
    cov = margins.cov
    return Margins(margins.mean, (cov[0] + noise, cov[1] + noise, cov[2] + noise, cov[3] + noise))


@inline
def refine_both(margins: Margins, upper_precision: float, upper_shift: float) -> Site:
    """An answer between two thresholds has a one-sided site on each margin. Refine each in the other's presence."""
    mean, cov = margins
    gain = cov[1] / (1 + upper_precision * cov[3])
    m, v = mean[0] + gain * (upper_shift - upper_precision * mean[1]), cov[0] - gain * upper_precision * cov[1]
    gradient, curvature = one_sided(m, v, 1.0)
    lower_precision, lower_shift = site(m, v, gradient, curvature)
    gain = cov[1] / (1 + lower_precision * cov[0])
    m, v = mean[1] + gain * (lower_shift - lower_precision * mean[0]), cov[3] - gain * lower_precision * cov[1]
    gradient, curvature = one_sided(m, v, -1.0)
    upper_precision, upper_shift = site(m, v, gradient, curvature)
    return Site((lower_precision, 0.0, 0.0, upper_precision), (lower_shift, upper_shift))


@kernel
def _between(margins: Margins) -> Update:
    """Refine the two sites until they agree: EP in miniature."""
    both = Site((0.0, 0.0, 0.0, 0.0), (0.0, 0.0))
    for _ in range(50):
        before = both.precision[3]
        both = refine_both(margins, before, both.shift[1])
        if abs(both.precision[3] - before) < 1e-3 * (both.precision[3] + 1e-3):
            break
    return absorb(margins, both)


@inline
def truncate(margins: Margins, has_below: bool, has_above: bool) -> Update:
    """What an answer says: the first margin is positive and the second negative. A scale's ends have one threshold only."""
    if has_below and has_above:
        return _between(margins)
    if has_below:
        gradient, curvature = one_sided(margins.mean[0], margins.cov[0], 1.0)
        return Update((gradient, 0.0), (curvature, 0.0, 0.0, 0.0))
    gradient, curvature = one_sided(margins.mean[1], margins.cov[3], -1.0)
    return Update((0.0, gradient), (0.0, 0.0, 0.0, curvature))
