"""When EP stops, and what it does if it oscillates. On sparse data it usually does.

A trait s enters a rating as the product s t. So its mean m_s moves both the rating's mean m, through m_s m_t, and the
rating's variance v, through m_s^2 v_t. Let g and c be the gradient and the curvature of log Z in m. For a Gaussian,
d log Z / dv = (g^2 - c) / 2. The site on s is made from

    gradient_s  = m_t g  +  alpha m_s v_t (g^2 - c)
    curvature_s = (m_t^2  +  gamma v_t) c

and the site on t likewise. A choice of the two weights is a *message approximation*.

    alpha = 0    leaves out the effect on v. With gamma = 0, these are notebook 04b's sites.
    alpha = 1    makes gradient_s the exact derivative of log Z, given that the rating is taken to be Gaussian.
    gamma > 0    raises the site's precision, and so holds s more firmly. At 1 it has the factor E[t^2] of Matchbox's
                 variational message (Stern, Herbrich and Graepel 2009).

curvature_s is a heuristic. The exact second derivative has further terms, which can make a site's precision negative.

EP starts with alpha = gamma = 0, which takes the fewest sweeps when the questions are well answered. When they are not,
v_t is large, and a weak trait can go round a cycle for ever, even with much heavier damping. EP then *falls back* to
the next of `APPROXIMATIONS`. Unlike damping, that moves the fixed point. `DRAL.fallbacks_` records when.
"""

from typing import NamedTuple

import numpy as np


class Approximation(NamedTuple):
    """The two weights above."""

    alpha: float
    gamma: float


APPROXIMATIONS = [
    Approximation(alpha=0.0, gamma=0.0),
    Approximation(alpha=1.0, gamma=0.0),
    Approximation(alpha=1.0, gamma=0.25),
    Approximation(alpha=1.0, gamma=0.5),
    Approximation(alpha=1.0, gamma=1.0),
]

WINDOW = 40  # sweeps between tests for oscillation
OSCILLATION_SIZE = 0.005  # a smaller change in the ratings is drift, which dies away by itself
LATE, LATE_WINDOW = 800, 200  # from this sweep on, and this often, test for a stall instead
STALL_TOLERANCE = 0.01 / 64  # the strictest `stopping_tolerance` under the default settings
WELL_ANSWERED = 500  # answers to a question


def stopping_tolerance(tolerance: float, answers_per_question: float) -> float:
    """EP has converged once a sweep changes the ratings by less than this.

    A question with few answers is loosely held. It drifts slowly, so a small change may hide a long way to go.
    """
    return float(tolerance * np.clip(answers_per_question / WELL_ANSWERED, 0.25, 1) ** 3)


def should_fall_back(trace: list[float]) -> bool:
    """`trace` has the change in the ratings at each sweep so far."""
    sweeps = len(trace)
    if sweeps >= LATE and sweeps % LATE_WINDOW == 0:
        return has_stalled(trace)
    return sweeps >= 2 * WINDOW and sweeps % WINDOW == 0 and is_oscillating(trace)


def is_oscillating(trace: list[float]) -> bool:
    """The change is still sizeable, and the last window of sweeps has not halved it."""
    recent = min(trace[-WINDOW:])
    earlier = min(trace[-2 * WINDOW : -WINDOW])
    return recent > OSCILLATION_SIZE and recent > earlier / 2


def has_stalled(trace: list[float]) -> bool:
    """After so many sweeps the change has still never been tiny. That may be a small cycle, or only a slow drift."""
    return min(trace) > STALL_TOLERANCE
