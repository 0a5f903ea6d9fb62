"""What one yes/no answer says about a Gaussian variable. Notebook 04 derives both functions here.

Let x ~ N(m, v), and let Z be the probability of the answer that was given. Moment matching replaces x's posterior by
the Gaussian with the same mean and variance. Two derivatives of log Z give those:

    gradient  =  d log Z / dm          new mean     = m + v * gradient
    curvature = -d^2 log Z / dm^2      new variance = v - v^2 * curvature

Up to scale, they are the functions that TrueSkill calls v and w. `ordinal.py` does the same for longer scales.
"""

import math

from survey_lib._utils.compiled import inline
from survey_lib._utils.normal import inverse_mills_ratio


@inline
def one_sided(mean: float, variance: float, sign: float) -> tuple[float, float]:
    """The (gradient, curvature) for x ~ N(mean, variance), once x is known to have this sign.

    This is the probit likelihood: Z = Phi(z), where z = sign * mean / sd.
    """
    per_sd = 1 / math.sqrt(variance)
    z = sign * mean * per_sd
    ratio, ratio_plus_z = inverse_mills_ratio(z)  # ratio = phi(z) / Phi(z)
    gradient = sign * ratio * per_sd
    curvature = ratio * ratio_plus_z * per_sd * per_sd
    return gradient, curvature


@inline
def new_site(mean: float, variance: float, gradient: float, curvature: float) -> tuple[float, float]:
    """Site = projection / cavity, for the cavity N(mean, variance).

    A site is returned in natural parameters: its precision, and its *shift*, which is precision * mean.
    """
    # precision = 1 / new variance - 1 / variance, and shift = new mean / new variance - mean / variance, simplified
    gain = 1 / (1 - variance * curvature)
    precision = curvature * gain
    shift = (gradient + mean * curvature) * gain
    return precision, shift
