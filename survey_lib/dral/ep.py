"""Expectation propagation for DRAL's training answers. Notebook 04 derives it and repeats it in NumPy.

Gaussians are stored in natural parameters, [0] = precision and [1] = precision * mean, so that dividing by a
site is a subtraction. Answers are sorted by question, and a block of one question's answers is updated at
once: its respondents are distinct, so each inner loop is plain arithmetic that the compiler vectorises.
"""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import inline, kernel
from survey_lib.dral.gaussian import Margins, absorb, one_sided, refine_both, site

BLOCK = 128
DAMPING = 0.7  # the share of each update that is applied
FAR = 1e3  # stands for the infinite thresholds at a scale's ends


class Answers(NamedTuple):
    """The observed answers, sorted by question: question j's are start[j]:start[j + 1]."""

    start: np.ndarray
    respondent: np.ndarray
    level: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray) -> "Answers":
        question, respondent = np.nonzero(levels.T >= 0)
        start = np.searchsorted(question, np.arange(levels.shape[1] + 1))
        return cls(start, respondent.astype(np.uint32), levels[respondent, question])


class State(NamedTuple):
    """Posteriors, and each answer's sites. In the second axis, the h traits come first and the bias last."""

    respondents: np.ndarray  # (2, h + 1, n)
    questions: np.ndarray  # (2, h + 1, d)
    thresholds: np.ndarray  # (2, thresholds, n); a fixed threshold has a huge precision
    respondent_sites: np.ndarray  # (2, h + 1, answers)
    question_sites: np.ndarray  # (2, h + 1, answers)
    threshold_sites: np.ndarray  # (2, below and above, answers)
    upper_sites: np.ndarray  # (2, answers): each answer's site on its margin to the threshold above
    ratings: np.ndarray  # each answer's rating mean under its cavity, to watch convergence


class Approximation(NamedTuple):
    """How much a trait s's site heeds the partner_variance v_t about its partner t. With plenty of answers, neither is needed.

    mean_term: 1 counts the way that m_s moves the rating's variance, which makes the projection's mean exact.
    precision_term: 1 takes the precision from E[t^2] = m_t^2 + v_t, as Matchbox does. It is less exact, but steadier.
    """

    mean_term: float
    precision_term: float


@inline
def _cavity(belief: np.ndarray, sites: np.ndarray, k: int, start: int, size: int, out: np.ndarray) -> None:
    """Cavity = posterior / site, written to `out` as a mean and a variance."""
    precision, shift = sites[0, k, start:], sites[1, k, start:]
    for a in range(size):
        variance = 1 / (belief[0, a] - precision[a])
        out[0, k, a], out[1, k, a] = (belief[1, a] - shift[a]) * variance, variance


@inline
def _project(
    own: np.ndarray, partner: np.ndarray, update: np.ndarray, sites: np.ndarray,
    k: int, start: int, size: int, approximation: Approximation, change: np.ndarray,
) -> None:  # fmt: skip
    """Move each site on variable k towards projection / cavity. It enters the rating multiplied by its `partner`."""
    precision, shift = sites[0, k, start:], sites[1, k, start:]
    for a in range(size):
        mean, variance, gradient, curvature = own[0, k, a], own[1, k, a], update[0, a], update[1, a]
        slope, partner_variance = partner[0, k, a], partner[1, k, a]
        # d log Z / dm_s = m_t gradient + m_s v_t (gradient^2 - curvature), since d log Z / dv = (gradient^2 - curvature) / 2
        own_gradient = slope * gradient + approximation.mean_term * mean * partner_variance * (
            gradient * gradient - curvature
        )
        own_curvature = (slope * slope + approximation.precision_term * partner_variance) * curvature
        new = site(mean, variance, own_gradient, own_curvature)
        change[0, a], change[1, a] = DAMPING * (new[0] - precision[a]), DAMPING * (new[1] - shift[a])
    for a in range(size):
        precision[a] += change[0, a]
        shift[a] += change[1, a]


@kernel
def _ordinal(
    answers: Answers, state: State, start: int, size: int, first_threshold: int, n_levels: int,
    rating: np.ndarray, threshold: np.ndarray,
) -> None:  # fmt: skip
    """Turn each rating's (mean, variance) into (gradient, curvature), and update the respondent's thresholds below and above it.

    `threshold` is room to work in. A scale's end has a threshold too far away to matter, so every answer takes the same steps.
    """
    thresholds, sites, upper = state.thresholds, state.threshold_sites, state.upper_sites
    who, level = answers.respondent[start:], answers.level[start:]
    for side in range(2):
        for a in range(size):
            c = level[a] - 1 + side
            if 0 <= c < n_levels - 1:
                threshold[0, side, a], threshold[1, side, a] = (
                    thresholds[0, first_threshold + c, who[a]],
                    thresholds[1, first_threshold + c, who[a]],
                )
            else:
                threshold[0, side, a], threshold[1, side, a] = 1.0, FAR if side else -FAR
        _cavity(threshold[:, side], sites, side, start, size, threshold)

    for a in range(size):
        m, v = rating[0, a], rating[1, a]
        margins = Margins(
            (m - threshold[0, 0, a], m - threshold[0, 1, a]), (v + threshold[1, 0, a], v, v, v + threshold[1, 1, a])
        )
        both = refine_both(margins, upper[0, start + a], upper[1, start + a])
        upper[0, start + a], upper[1, start + a] = both.precision[3], both.shift[1]
        gradient, curvature = absorb(margins, both)
        rating[0, a], rating[1, a] = (
            gradient[0] + gradient[1],
            curvature[0] + curvature[1] + curvature[2] + curvature[3],
        )
        threshold[0, 0, a], threshold[1, 0, a] = site(
            threshold[0, 0, a], threshold[1, 0, a], -gradient[0], curvature[0]
        )
        threshold[0, 1, a], threshold[1, 1, a] = site(
            threshold[0, 1, a], threshold[1, 1, a], -gradient[1], curvature[3]
        )

    for side in range(2):
        for a in range(size):
            c = level[a] - 1 + side
            if 0 <= c < n_levels - 1:
                for part in range(2):
                    change = DAMPING * (threshold[part, side, a] - sites[part, side, start + a])
                    sites[part, side, start + a] += change
                    thresholds[part, first_threshold + c, who[a]] += change


@kernel
def sweep(
    answers: Answers,
    state: State,
    first_threshold: np.ndarray,
    n_levels: np.ndarray,
    beta: float,
    approximation: Approximation,
) -> float:
    """Update every answer's sites once. Returns the root mean square change in the ratings that this proposes."""
    respondents, questions = state.respondents, state.questions
    h = questions.shape[1] - 1
    s, t = np.empty((2, h + 1, BLOCK)), np.empty((2, h + 1, BLOCK))
    work, rating, threshold = np.empty((2, BLOCK)), np.empty((2, BLOCK)), np.empty((2, 2, BLOCK))
    one = np.zeros((2, h + 1, BLOCK))  # a bias's partner is the constant 1
    one[0] = 1.0
    moved = 0.0
    for j in range(len(n_levels)):
        for start in range(answers.start[j], answers.start[j + 1], BLOCK):
            size = min(BLOCK, answers.start[j + 1] - start)
            who, level, previous = answers.respondent[start:], answers.level[start:], state.ratings[start:]

            for k in range(h + 1):
                for a in range(size):
                    work[0, a], work[1, a] = respondents[0, k, who[a]], respondents[1, k, who[a]]
                _cavity(work, state.respondent_sites, k, start, size, s)
                precision, shift = questions[0, k, j], questions[1, k, j]
                for a in range(size):
                    work[0, a], work[1, a] = precision, shift
                _cavity(work, state.question_sites, k, start, size, t)

            # rating = s.t + b_s + b_t + N(0, beta^2), and Var(s t) = m_s^2 v_t + m_t^2 v_s + v_s v_t
            for a in range(size):
                rating[0, a], rating[1, a] = s[0, h, a] + t[0, h, a], beta**2 + s[1, h, a] + t[1, h, a]
            for k in range(h):
                for a in range(size):
                    rating[0, a] += s[0, k, a] * t[0, k, a]
                    rating[1, a] += s[0, k, a] ** 2 * t[1, k, a] + (t[0, k, a] ** 2 + t[1, k, a]) * s[1, k, a]
            for a in range(size):
                moved += (rating[0, a] - previous[a]) ** 2
                previous[a] = rating[0, a]

            if n_levels[j] == 2:  # yes/no: one threshold, fixed at 0
                for a in range(size):
                    rating[0, a], rating[1, a] = one_sided(rating[0, a], rating[1, a], 2.0 * level[a] - 1)
            else:
                _ordinal(answers, state, start, size, first_threshold[j], n_levels[j], rating, threshold)

            for k in range(h + 1):
                _project(s, t if k < h else one, rating, state.respondent_sites, k, start, size, approximation, work)
                for a in range(size):
                    respondents[0, k, who[a]] += work[0, a]
                    respondents[1, k, who[a]] += work[1, a]
                _project(t, s if k < h else one, rating, state.question_sites, k, start, size, approximation, work)
                precision = shift = 0.0
                for a in range(size):
                    precision += work[0, a]
                    shift += work[1, a]
                questions[0, k, j] += precision
                questions[1, k, j] += shift
    return np.sqrt(moved / len(answers.level)) / DAMPING
