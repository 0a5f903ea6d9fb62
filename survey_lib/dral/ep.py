"""Expectation propagation (EP) for DRAL's training answers: the posterior of the paper's Equation 1.

Read notebook 04b first. It has this algorithm in twenty lines of NumPy, and this file is its fast equivalent.

Respondent i gives question j the level r when

    theta_i,r  <  s_i . t_j + b_si + b_tj + N(0, beta^2)  <  theta_i,r+1

EP gives every trait, bias and threshold an independent Gaussian: its prior, times a site for each answer that involves
it. `sweep` redoes every answer's sites once, in these steps:

    step                                      notebook 04b                 here
    cavity = posterior / site                 S[i] - s_sites[i, j]         `_respondent_cavities`, `_question_cavities`
    the noisy rating's mean and variance      `rating_moments`             `_rating_moments`
    tilt: the derivatives of log Z            `gradient_and_curvature`     `_tilt_yes_no`, or `_tilt_ordinal`
    new site = projection / cavity, damped    `new_site`, and the change   `_update_sites`
    posterior *= new site / old site          S[i] += change               `_update_respondents`, `_update_question`

The notebook takes one answer at a time. Here, a *batch* of up to 128 answers to one question is updated at once, all
from the same posterior for that question. Their respondents are distinct, so each step is a plain loop over the batch
that the compiler can vectorise. In those loops, a is an answer's place in the batch and k is a trait or the bias.
The steps write into arrays that their caller has made.
"""

from typing import NamedTuple

import numpy as np

from survey_lib._utils.compiled import inline, kernel
from survey_lib.dral.convergence import Approximation
from survey_lib.dral.gaussian import new_site, one_sided
from survey_lib.dral.ordinal import LL, LOWER, LU, UPPER, UU, Margins, refine_both, update_from

BATCH = 128
DAMPING = 0.7  # the share of each site's change that is applied
FAR = 1e3  # stands for the infinite thresholds at a scale's ends

# An array's first axis holds one of these pairs.
PRECISION, SHIFT = 0, 1  # natural parameters: 1 / variance, and mean / variance
MEAN, VARIANCE = 0, 1
GRADIENT, CURVATURE = 0, 1  # of log Z; see gaussian.py


class Answers(NamedTuple):
    """The observed entries of D, sorted by question: question j's are start[j]:start[j + 1]."""

    start: np.ndarray
    respondent: np.ndarray
    level: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray) -> "Answers":
        question, respondent = np.nonzero(levels.T >= 0)
        start = np.searchsorted(question, np.arange(levels.shape[1] + 1))
        return cls(start, respondent.astype(np.uint32), levels[respondent, question])


class State(NamedTuple):
    """The posteriors and the sites, in natural parameters. Of the h + 1 variables, the bias is the last."""

    respondents: np.ndarray  # (2, h + 1, n): s_i and b_si
    questions: np.ndarray  # (2, h + 1, d): t_j and b_tj
    thresholds: np.ndarray  # (2, thresholds, n): theta_i
    respondent_sites: np.ndarray  # (2, h + 1, answers)
    question_sites: np.ndarray  # (2, h + 1, answers)
    threshold_sites: np.ndarray  # (2, lower and upper, answers)
    margin_sites: np.ndarray  # (2, answers): a warm start for the inner EP of `_tilt_ordinal`
    ratings: np.ndarray  # (answers,): each rating's mean at the last sweep, to watch convergence


@kernel
def sweep(
    answers: Answers,
    state: State,
    first_threshold: np.ndarray,
    n_levels: np.ndarray,
    beta: float,
    approximation: Approximation,
) -> float:
    """Update every answer's sites once, in place. Returns how far the ratings moved since the last sweep.

    That is their root mean square change, divided by the damping so that small steps do not pass for convergence.
    Question j has `n_levels[j]` levels, and its thresholds begin at row `first_threshold[j]` of `state.thresholds`.
    """
    h = state.questions.shape[1] - 1
    s = np.empty((2, h + 1, BATCH))  # the cavities, as means and variances
    t = np.empty((2, h + 1, BATCH))
    one = np.zeros((2, h + 1, BATCH))  # the constant 1, by which a bias is multiplied
    one[MEAN] = 1.0
    rating = np.empty((2, BATCH))  # the noisy rating's mean and variance
    dlog_z = np.empty((2, BATCH))  # the gradient and curvature of log Z, in the rating's mean
    change = np.empty((2, BATCH))  # in one variable's sites
    scratch = np.empty((2, BATCH))

    squared_change = 0.0
    for j in range(len(n_levels)):
        for start in range(answers.start[j], answers.start[j + 1], BATCH):
            size = min(BATCH, answers.start[j + 1] - start)
            who = answers.respondent[start:]

            # Cavity
            _respondent_cavities(state.respondents, state.respondent_sites, who, start, size, scratch, s)
            _question_cavities(state.questions, state.question_sites, j, start, size, scratch, t)

            # Tilt
            _rating_moments(s, t, beta, size, rating)
            squared_change += _note_ratings(rating, size, state.ratings[start:])
            if n_levels[j] == 2:
                _tilt_yes_no(rating, answers.level[start:], size, dlog_z)
            else:
                _tilt_ordinal(rating, answers, state, first_threshold[j], n_levels[j], start, size, dlog_z)

            # Project
            for k in range(h + 1):
                _update_sites(
                    s, t if k < h else one, k, dlog_z, approximation, state.respondent_sites, start, size, change
                )
                _update_respondents(state.respondents, k, who, size, change)
                _update_sites(
                    t, s if k < h else one, k, dlog_z, approximation, state.question_sites, start, size, change
                )
                _update_question(state.questions, k, j, size, change)
    return np.sqrt(squared_change / len(answers.level)) / DAMPING


@inline
def _cavity(posterior: np.ndarray, sites: np.ndarray, k: int, start: int, size: int, cavity: np.ndarray) -> None:
    """cavity = posterior / site, for the k-th of each answer's variables"""
    site_precision = sites[PRECISION, k, start:]
    site_shift = sites[SHIFT, k, start:]
    for a in range(size):
        variance = 1 / (posterior[PRECISION, a] - site_precision[a])
        cavity[MEAN, k, a] = (posterior[SHIFT, a] - site_shift[a]) * variance
        cavity[VARIANCE, k, a] = variance


@inline
def _respondent_cavities(
    respondents: np.ndarray, sites: np.ndarray, who: np.ndarray, start: int, size: int, posterior: np.ndarray,
    s: np.ndarray,
) -> None:  # fmt: skip
    """Fill in `s`. Each answer has a respondent of its own."""
    for k in range(s.shape[1]):
        for a in range(size):
            posterior[PRECISION, a] = respondents[PRECISION, k, who[a]]
            posterior[SHIFT, a] = respondents[SHIFT, k, who[a]]
        _cavity(posterior, sites, k, start, size, s)


@inline
def _question_cavities(
    questions: np.ndarray, sites: np.ndarray, j: int, start: int, size: int, posterior: np.ndarray, t: np.ndarray
) -> None:
    """Fill in `t`. All the answers share question j."""
    for k in range(t.shape[1]):
        precision = questions[PRECISION, k, j]
        shift = questions[SHIFT, k, j]
        for a in range(size):
            posterior[PRECISION, a] = precision
            posterior[SHIFT, a] = shift
        _cavity(posterior, sites, k, start, size, t)


@inline
def _rating_moments(s: np.ndarray, t: np.ndarray, beta: float, size: int, rating: np.ndarray) -> None:
    """Fill in the mean and variance of the noisy rating s . t + b_s + b_t + N(0, beta^2), taken as Gaussian."""
    h = s.shape[1] - 1
    for a in range(size):
        rating[MEAN, a] = s[MEAN, h, a] + t[MEAN, h, a]
        rating[VARIANCE, a] = beta**2 + s[VARIANCE, h, a] + t[VARIANCE, h, a]
    for k in range(h):
        for a in range(size):
            m_s, v_s = s[MEAN, k, a], s[VARIANCE, k, a]
            m_t, v_t = t[MEAN, k, a], t[VARIANCE, k, a]
            rating[MEAN, a] += m_s * m_t  # E[s t]
            rating[VARIANCE, a] += m_s**2 * v_t + (m_t**2 + v_t) * v_s  # Var(s t)


@inline
def _note_ratings(rating: np.ndarray, size: int, previous: np.ndarray) -> float:
    """Keep the ratings' means for the next sweep. Returns their total squared change since the last."""
    total = 0.0
    for a in range(size):
        total += (rating[MEAN, a] - previous[a]) ** 2
        previous[a] = rating[MEAN, a]
    return total


@inline
def _tilt_yes_no(rating: np.ndarray, level: np.ndarray, size: int, dlog_z: np.ndarray) -> None:
    """Fill in the derivatives of log Z in each rating's mean. The one threshold is fixed at 0."""
    for a in range(size):
        sign = 2.0 * level[a] - 1
        dlog_z[GRADIENT, a], dlog_z[CURVATURE, a] = one_sided(rating[MEAN, a], rating[VARIANCE, a], sign)


@inline
def _update_sites(
    own: np.ndarray, partner: np.ndarray, k: int, dlog_z: np.ndarray, approximation: Approximation,
    sites: np.ndarray, start: int, size: int, change: np.ndarray,
) -> None:  # fmt: skip
    """Move each site on variable k towards projection / cavity, and fill in the `change`.

    The variable enters the rating multiplied by its `partner`. The names are for s, whose partner is t.
    """
    site_precision = sites[PRECISION, k, start:]
    site_shift = sites[SHIFT, k, start:]
    for a in range(size):
        m_s, v_s = own[MEAN, k, a], own[VARIANCE, k, a]
        m_t, v_t = partner[MEAN, k, a], partner[VARIANCE, k, a]
        g, c = dlog_z[GRADIENT, a], dlog_z[CURVATURE, a]
        # By the chain rule, from the rating's mean to m_s. Both weights are 0 until EP falls back: see convergence.py.
        gradient = m_t * g + approximation.alpha * m_s * v_t * (g * g - c)
        curvature = (m_t * m_t + approximation.gamma * v_t) * c
        precision, shift = new_site(m_s, v_s, gradient, curvature)
        change[PRECISION, a] = DAMPING * (precision - site_precision[a])
        change[SHIFT, a] = DAMPING * (shift - site_shift[a])
    for a in range(size):
        site_precision[a] += change[PRECISION, a]
        site_shift[a] += change[SHIFT, a]


@inline
def _update_respondents(respondents: np.ndarray, k: int, who: np.ndarray, size: int, change: np.ndarray) -> None:
    """Whatever was added to a site is added to its posterior."""
    for a in range(size):
        respondents[PRECISION, k, who[a]] += change[PRECISION, a]
        respondents[SHIFT, k, who[a]] += change[SHIFT, a]


@inline
def _update_question(questions: np.ndarray, k: int, j: int, size: int, change: np.ndarray) -> None:
    """The same, for the one question that the batch shares."""
    precision = shift = 0.0
    for a in range(size):
        precision += change[PRECISION, a]
        shift += change[SHIFT, a]
    questions[PRECISION, k, j] += precision
    questions[SHIFT, k, j] += shift


# The rest is for scales of three or more levels, where each respondent has thresholds to learn.


@kernel
def _tilt_ordinal(
    rating: np.ndarray, answers: Answers, state: State, first_threshold: int, n_levels: int, start: int, size: int,
    dlog_z: np.ndarray,
) -> None:  # fmt: skip
    """Like `_tilt_yes_no`, for an answer between two thresholds. It also updates those thresholds."""
    theta = np.empty((2, 2, BATCH))  # the cavities of the lower and the upper one
    new_sites = np.empty((2, 2, BATCH))
    _threshold_cavities(answers, state, first_threshold, n_levels, start, size, theta)
    kept = state.margin_sites
    for a in range(size):
        m, v = rating[MEAN, a], rating[VARIANCE, a]
        m_lower, v_lower = theta[MEAN, LOWER, a], theta[VARIANCE, LOWER, a]
        m_upper, v_upper = theta[MEAN, UPPER, a], theta[VARIANCE, UPPER, a]

        # margin = noisy rating - threshold, so the two margins have the rating's variance in common
        margins = Margins((m - m_lower, m - m_upper), (v + v_lower, v, v, v + v_upper))

        # The inner EP does one round in each sweep. A round starts from the upper site, so only that one is kept.
        both = refine_both(margins, kept[PRECISION, start + a], kept[SHIFT, start + a])
        kept[PRECISION, start + a] = both.precision[UU]
        kept[SHIFT, start + a] = both.shift[UPPER]
        g, C = update_from(margins, both)

        # By the chain rule: the rating raises both margins, and each threshold lowers its own.
        dlog_z[GRADIENT, a] = g[LOWER] + g[UPPER]
        dlog_z[CURVATURE, a] = C[LL] + 2 * C[LU] + C[UU]
        new_sites[PRECISION, LOWER, a], new_sites[SHIFT, LOWER, a] = new_site(m_lower, v_lower, -g[LOWER], C[LL])
        new_sites[PRECISION, UPPER, a], new_sites[SHIFT, UPPER, a] = new_site(m_upper, v_upper, -g[UPPER], C[UU])
    _update_thresholds(answers, state, first_threshold, n_levels, start, size, new_sites)


@inline
def _threshold_cavities(
    answers: Answers, state: State, first_threshold: int, n_levels: int, start: int, size: int, theta: np.ndarray
) -> None:
    """Fill in `theta`. A scale's end gets a threshold too far away to matter, so all answers take the same steps."""
    thresholds, who, level = state.thresholds, answers.respondent[start:], answers.level[start:]
    posterior = np.empty((2, BATCH))
    for side in range(2):  # LOWER, and then UPPER
        for a in range(size):
            r = level[a] + side  # level r lies between theta_r and theta_r+1, and only theta_1 to theta_L-1 are stored
            if 0 < r < n_levels:
                posterior[PRECISION, a] = thresholds[PRECISION, first_threshold + r - 1, who[a]]
                posterior[SHIFT, a] = thresholds[SHIFT, first_threshold + r - 1, who[a]]
            else:
                posterior[PRECISION, a] = 1.0
                posterior[SHIFT, a] = FAR if side == UPPER else -FAR
        _cavity(posterior, state.threshold_sites, side, start, size, theta)


@inline
def _update_thresholds(
    answers: Answers, state: State, first_threshold: int, n_levels: int, start: int, size: int, new_sites: np.ndarray
) -> None:
    """Move the thresholds' sites towards the new ones, and their posteriors with them."""
    thresholds, sites = state.thresholds, state.threshold_sites
    who, level = answers.respondent[start:], answers.level[start:]
    for side in range(2):
        for a in range(size):
            r = level[a] + side
            if 0 < r < n_levels:
                for part in range(2):  # PRECISION, and then SHIFT
                    change = DAMPING * (new_sites[part, side, a] - sites[part, side, start + a])
                    sites[part, side, start + a] += change
                    thresholds[part, first_threshold + r - 1, who[a]] += change
