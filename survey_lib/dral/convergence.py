"""When EP stops, and what it does if it oscillates. On sparse data it usually does.

A trait s enters a rating as the product s t. So its mean m_s moves both the rating's mean m, through m_s m_t, and the
rating's variance v, through m_s^2 v_t. Let g and c be the gradient and the curvature of log Z in m. For a Gaussian,
d log Z / dv = (g^2 - c) / 2. The site on s is made from

    gradient_s  = m_t g  +  a m_s v_t (g^2 - c)
    curvature_s = (m_t^2  +  b v_t) c

and the site on t likewise. The weights a and b are the *message approximation*:

    a = 0, b = 0    Notebook 04b's sites, which leave out the effect on v. They are enough when t is well known.
    a = 1, b = 0    The gradient is the whole of d log Z / dm_s, so the projection has the right mean.
    a = 1, b = 1    The precision comes from E[t^2] = m_t^2 + v_t, as in Matchbox's variational message
                    (Stern, Herbrich and Graepel 2009). That is less exact, but it holds s more firmly.

With few answers v_t is large, and under the first approximation a weak trait can go round a cycle for ever. So EP
starts with the first, and *falls back* to the next in `APPROXIMATIONS` each time that it is found to be oscillating.
`DRAL.fallbacks_` records when.
"""

from typing import NamedTuple

import numpy as np


class Approximation(NamedTuple):
    """The weights a and b above."""

    a: float
    b: float


APPROXIMATIONS = [Approximation(a, b) for a, b in [(0.0, 0.0), (1.0, 0.0), (1.0, 0.25), (1.0, 0.5), (1.0, 1.0)]]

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


def is_oscillating(trace: list[float]) -> bool:
    """Should EP fall back now? `trace` has the change in the ratings at each sweep so far."""
    sweeps = len(trace)
    if sweeps % WINDOW or sweeps < 2 * WINDOW:
        return False
    if sweeps >= LATE and sweeps % LATE_WINDOW == 0:  # a cycle too small for the test below
        return min(trace) > STALL_TOLERANCE
    recent = min(trace[-WINDOW:])
    earlier = min(trace[-2 * WINDOW : -WINDOW])
    return recent > OSCILLATION_SIZE and recent > earlier / 2
