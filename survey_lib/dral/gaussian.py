"""Truncated Gaussians: what one answer says about a rating.

A *margin* is a noisy rating minus a cut point. An answer says that the margin to the cut below is positive
and the margin to the cut above is negative. Every update is reported through two derivatives of the answer's
log probability with respect to the margin's mean m:

    pull = d log Z / dm          new mean     = m + v * pull
    bend = -d^2 log Z / dm^2     new variance = v - v^2 * bend
"""

import math

import numpy as np
from scipy import special

from survey_lib.compiled import inline, kernel

Pair = tuple[float, float]
Square = tuple[float, float, float, float]  # a 2 x 2 matrix, row by row; tuples cost no allocation

_REACH, _STEPS = 16, 64  # the tables cover |z| <= 16, with 64 pieces to a unit


def _cubic_pieces(value: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Hermite coefficients: good to about 1e-10, and ten times as fast as the functions themselves."""
    rise, left, right = np.diff(value), slope[:-1] / _STEPS, slope[1:] / _STEPS
    return np.column_stack([value[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])


_z = np.arange(-_REACH * _STEPS, _REACH * _STEPS + 2) / _STEPS
_pdf = np.exp(-(_z**2) / 2) / math.sqrt(2 * math.pi)
_ratio = math.sqrt(2 / math.pi) / special.erfcx(-_z / math.sqrt(2))  # pdf / cdf, with no 0 / 0 in the tail
_RATIO = _cubic_pieces(_ratio, -_ratio * (_ratio + _z))
_CDF = _cubic_pieces(special.ndtr(_z), _pdf)
_ENTROPY = _cubic_pieces(
    special.entr(special.ndtr(_z)) + special.entr(special.ndtr(-_z)),
    _pdf * (special.log_ndtr(-_z) - special.log_ndtr(_z)),
)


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
def yes_no_entropy(z: float) -> float:
    """The entropy, in nats, of an answer that is yes with probability Phi(z)."""
    i, u = _locate(z)
    return _ENTROPY[i, 0] + u * (_ENTROPY[i, 1] + u * (_ENTROPY[i, 2] + u * _ENTROPY[i, 3]))


@inline
def one_sided(mean: float, variance: float, sign: float) -> Pair:
    """(pull, bend) for a margin N(mean, variance) known to have this sign."""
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
def site(mean: float, variance: float, pull: float, bend: float) -> Pair:
    """Projection divided by cavity: the (precision, precision * mean) of the site that makes this update."""
    gain = 1 / (1 - variance * bend)
    return bend * gain, (pull + mean * bend) * gain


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
def absorb(mean: Pair, cov: Square, precision: Square, shift: Pair) -> tuple[Pair, Square]:
    """(pull, bend) of multiplying a pair of margins by a Gaussian site. `cov` may be singular."""
    a = product(precision, cov)
    scale = 1 / ((1 + a[0]) * (1 + a[3]) - a[1] * a[2])
    gain = (1 + a[3]) * scale, -a[1] * scale, -a[2] * scale, (1 + a[0]) * scale  # (I + precision cov)^-1
    expected = times(precision, mean)
    return times(gain, (shift[0] - expected[0], shift[1] - expected[1])), product(gain, precision)


@kernel
def _between(mean: Pair, cov: Square) -> tuple[Pair, Square]:
    """Two one-sided sites, each refined in the other's presence: EP in miniature."""
    precision0 = shift0 = precision1 = shift1 = 0.0
    for _ in range(50):
        before = precision1
        gain = cov[1] / (1 + precision1 * cov[3])
        m, v = mean[0] + gain * (shift1 - precision1 * mean[1]), cov[0] - gain * precision1 * cov[1]
        pull, bend = one_sided(m, v, 1.0)
        precision0, shift0 = site(m, v, pull, bend)
        gain = cov[1] / (1 + precision0 * cov[0])
        m, v = mean[1] + gain * (shift0 - precision0 * mean[0]), cov[3] - gain * precision0 * cov[1]
        pull, bend = one_sided(m, v, -1.0)
        precision1, shift1 = site(m, v, pull, bend)
        if abs(precision1 - before) < 1e-3 * (precision1 + 1e-3):
            break
    return absorb(mean, cov, (precision0, 0.0, 0.0, precision1), (shift0, shift1))


@inline
def truncate(mean: Pair, cov: Square, has_below: bool, has_above: bool) -> tuple[Pair, Square]:
    """(pull, bend) for the margins to the cuts below and above an answer. A scale's ends have one cut only."""
    if has_below and has_above:
        return _between(mean, cov)
    if has_below:
        pull, bend = one_sided(mean[0], cov[0], 1.0)
        return (pull, 0.0), (bend, 0.0, 0.0, 0.0)
    pull, bend = one_sided(mean[1], cov[3], -1.0)
    return (0.0, pull), (0.0, 0.0, 0.0, bend)
