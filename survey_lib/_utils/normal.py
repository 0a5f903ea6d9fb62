"""The standard Gaussian's functions for compiled loops, as tables of cubic pieces.

Each is good to about 1e-10, and ten times as fast as the function itself.
"""

import math

import numpy as np
from scipy import special
from scipy.interpolate import CubicHermiteSpline

from survey_lib._utils.compiled import inline

REACH = 16  # the tables cover |z| <= 16
_STEPS = 64  # pieces to a unit


def _cubic_pieces(value: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """A row of coefficients for each piece."""
    return CubicHermiteSpline(np.arange(len(value)), value, slope / _STEPS).c[::-1].T.copy()


_z = np.arange(-REACH * _STEPS, REACH * _STEPS + 2) / _STEPS
_pdf = np.exp(-(_z**2) / 2) / math.sqrt(2 * math.pi)
_ratio = math.sqrt(2 / math.pi) / special.erfcx(-_z / math.sqrt(2))  # pdf / cdf, with no 0 / 0 in the tail
_RATIO = _cubic_pieces(_ratio, -_ratio * (_ratio + _z))
_CDF = _cubic_pieces(special.ndtr(_z), _pdf)
_ENTROPY = _cubic_pieces(
    special.entr(special.ndtr(_z)) + special.entr(special.ndtr(-_z)),
    _pdf * (special.log_ndtr(-_z) - special.log_ndtr(_z)),
)
# Phi's inverse is tabled against the eighth root of the probability, which spreads out the tail and is quick to take.
_root = (_z / REACH).clip(1e-3, 0.99)
_quantile = special.ndtri(_root**8)
_QUANTILE = _cubic_pieces(_quantile, 8 * _root**7 / REACH * math.sqrt(2 * math.pi) * np.exp(_quantile**2 / 2))


@inline
def _locate(z: float) -> tuple[np.uint32, float]:
    """Which piece z lies in, and how far along it."""
    clipped = min(z, REACH) if z > -REACH else -REACH
    position = (clipped + REACH) * _STEPS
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
    i, u = _locate(REACH * math.sqrt(math.sqrt(math.sqrt(max(min(p, 1 - p), 1e-20)))))
    z = _QUANTILE[i, 0] + u * (_QUANTILE[i, 1] + u * (_QUANTILE[i, 2] + u * _QUANTILE[i, 3]))
    return math.copysign(z, p - 0.5)


@inline
def yes_no_entropy(z: float) -> float:
    """The entropy, in nats, of an answer that is yes with probability Phi(z)."""
    i, u = _locate(z)
    return _ENTROPY[i, 0] + u * (_ENTROPY[i, 1] + u * (_ENTROPY[i, 2] + u * _ENTROPY[i, 3]))


@inline
def inverse_mills_ratio(z: float) -> tuple[float, float]:
    """lambda = phi(z) / Phi(z), and lambda + z, which in the far tail would be lost to rounding."""
    if z > -REACH:
        i, u = _locate(z)
        ratio = _RATIO[i, 0] + u * (_RATIO[i, 1] + u * (_RATIO[i, 2] + u * _RATIO[i, 3]))
        return ratio, ratio + z
    # Laplace's continued fraction
    excess = 1 / (-z + 2 / (-z + 3 / (-z + 4 / (-z + 5 / (-z + 6 / (-z + 7 / -z))))))
    return excess - z, excess
